// What binding a DaCe header and binding a manifest have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bundle/foreign_code.hpp"
#include "driver/foreign/source.hpp"

namespace stencilbench::inline driver {

enum class ArrayIndex : std::uint8_t { element, slot, level, block };

/// Fastest first. Indices that an array lacks are passed over.
using IndexOrder = std::vector<ArrayIndex>;

inline const IndexOrder elements_first = {ArrayIndex::element, ArrayIndex::slot, ArrayIndex::level};
inline const IndexOrder levels_first = {ArrayIndex::level, ArrayIndex::slot, ArrayIndex::element};

class ForeignBundleBuilder {
 public:
  explicit ForeignBundleBuilder(const ForeignCall& call);

  /// The field or table that users call so.
  std::optional<Argument> find_array(const std::string& name) const;
  /// The same for a scalar, a switch, a bound or a size.
  std::optional<Argument> find_scalar(const std::string& name) const;
  /// All that those two find.
  std::vector<std::string> known_names() const;

  /// As NumPy and Fortran store it. If `order` has the block, that has `block_size` elements; otherwise the elements
  /// are padded to a multiple of any that is given. Throws a UserError if the values cannot be passed in that type.
  ForeignArray arrange(const Argument& argument, NativeType type, const IndexOrder& order,
                       std::int64_t block_size = 0) const;
  ForeignParameter pass_array(const Argument& argument, const ForeignArray& array);
  /// For a parameter that the stencil has no use for. It is long enough if each of its strides is 1.
  ForeignParameter pass_unused_array(NativeType type);
  /// Throws a UserError if the value could be lost in that type.
  ForeignParameter pass_scalar(const Argument& scalar, NativeType type, bool by_reference);

  Bundle finish();

  ForeignCode code;
  Bundle bundle;

 private:
  const ForeignCall& call_;
};

/// Throws a UserError if the type cannot hold it.
ForeignParameter pass_constant(double value, NativeType type, bool by_reference);

}  // namespace stencilbench::inline driver
