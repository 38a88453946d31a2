# The speed tables of docs/performance.md.

include "figures";

def is_masked: test("theta_and_exner|15_to_18.full|19_to_20.extra_diffu");
def is_icon: test("^apply_vertical_operator") | not;

def variants:
  group_by(.stencil, .variant)
  | map(
      (group_by(.fusion) | map({key: .[0].fusion, value: .}) | from_entries) as $by
      | $by.on[0] as $row
      | { name: "\($row.stencil).\($row.variant)",
          bytes: $row.compulsory_bytes,
          milliseconds: ($by.on | map(.real_time) | median / 1e6),
          share: $row.bandwidth_fraction,
          interval: ([$row.bandwidth_fraction_low, $row.bandwidth_fraction_high] | map(select(. != null) * 100 | round | tostring) | join(" to ")),
          speedup: ($by.none | if . then over($by.on) else null end),
          against_off: ($by.off | if . then over($by.on) else null end),
          against_best: ([$by.off, $by.greedy] | map(select(. != null) | . as $other | $by.on | over($other)) | max) });

.benchmarks
| group_by(.grid)[]
| .[0].grid as $grid
| variants
| map(select(.name | is_icon)) as $icon
| ($icon | map(select(.bytes > 20e6 and (.name | is_masked | not)))) as $streaming
| "\n\($grid)\n",
  "| variant | MB | ms | of bandwidth | speedup | `on` over the better of `off` and `greedy` |",
  "|---|---|---|---|---|---|",
  (.[] | "| `\(.name)` | \(.bytes / 1e6 | round) | \(.milliseconds | fixed(2)) | \(.share | percent) (\(.interval)) | \(.speedup | if . then times else "" end) | \(.against_best // null | if . then fixed(2) else "" end) |"),
  "",
  ($icon | map(.speedup // empty) | select(length > 1) | "Speedup of \(length) ICON variants: geometric mean \(geometric_mean | times), least \(min | times)."),
  (map(.against_off // empty) | select(length > 1) | "Gain over fusion off, of all \(length): geometric mean \(geometric_mean | times), least \(min | times)."),
  ($icon | select(length > 1) | map(.share) | "Bandwidth of all \(length): geometric mean \(geometric_mean | percent), least \(min | percent), most \(max | percent)."),
  ($streaming | select(length > 1) | map(.share) | "Bandwidth of the \(length) unmasked ones over 20 MB: geometric mean \(geometric_mean | percent), least \(min | percent)."),
  ($icon | select(length > 1) | map(.milliseconds * 1e6 / .bytes) | "Nanoseconds for each compulsory byte: geometric mean \(geometric_mean | fixed(4)).")
