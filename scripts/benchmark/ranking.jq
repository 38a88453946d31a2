# Holds the cost model's estimates against the measured times on R2B4. $decisions is the text of `explain`.

include "figures";

def ranks: . as $all | map(. as $one | $all | map(select(. < $one)) | length);
def spearman($other): length as $n
  | [ranks, ($other | ranks)] | transpose | map(pow(.[0] - .[1]; 2)) | 1 - 6 * add / ($n * ($n * $n - 1));

($decisions | split("==== ")[1:] | map(
  capture("^(?<key>\\S+)[\\s\\S]*all kernels: \\S+ bytes and (?<cycles>\\S+) estimated cycles for each (?<kind>\\w+)")
  | {key, value: ((.cycles | tonumber) * {cell: 2, edge: 3, vertex: 1}[.kind])}) | from_entries) as $estimates
| cases | map(select(.[0] | is_large) | {variant: (.[0] | name), estimate: $estimates[.[0].run_name], time: (map(.real_time) | median)})
| map(.time) as $times
| "Rank correlation of estimate and time, over \(length) cases: \(map(.estimate) | spearman($times) | fixed(2)).",
  (group_by(.variant) | map(combinations(2) | select(.[0].time > 1.1 * .[1].time) | .[0].estimate > .[1].estimate)
   | "Of \(length) pairs of fusion modes that differ by over 10%, it orders \(map(select(.)) | length) rightly.")
