// Matrix products, in blocks of vector registers.

namespace sb {

template <class Real>
struct rows {
  const Real* data;
  int64_t stride;
};

template <class Real>
SB_INLINE rows<Real> rows_of(const Real* data, int64_t stride) {
  return {data, stride};
}

/// One block of sums, which stay in registers: `vectors` from level k on, in each of `columns` columns.
template <int columns, int vectors, class Real, class T>
SB_INLINE void multiply_block(rows<Real> matrix, rows<Real> factors, int64_t terms, int64_t k, range levels, T* to,
                              int64_t stride, int64_t count) {
  vector_of<Real> sums[columns][vectors] = {};
  for (int64_t m = 0; m < terms; ++m) {
#pragma GCC unroll 8
    for (int column = 0; column < columns; ++column) {
      const Real factor = factors.data[column * factors.stride + m];
#pragma GCC unroll 8
      for (int i = 0; i < vectors; ++i)
        sums[column][i] += factor * load(matrix.data + m * matrix.stride + k + i * lanes);
    }
  }
#pragma GCC unroll 8
  for (int column = 0; column < columns; ++column) {
#pragma GCC unroll 8
    for (int i = 0; i < vectors; ++i) {
      if (column < count)
        blend(to + column * stride + k + i * lanes, sums[column][i], inside(counting(k + i * lanes), levels));
    }
  }
}

/// to[column][k] = the sum over m of matrix[m][k]*factors[column][m], for the first `count` columns.
template <int columns, int vectors, class Real, class T>
static SB_APART void multiply(rows<Real> matrix, rows<Real> factors, int64_t terms, range levels, T* to, int64_t stride,
                              int64_t count) {
  int64_t k = vector_start(levels.begin);
  for (; k + (vectors - 1) * lanes < levels.end; k += vectors * lanes)
    multiply_block<columns, vectors>(matrix, factors, terms, k, levels, to, stride, count);
  if constexpr (vectors > 1) {
    if (k < levels.end)
      multiply<columns, vectors / 2, Real>(matrix, factors, terms, {max(k, levels.begin), levels.end}, to, stride,
                                           count);
  }
}

}  // namespace sb
