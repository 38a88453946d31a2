// plain_program SAVED_CALL cold|warm: prints the median seconds of the example's Fortran routine, with no code of the
// harness. The cache states are those of docs/timing.md. It flushes lines with an instruction of x86.
#include <immintrin.h>
#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>
#include <vector>

extern "C" void __nabla4_stencil_MOD_calculate_nabla4(int*, int*, int*, int*, int*, int*, int*, int*, int*, int*,
                                                      double*, double*, double*, double*, double*, double*, double*,
                                                      double*);

namespace {

std::vector<std::span<char>> arrays;

/// On huge pages, as NumPy asks for them. Arrays start at different places in a page, as after malloc.
template <class Value>
Value* allocate(long count) {
  constexpr long huge_page = 2L << 20;
  const long shift = 23L * 64 * std::ssize(arrays);
  const long bytes = count * static_cast<long>(sizeof(Value));
  const long whole = ((shift + bytes) / huge_page + 1) * huge_page;
  auto* memory = static_cast<char*>(std::aligned_alloc(huge_page, whole));
  madvise(memory, whole, MADV_HUGEPAGE);
  auto* values = reinterpret_cast<Value*>(arrays.emplace_back(memory + shift, bytes).data());
#pragma omp parallel for
  for (long i = 0; i < count; ++i) values[i] = static_cast<Value>(1 + 0.001 * static_cast<double>(i % 997));
  return values;
}

template <class Work>
double seconds_of(Work work) {
  const double start = omp_get_wtime();
  work();
  return omp_get_wtime() - start;
}

void flush(std::span<char> array) {
#pragma omp parallel
  {
#pragma omp for nowait
    for (long at = 0; at < std::ssize(array); at += 64) _mm_clflushopt(&array[at]);
    _mm_mfence();
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  std::ifstream file(words[1], std::ios::binary);
  std::array<int, 8> head{};
  file.read(reinterpret_cast<char*>(head.data()), sizeof head);
  const long edges = long{head[0]} * head[2];
  const long vertices = long{head[0]} * head[3];
  const long levels = head[1];
  std::array<int*, 2> tables = {allocate<int>(edges * 4), allocate<int>(edges * 4)};
  for (int* table : tables) file.read(reinterpret_cast<char*>(table), edges * 4 * static_cast<long>(sizeof(int)));
  if (!file) return 2;
  std::vector<double*> fields;
  for (const long size :
       {vertices * levels, vertices * levels, edges * 4, edges * 4, edges * levels, edges, edges, edges * levels})
    fields.push_back(allocate<double>(size));
  const auto call = [&] {
    __nabla4_stencil_MOD_calculate_nabla4(&head[0], &head[1], &head[2], &head[3], &head[4], &head[5], &head[6],
                                          &head[7], tables[0], tables[1], fields[0], fields[1], fields[2], fields[3],
                                          fields[4], fields[5], fields[6], fields[7]);
  };

  const bool is_cold = std::string(words[2]) == "cold";
  std::vector<double> times;
  call();
  for (int round = 0; round < 15; ++round) {
    if (is_cold) std::for_each(arrays.begin(), arrays.end(), flush);
    times.push_back(seconds_of(call));
    if (!is_cold) continue;
    // A cold call owes the writing back of its output.
    const auto flush_output = [] { flush(arrays.back()); };
    const double while_dirty = seconds_of(flush_output);
    times.back() += std::max(while_dirty - seconds_of(flush_output), 0.0);
  }
  std::sort(times.begin(), times.end());
  std::printf("%.9f\n", times[times.size() / 2]);
}
