#pragma once

#include <map>
#include <string>

#include "optimizer/codegen/cpu/prefetch_writer.hpp"
#include "optimizer/ir/streaming.hpp"

namespace stencilbench::codegen {

/// Prints the vector stores of one parallel map, through the cache or past it.
class StoreWriter {
 public:
  /// Writes what the streamed outputs need at the top of the kernel and before the level loop.
  StoreWriter(KernelFrame& frame, const ir::Map& map, ValueWriter& values, PrefetchWriter& prefetches);

  /// The part of a piece's levels in which its unconditional streamed stores fill whole lines, and so need no test.
  std::string within_whole_lines(const ir::Body& piece, std::string levels) const;

  /// Unless `whole`, only the lanes of the mask `live` belong to the map. If so, the levels are within_whole_lines().
  void write(const ir::Assignment& store, const ValueWriter::Computed& result, bool whole, Code& code);

 private:
  struct Streamed {
    std::string sender;
    std::string whole_lines;
  };

  /// Declares the longest run of levels that is written.
  std::string written_range(const std::string& field, const ir::WrittenLevels& written);

  KernelFrame& frame_;
  const ir::Map& map_;
  ValueWriter& values_;
  PrefetchWriter& prefetches_;
  std::map<ir::Expr, std::string> written_ranges_;
  std::map<std::string, Streamed> streamed_;
};

}  // namespace stencilbench::codegen
