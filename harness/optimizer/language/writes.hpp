#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "optimizer/language/names.hpp"

namespace stencilbench::inline optimizer {

/// What an `on` line says. A range that it leaves out is all that the written output has.
struct WriteDomain {
  ir::Place place;
  std::optional<ElementKind> kind;
  std::optional<ir::Range> elements;
  std::optional<ir::Range> levels;
};

/// The writes of a stencil file. They become one map for each output, after all steps. A formula that reads an output
/// after `then` reads no such map, but a step that holds the written value.
class Writes {
 public:
  Writes(Stencil& stencil, Names& names) : stencil_(stencil), program_(stencil.program), names_(names) {}

  /// For the writes that follow.
  void set_domain(const WriteDomain& domain) { domains_.push_back(domain); }
  void start_phase() { ++phase_; }
  /// The number of `then` lines so far.
  int phase() const { return phase_; }

  void add(const Argument& output, ir::Assignment assignment, ir::Place place);
  /// Keeps the writes of an output so far out of the chiplet distribution. False if there are none.
  bool keep_grid(const std::string& output);

  /// What a load of an output's value on entry gives once the phases before this one have written.
  ir::Expr read_in_phase(const ir::Expr& load, int phase);
  /// About how many operations that takes.
  std::size_t operations_of_read(const std::string& output) const;

  /// Adds the maps, and derives the built-in bounds if the file has no use for them itself.
  void finish();

 private:
  struct Write {
    Shape shape;
    ir::Assignment assignment;
    ir::Range elements;
    ir::Range levels;
    ir::Place place;
    int phase = 0;
    /// Among `domains_`, unless it has the built-in domain.
    std::optional<std::size_t> domain;
    /// The step that holds the value, once a later phase reads it.
    std::string step;
  };

  void place_in_builtin_domain(Write& write);
  void place_in_own_domain(Write& write);
  void store_in_step(Write& write);
  ir::Map merged(const std::vector<Write>& writes) const;
  const Write& main_write() const;
  void derive_builtin_bounds();

  Stencil& stencil_;
  ir::Program& program_;
  Names& names_;
  std::vector<WriteDomain> domains_;
  int phase_ = 0;
  /// In the order of their first writes.
  std::vector<std::string> outputs_;
  std::map<std::string, std::vector<Write>> writes_;
};

}  // namespace stencilbench::inline optimizer
