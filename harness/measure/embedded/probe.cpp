// Plain loops that show what memory and arithmetic allow at best.
#include "prelude.hpp"

namespace {

constexpr int streams = 8;
constexpr int64_t line = 8;
/// In values. With all streams, that keeps enough lines in flight.
constexpr int64_t ahead = 128;

/// The data is positive, but the compiler cannot know that, and so must keep the work.
void keep(double* a, vdouble result) {
  if (sb::any(result < 0)) sb::store(a, result);
}

}  // namespace

/// Runs through several streams at once. It stores the given share of them to `a`, past the cache, and reads the rest
/// from `b`.
extern "C" void probe_memory(const sb_call* call) {
  double* const a = sb::data<double>(call, 0);
  const double* const b = sb::data<const double>(call, 1);
  const int64_t length = *sb::data<const int32_t>(call, 2);
  const double writers = *sb::data<const double>(call, 3) * streams;
#pragma omp parallel
  {
    const sb::range part = sb::my_part({0, length / line});
    const int whole_writers = static_cast<int>(writers);
    const auto last_writer_ends =
        part.begin + static_cast<int64_t>((writers - whole_writers) * (part.end - part.begin));
    vdouble sums[streams]{};
    for (int64_t i = part.begin; i < part.end; ++i) {
      const int writers_here = whole_writers + (i < last_writer_ends ? 1 : 0);
#pragma GCC unroll 8
      for (int stream = 0; stream < streams; ++stream) {
        if (stream < writers_here) {
          double* const to = a + stream * length + i * line;
          for (int64_t k = 0; k < line; k += sb::lanes) sb::stream(to + k, sb::reals(1.0));
        } else {
          const double* const from = b + (stream - whole_writers) * length + i * line;
          sb::prefetch(from + ahead);
          for (int64_t k = 0; k < line; k += sb::lanes) sums[stream] += sb::load(from + k);
        }
      }
    }
    sb::finish_streaming();
    for (const vdouble sum : sums) keep(a, sum);
  }
}

/// Multiplies and adds in registers. Each thread takes all the turns.
extern "C" void probe_arithmetic(const sb_call* call) {
  double* const a = sb::data<double>(call, 0);
  const int64_t turns = *sb::data<const int32_t>(call, 4);
  const vdouble factor = sb::reals(0.5 * a[0]);
#pragma omp parallel
  {
    vdouble chains[SB_CHAINS];
    for (int chain = 0; chain < SB_CHAINS; ++chain) chains[chain] = sb::reals(a[0] + chain);
    for (int64_t turn = 0; turn < turns; ++turn) {
#pragma GCC unroll 16
      for (vdouble& chain : chains) chain = chain * factor + factor;
    }
    for (const vdouble chain : chains) keep(a, chain);
  }
}
