# What the other programs in this folder share. They read the JSON of `stencilbench run --json`.

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def geometric_mean: map(log) | add / length | exp;
def fixed($digits): . * pow(10; $digits) | round | tostring | ("000"[0:([$digits + 1 - length, 0] | max)] + .)
  | .[0:length - $digits] + "." + .[length - $digits:];
def percent: "\(. * 100 | round)%";
def times: "\(fixed(2))x";

# The median of a's time over b's, paired by process and round.
def over($b): [., $b] | map(sort_by(.process, .round)) | transpose | map(.[0].real_time / .[1].real_time) | median;

def name: "\(.stencil).\(.variant)";
def is_large: .compulsory_bytes > 20e6;

# The generated code's samples, as one list for each case.
def cases: .benchmarks | map(select(.implementation == "generated" and .real_time)) | group_by(.run_name // .name);
