// Built by the kernels' compiler, so that the harness prepares data on the very OpenMP threads that run the kernels.
#include <omp.h>

extern "C" void sb_on_each_thread(int threads, void (*work)(void* context, int thread, int count), void* context) {
  omp_set_dynamic(0);
  omp_set_num_threads(threads);
#pragma omp parallel
  work(context, omp_get_thread_num(), omp_get_num_threads());
}
