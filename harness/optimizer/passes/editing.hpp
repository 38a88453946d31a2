#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "optimizer/ir/program.hpp"

/// Questions and edits that several passes share.
namespace stencilbench::passes {

/// The positions of the maps that read a field.
std::vector<std::size_t> readers_of(const ir::Program& program, const std::string& field);

/// The same for a pass that asks about many fields, and moves no map. It must be told of each read that a map gains.
class ReaderIndex {
 public:
  explicit ReaderIndex(const ir::Program& program);

  std::vector<std::size_t> of(const std::string& field) const;
  /// The step has been inlined into the maps at these positions.
  void inherit_reads(const std::vector<std::size_t>& readers, const ir::Assignment& step);

 private:
  const ir::Program& program_;
  /// A map stays listed when it loses a read.
  std::map<std::string, std::set<std::size_t>> candidates_;
};

/// The calls that write each output.
class Overwrites {
 public:
  explicit Overwrites(const ir::Program& program);

  /// The last call at whose start the outputs that the map reads are still as in its own.
  int last_call_for(const ir::Map& map) const;

 private:
  std::map<std::string, std::set<int>> calls_;
};

/// The writes of inout fields, less those of a field that only other calls read, which is a plain output to this one.
class Updates {
 public:
  explicit Updates(const ir::Program& program);

  bool include(const ir::Map& map) const;

 private:
  /// For each inout field.
  std::map<std::string, std::set<int>> reading_calls_;
};

bool writes_a_step(const ir::Program& program, const ir::Map& map);
bool reads_only_own_column(const ir::Map& map, const std::string& field);

/// The name, with an ending if the program has it already.
std::string unused_name(const ir::Program& program, std::string wanted);

/// The map with each load of the step replaced by the step's value at that point.
ir::Map with_step_inlined(ir::Map map, const ir::Assignment& step);

/// Rewrites the ends of every range in the program.
void rewrite_bounds(ir::Program& program, ir::Rewriter& rewriter);

/// True if a map has grown past what compiles quickly and recurses safely.
bool is_oversized(const ir::Map& map);

/// Drops maps with nothing left to store, and temporaries that no map writes.
void remove_leftovers(ir::Program& program);

}  // namespace stencilbench::passes
