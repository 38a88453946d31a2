// Tells a caller from another language what is wrong with its arrays. stencilbench_abi.h gives the rules.
#pragma once

#include <stddef.h>

#include "layout.hpp"
#include "stencilbench_abi.h"

namespace sb {

struct expected_argument {
  const char* name;
  /// 0 if it has no such index, and else 1 or the number of slots.
  int8_t elements, slots, levels;
  /// A column holds the levels from -levels_before to nlev + levels_after.
  int8_t levels_before, levels_after;
};

// Defines expected_arguments, and levels_of(call).
#include "expected_arguments.hpp"

/// It runs before every kernel, so with no `message` it reads no names and words nothing.
__attribute__((noinline)) static int check_call(const sb_call* call, char* message, size_t size) {
  const int count = sizeof expected_arguments / sizeof expected_arguments[0] - 1;
  if (call == nullptr || call->argument_count < count || (count > 0 && call->arguments == nullptr)) {
    __builtin_snprintf(message, size, "the kernels take %d arguments, as bundle.json lists them, but got %d", count,
                       call == nullptr || call->arguments == nullptr ? 0 : call->argument_count);
    return 1;
  }
  for (int i = 0; i < count; ++i) {
    const sb_argument& given = call->arguments[i];
    const char* name = expected_arguments[i].name;
    if (message != nullptr && given.name != nullptr && __builtin_strcmp(given.name, name) != 0) {
      __builtin_snprintf(message, size, "argument %d must be %s, but is %s", i, name, given.name);
      return 1;
    }
    if (given.data != nullptr) continue;
    __builtin_snprintf(message, size, "the address of %s is NULL", name);
    return 1;
  }
  const int64_t nlev = levels_of(call);
  for (int i = 0; i < count; ++i) {
    const sb_argument& given = call->arguments[i];
    const expected_argument& expected = expected_arguments[i];
    const long long column = expected.levels ? expected.levels_before + SB_PADDED(nlev + expected.levels_after) : 1;
    const long long element = column * expected.elements * (expected.slots ? expected.slots : 1);
    const long long slot = expected.slots ? column : 0;
    const bool knows_column = !expected.levels || nlev >= 0;
    if ((expected.levels && given.level_stride != 1) || (knows_column && expected.slots && given.slot_stride != slot) ||
        (knows_column && expected.elements && given.element_stride != element)) {
      __builtin_snprintf(
          message, size,
          "%s has the strides (element %lld, slot %lld, level %lld), but the kernels need (element %lld, slot "
          "%lld, level %d): levels are contiguous, and each column is padded to a multiple of %d",
          expected.name, (long long)given.element_stride, (long long)given.slot_stride, (long long)given.level_stride,
          element, slot, expected.levels, SB_PADDED(1));
      return 1;
    }
    const int excess = (int)((uintptr_t)given.data % 64);
    // A temporary that starts above level 0 is never streamed, and its level 0 need not start a line.
    if (!expected.levels || expected.levels_before != 0 || excess == 0) continue;
    __builtin_snprintf(message, size, "%s starts %d bytes past a multiple of 64, but the kernels need that alignment",
                       expected.name, excess);
    return 1;
  }
  return 0;
}

/// <stdio.h> would bring macros whose names a stencil may use.
int print_to_descriptor(int descriptor, const char* format, ...) __asm__("dprintf");

/// A kernel has no result with which to refuse.
static inline void require_valid_call(const sb_call* call) {
  if (check_call(call, nullptr, 0) == 0) return;
  char message[512];
  check_call(call, message, sizeof message);
  print_to_descriptor(2, "stencilbench kernel: %s. See stencilbench_abi.h.\n", message);
  __builtin_abort();
}

}  // namespace sb

// NOLINTNEXTLINE(misc-definitions-in-headers): a bundle has one source, which must export this.
extern "C" int sb_check_call(const sb_call* call, char* message, int64_t message_size) {
  char unread[1];
  const bool has_room = message != nullptr && message_size > 0;
  if (has_room) message[0] = 0;
  return sb::check_call(call, has_room ? message : unread, has_room ? message_size : sizeof unread);
}
