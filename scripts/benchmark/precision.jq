# The paired speedups over double, of the variants that move over 20 MB in double.

include "figures";

cases | map(.[0]) | group_by(name) | map(select(any(.precision == "double" and is_large))) | flatten
| map(select(.speedup_over_double)) | group_by(.precision)[]
| (min_by(.speedup_over_double)) as $least
| map(.speedup_over_double) as $all
| "\($least.precision), \(length) variants: geometric mean \($all | geometric_mean | times), least \($all | min | times) (\($least | name))"
