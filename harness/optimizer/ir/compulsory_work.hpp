#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "mesh/field.hpp"
#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// What a valid call must do: write its points, and read, each once, the points of fields and tables that they depend
/// on. Reads behind a condition on field values are left out, so the bytes are a floor.
struct CompulsoryWork {
  /// In bytes, by array.
  std::map<std::string, std::int64_t> read;
  std::map<std::string, std::int64_t> written;
  /// In additions of doubles, with both sides of every choice. Floats count half, and a division or a function more.
  double operations = 0;

  std::int64_t bytes() const;
  double written_share() const;
};

/// Takes a variant as it was written, with its switches folded.
CompulsoryWork compulsory_work(const Program& program, const Mesh& mesh, const Scalars& scalars);

}  // namespace stencilbench::ir
