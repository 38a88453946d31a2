// The kernels that look after arrays, so that those need not travel to the host and back.

#define SB_WORDWISE __device__ __forceinline__
#include "array_words.hpp"

using sb::Word;

#define SB_ROWS Word count, Word start, Word end, Word row_bytes, Word used_bytes, Word poison

template <class Visit>
SB_WORDWISE void for_own_words(Word count, Visit visit) {
  const Word first = Word(blockIdx.x) * sb::array_block_words;
  for (Word at = first + threadIdx.x; at < count && at < first + sb::array_block_words; at += sb::array_threads)
    visit(at);
}

extern "C" __global__ void sb_fill_array(Word* words, SB_ROWS, Word kept, Word pattern, Word random) {
  const sb::ArrayRows rows = {count, start, end, row_bytes, used_bytes, poison};
  const sb::Filling filling = {kept, pattern, random};
  for_own_words(count, [&](Word at) { sb::fill_word(words, at, rows, filling); });
}

// `found` starts as zeros: the sums, and then a mark of damage.
extern "C" __global__ void sb_examine_array(const Word* words, SB_ROWS, Word* found) {
  const sb::ArrayRows rows = {count, start, end, row_bytes, used_bytes, poison};
  sb::Fingerprint print = {0, 0};
  for_own_words(count, [&](Word at) { sb::add_word(print, words[at], at, rows); });
  atomicAdd(found + threadIdx.x % sb::array_sums, print.sum);
  if (print.damage != 0) found[sb::array_sums] = 1;
}

extern "C" __global__ void sb_copy_pieces(const sb::Piece* pieces) {
  const sb::Piece piece = pieces[blockIdx.x];
  for (Word at = threadIdx.x; at < piece.bytes; at += sb::array_threads)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the host knows device memory only by its addresses
    reinterpret_cast<char*>(piece.to)[at] = reinterpret_cast<const char*>(piece.from)[at];
}
