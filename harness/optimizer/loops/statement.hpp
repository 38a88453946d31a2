#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "optimizer/ir/scopes.hpp"
#include "optimizer/loops/value.hpp"

// Statements say how one kernel runs. They lie between its schedule and its text.
namespace stencilbench::loops {

/// Holds what belongs to one map. Formulas within it are that map's.
struct Region {
  const ir::Map* map = nullptr;
  std::string title;
};

enum class Axis : std::uint8_t { elements, levels, other };

struct Loop {
  Axis axis = Axis::other;
  Value index;
  Value range;
  /// Null if the body moves the index on.
  Value step = 1;
  /// In place of the range's begin.
  Value first;
  /// It goes from the range's last index down to its first.
  bool is_backward = false;
  /// Its index is that of a loop around it, and goes on from where it is.
  bool resumes = false;
  /// If not null, it ends when fewer than so many indices are left.
  Value least_left;
  /// Each turn computes a vector of points, from the index on.
  bool is_vector = false;
  /// How far a GPU's compiler is told to unroll it; 0 means fully.
  std::optional<int> unroll_hint;
};

struct If {
  Value condition;
  /// It is tried only if the If before it was not taken.
  bool is_else = false;
};

struct Let {
  Value variable;
  /// Null for zeros.
  Value value;
  bool is_mutable = false;
};

/// For the rest of its block, formulas take this part of theirs from the value.
struct Known {
  ir::Expr formula;
  Value value;
};

/// Holds stores and prefetches. Every value is computed before any is stored.
struct Together {
  /// What the stores were made from.
  const ir::Body* body = nullptr;
};

struct Store {
  /// A variable, a place in memory, or a call that takes the value and any condition as its last operands.
  Value target;
  Value value;
  /// Null if it has none.
  Value condition;
  /// The value is computed only where some lane is stored.
  bool is_lazy = false;
  /// If it stores to the point of a field of the program.
  std::string field;
  /// In a vector that may reach past the map's levels: the lanes that do not.
  Value live;
};

struct Prefetch {
  Value address;
  int cache_level = 1;
  /// If not null, it runs only in the branch that computes this.
  Value beside;
};

/// Zeroed memory of the thread: on a CPU's stack, with margins, or in a GPU's registers. Or a block's, as it is found.
struct Allocate {
  Value variable;
  std::vector<Value> extents;
  /// Where the variable points within it.
  Value origin = 0;
  bool is_shared = false;
};

/// Runs a call for its effect.
struct Run {
  Value call;
};

/// Defines a function of an element, which is not inlined and keeps copies of the variables so far. Its body is one
/// Region.
struct Function {
  Value variable;
  std::vector<Value> parameters;
  /// The variables that it changes, and so does not copy.
  std::vector<Value> shared;
};

/// Waits for all threads of a CPU.
struct Barrier {};
struct Continue {};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  using Any =
      std::variant<Region, Loop, If, Let, Known, Together, Store, Prefetch, Allocate, Run, Function, Barrier, Continue>;

  template <class What>
  requires std::is_constructible_v<Any, What> Statement(What given, Block inner = {})
      : what(std::move(given)), body(std::move(inner)) {}

  Any what;
  Block body;

  template <class What>
  What* as() {
    return std::get_if<What>(&what);
  }
  template <class What>
  const What* as() const {
    return std::get_if<What>(&what);
  }
  bool is_loop_over(Axis axis) const { return as<Loop>() != nullptr && as<Loop>()->axis == axis; }

  /// The values that it uses, but not those of its body.
  std::vector<Value*> values();
  /// The variable that it declares for the rest of its block, or null.
  Value declared() const;
};

struct Parameter {
  Value variable;
  /// The bundle's argument, and its place in their list.
  std::string argument;
  std::size_t place = 0;
  bool is_written = false;
};

/// What each thread of a kernel runs.
struct Routine {
  std::vector<Parameter> parameters;
  /// Declarations for the whole body. They hold no formulas.
  Block head;
  Block body;
};

inline Statement run(const Value& call) { return Run{pinned(call)}; }
/// Unlike braces, this does not copy the statement.
Block only(Statement statement);
void append(Block& block, Block more);
void prepend(Block& block, Block more);

/// Visits every statement, those of a body before the one that holds them.
void for_each_statement(Block& block, const std::function<void(Statement&)>& visit);
/// Puts what the rule returns in the place of each statement, those of a body first.
void replace_each(Block& block, const std::function<Block(Statement)>& rule);
/// The first loop over the axis directly in the block, or null.
Statement* loop_over(Axis axis, Block& block);

/// In which branch each value of a Together's stores is computed.
ir::Scopes<Value> scopes_of(const Block& stores);

}  // namespace stencilbench::loops
