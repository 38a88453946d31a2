# Modelled traffic, with the kernels and spills of the same code. $compiled is the JSON of a run with --compile-only.

include "figures";

def arch: .name | capture("/arch=(?<name>[^/]+)").name;
def ratio: .modelled_bytes / .compulsory_bytes;
def both(figure): "\(.h100 | figure) / \(.mi300a | figure)";

($compiled[0].untimed | map({key: (name + arch), value: .}) | from_entries) as $code
| ((.untimed + $compiled[0].untimed)[] | select(.status == "failed") | "Failed: \(.name): \(.message)"),
  (.untimed
  | map(select(.modelled_bytes and .compulsory_bytes * .modelled_scale > 20e6))
  | group_by(name)
  | map(map({key: arch, value: (. + {code: $code[name + arch]})}) | from_entries | select(.h100 and .mi300a))
  | "Modelled for R2B6 with 80 levels, from \(.[0].h100.grid): traffic over compulsory bytes. Nothing ran on a GPU.",
    "",
    "| variant | compulsory MB | h100 | mi300a, 6 chiplets | kernels | spill bytes |",
    "|---|---|---|---|---|---|",
    (.[] | "| `\(.h100 | name)` | \(.h100 | .compulsory_bytes * .modelled_scale / 1e6 | round)"
      + " | \(.h100 | ratio | fixed(2)) | \(.mi300a | ratio | fixed(2))"
      + " | \(both(.code.kernels | if . then length else "?" end)) | \(both(.code.spill_bytes // "?")) |"),
    "",
    ({h100: map(.h100 | ratio), mi300a: map(.mi300a | ratio)}
    | "Geometric means of \(.h100 | length): \(both(geometric_mean | fixed(2))). Largest: \(both(max | fixed(2)))."))
