// Lets a profiler see which loop the first thread is in. It follows prelude.hpp.

extern "C" {
/// -1 outside all loops.
extern volatile int sb_current_loop;
}

namespace sb {

/// Where this thread says which loop it is in.
SB_INLINE volatile int* loop_marker() {
  static thread_local volatile int unseen;
  return omp_get_thread_num() == 0 ? &sb_current_loop : &unseen;
}

struct in_loop {
  SB_INLINE in_loop(volatile int* of_thread, int loop) : marker(of_thread), outer(*of_thread) { *marker = loop; }
  SB_INLINE ~in_loop() { *marker = outer; }

  volatile int* marker;
  int outer;
};

/// The first of so many equal shares of the thread's part.
template <int shares>
SB_INLINE range first_share(range part) {
  return {part.begin, part.begin + (part.end - part.begin + shares - 1) / shares};
}

}  // namespace sb
