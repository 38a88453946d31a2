# Time for each compulsory byte, over that at 80 whole levels. Each is taken against its own probe.

include "figures";

cases | map(.[0]) | group_by(name)[]
| (map(select(.levels == 80)) | min_by(.name | length).bandwidth_fraction) as $usual
| "\(.[0] | name): " + (sort_by(.levels) | map(
    "\(.levels)\(if .name | test("vertical_(start|end)=") then " cut" else "" end) \($usual / .bandwidth_fraction | fixed(2))") | join(", "))
