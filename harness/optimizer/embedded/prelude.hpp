// Everything that generated CPU kernels use. Before including it, define SB_LANES, the values in a vector. Those are
// doubles, or floats if SB_FLOAT_LANES is defined too.
// It includes no C++ library header, since any of them would take longer to compile than a kernel.
// A source may include it once more, for other lanes, if each time is in a namespace. So its parts have no guards.

// clang-format off
#include "columns.hpp"
#include "vectors.hpp"
#include "loads_and_stores.hpp"
#include "prefetches.hpp"
#include "products.hpp"
#include "streaming.hpp"
#include "transposes.hpp"
#include "vector_math.hpp"
#include "powers.hpp"
// clang-format on
