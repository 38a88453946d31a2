// A plain loop that shows what memory allows at best.
#include "gpu_prelude.hpp"

/// Runs through several streams at once. It stores the given share of them to `a`, and reads the rest from `b`.
extern "C" __global__ void __launch_bounds__(256)
    probe_memory(sb::out<double> a, sb::in<double> b, const int length, const double written) {
  constexpr int streams = 8;
  const int i = static_cast<int>(blockIdx.x * 256 + threadIdx.x);
  if (i >= length) return;
  const int whole_writers = static_cast<int>(written * streams);
  const int writers = whole_writers + (i < (written * streams - whole_writers) * length ? 1 : 0);
  double sum = 0;
#pragma unroll
  for (int stream = 0; stream < streams; ++stream) {
    if (stream >= writers) sum += b[(stream - whole_writers) * length + i];
  }
  for (int stream = 0; stream < writers; ++stream) a[stream * length + i] = 1;
  // The data is positive, but the compiler cannot know that, and so must keep the loads.
  if (sum < 0) a[0] = sum;
}
