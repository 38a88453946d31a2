/* The calling convention of every kernel and reference. It is plain C and part of the stored bundle format. */
#ifndef STENCILBENCH_ABI_H
#define STENCILBENCH_ABI_H

#include <stdint.h>

/* A field, a neighbour table or a scalar. Values are double, float, IEEE binary16, int32_t, or uint8_t (0 or 1) for
   bool. The value at (element, slot, level) is data[element*element_stride + slot*slot_stride + level*level_stride]. A
   scalar is data[0]. The stride of an index that the argument lacks is 0.

   The strides describe the array. They are NOT the caller's to choose: a CPU's kernels are compiled for one layout.
   - level_stride is 1. A column takes its number of levels, rounded up to a multiple of 8; without levels, 1 value.
   - slot_stride is one column, and element_stride is the columns of all slots.
   - An array with levels starts at a multiple of 64 bytes.
   - The padding, element -1, and 256 values beyond either end of an array must be readable.
   So a plain NumPy or Fortran array will not do: copy it into one of this kind. */
typedef struct sb_argument {
  const char* name;
  void* data;
  int64_t element_stride;
  int64_t slot_stride;
  int64_t level_stride;
} sb_argument;

/* The arguments, in the order of the bundle's "arguments" list. The OpenMP thread count is already set. */
typedef struct sb_call {
  const sb_argument* arguments;
  int32_t argument_count;
} sb_call;

typedef void (*sb_kernel)(const sb_call* call);

/* The type of sb_check_call, which generated code for a CPU exports. It returns 0 if the kernels can take the call, and
   otherwise 1, with the reason in `message`. It checks the count, the names that are not NULL, the strides and the
   alignment; it cannot see how much memory lies around an array. A kernel that is given wrong strides or a wrong
   alignment prints that reason and aborts. */
typedef int (*sb_call_check)(const sb_call* call, char* message, int64_t message_size);

#endif
