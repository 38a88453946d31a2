// What fills and examines an array on a GPU, a word at a time. The kernels of array_kernels.cu and the emulator share
// it.
#pragma once

#ifndef SB_WORDWISE
#define SB_WORDWISE inline
#endif

namespace sb {

using Word = unsigned long long;

/// Where an array's values lie among its bytes: in [start, end), at the beginning of each row. `start` and `row_bytes`
/// are multiples of 8. All other bytes hold the poison.
struct ArrayRows {
  Word words;
  Word start;
  Word end;
  Word row_bytes;
  Word used_bytes;
  Word poison;
};

/// Values keep the bits in `kept`, get those of `pattern`, and have those in `random` set by chance.
struct Filling {
  Word kept;
  Word pattern;
  Word random;
};

/// At one position, different words give different results.
SB_WORDWISE Word mixed(Word word, Word position) {
  word += (position + 1) * 0x9E3779B97F4A7C15ULL;
  word = (word ^ (word >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  word = (word ^ (word >> 27U)) * 0x94D049BB133111EBULL;
  return word ^ (word >> 31U);
}

SB_WORDWISE Word bits_of_values(const ArrayRows& rows, Word position) {
  if (8 * position < rows.start || 8 * position >= rows.end) return 0;
  const Word in_row = (8 * position - rows.start) % rows.row_bytes;
  if (in_row >= rows.used_bytes) return 0;
  return rows.used_bytes - in_row >= 8 ? ~0ULL : (1ULL << (8 * (rows.used_bytes - in_row))) - 1;
}

SB_WORDWISE void fill_word(Word* words, Word position, const ArrayRows& rows, const Filling& filling) {
  const Word values = bits_of_values(rows, position);
  const Word word = (words[position] & filling.kept) | filling.pattern | (mixed(0, position) & filling.random);
  words[position] = (word & values) | (rows.poison & ~values);
}

struct Fingerprint {
  /// Of all words. It changes with any one of them, and misses other changes once in 2^64.
  Word sum;
  /// Not 0 if a byte outside the values has lost its poison.
  Word damage;
};

SB_WORDWISE void add_word(Fingerprint& print, Word word, Word position, const ArrayRows& rows) {
  print.sum += mixed(word, position);
  print.damage |= (word ^ rows.poison) & ~bits_of_values(rows, position);
}

/// How the kernels share an array, and among how many sums their threads spread what they find.
enum : unsigned short { array_threads = 256, array_block_words = 8192, array_sums = 32 };

struct Piece {
  Word to;
  Word from;
  Word bytes;
};

}  // namespace sb
