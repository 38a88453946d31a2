#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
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

/// What a read of an output after `then` becomes.
enum class ProgramForm : std::uint8_t {
  /// A formula of steps that hold the written values, so that the whole file is one call.
  formulas,
  /// A load of the output, in a later call.
  calls,
};

/// The writes of a stencil file. They become one map for each output of a call, after all its steps.
class Writes {
 public:
  Writes(Stencil& stencil, Names& names, ProgramForm form)
      : stencil_(stencil), program_(stencil.program), names_(names), form_(form) {}

  /// For the writes that follow.
  void set_domain(const WriteDomain& domain) { domains_.push_back(domain); }
  void start_phase();
  /// The number of `then` lines so far.
  int phase() const { return phase_; }

  void add(const Argument& output, ir::Assignment assignment, ir::Place place);
  /// Keeps the writes of an output so far out of the chiplet distribution. False if there are none.
  bool keep_grid(const std::string& output);

  /// What a load of an output's value on entry gives once the phases before this one have written.
  ir::Expr read_in_phase(const ir::Expr& load, int phase);
  /// About how many operations that takes.
  std::size_t operations_of_read(const std::string& output) const;
  /// Whether a value from an earlier phase loads an output that has been written, and so must be lowered again.
  bool is_outdated_by_writes(const ir::Expr& value) const;

  /// Adds the maps, sizes the steps, and derives the built-in bounds if the file has no use for them itself.
  void finish();

 private:
  struct Write {
    Shape shape;
    /// Its call is its phase.
    ir::Map map;
    ir::Place place;
    /// Among `domains_`, unless it has the built-in domain.
    std::optional<std::size_t> domain;
    bool is_in_step = false;
    /// The step that holds the whole output as it is before this write, and after it, if there is one.
    std::string version_before;
    std::string version_after;
  };

  void place_in_builtin_domain(Write& write);
  void place_in_own_domain(Write& write);
  void store_in_step(Write& write);
  std::string add_version(const std::string& name, const ir::Expr& load, const ir::Expr& value);
  ir::Expr read_through(std::span<Write> earlier, const ir::Expr& load);
  ir::Expr read_before(Write& write, const ir::Expr& load);
  void add_map(std::span<const Write> writes);
  void add_maps_of_calls();
  const Write& main_write() const;
  void derive_builtin_bounds();

  Stencil& stencil_;
  ir::Program& program_;
  Names& names_;
  ProgramForm form_;
  std::vector<WriteDomain> domains_;
  int phase_ = 0;
  /// Where the steps of each phase start among the maps.
  std::vector<std::size_t> first_steps_ = {0};
  std::set<std::string> versions_;
  /// In the order of their first writes.
  std::vector<std::string> outputs_;
  std::map<std::string, std::vector<Write>> writes_;
};

}  // namespace stencilbench::inline optimizer
