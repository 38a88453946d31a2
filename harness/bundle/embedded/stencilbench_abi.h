/* The calling convention of every kernel and reference. It is plain C and part of the stored bundle format. */
#ifndef STENCILBENCH_ABI_H
#define STENCILBENCH_ABI_H

#include <stdint.h>

/* A field, a neighbour table or a scalar. Values are double, int32_t, or uint8_t (0 or 1) for bool.
   The value at (element, slot, level) is data[element*element_stride + slot*slot_stride + level*level_stride].
   A scalar is data[0]. The stride of an index that the argument lacks is 0. */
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

#endif
