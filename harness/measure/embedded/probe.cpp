// Streaming kernels over three arrays. The fastest of them is the bandwidth that stencils are measured against.
#include "prelude.hpp"

namespace {

constexpr int64_t ahead = 512;

template <class Step>
void sweep(const sb_call* call, Step step) {
  double* a = sb::data<double>(call, 0);
  const double* b = sb::data<const double>(call, 1);
  const double* c = sb::data<const double>(call, 2);
  const int64_t vectors = *sb::data<const int32_t>(call, 3) / sb::lanes;
#pragma omp parallel
  {
    const sb::range part = sb::my_part({0, vectors});
    vdouble sum{};
    for (int64_t i = part.begin * sb::lanes; i < part.end * sb::lanes; i += sb::lanes) step(a + i, b + i, c + i, sum);
    sb::finish_streaming();
    // The data is positive, but the compiler cannot know that, and so must keep the loads.
    if (sb::any(sum < 0)) sb::store(a, sum);
  }
}

SB_INLINE vdouble fetch(const double* from) {
  sb::prefetch(from + ahead);
  return sb::load(from);
}

}  // namespace

extern "C" void probe_read(const sb_call* call) {
  sweep(call, [](double* a, const double* b, const double* c, vdouble& sum) { sum += fetch(a) + fetch(b) + fetch(c); });
}

extern "C" void probe_copy(const sb_call* call) {
  sweep(call, [](double* a, const double* b, const double*, vdouble&) { sb::stream(a, fetch(b)); });
}

extern "C" void probe_triad(const sb_call* call) {
  sweep(call, [](double* a, const double* b, const double* c, vdouble&) { sb::stream(a, fetch(b) + 0.5 * fetch(c)); });
}

extern "C" void probe_update(const sb_call* call) {
  sweep(call,
        [](double* a, const double* b, const double* c, vdouble&) { sb::store(a, fetch(a) + fetch(b) * fetch(c)); });
}
