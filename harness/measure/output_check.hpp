// Judges what code has left in one output. docs/validation.md gives the rule and its reasons.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure/point_examiner.hpp"

namespace stencilbench {

struct Tolerance {
  /// The output's largest magnitude.
  double largest = 0;
  /// A share of that: the stencil's own `tolerance`, or what follows from its types.
  double relative = 0;
  /// The stencil gives it, so it takes the place of the error bound.
  bool is_own = false;

  double of_field() const { return relative * largest; }
};

/// The largest finite magnitude among the points marked in `only`, or among all if that is empty.
double largest_magnitude(const Field& field, std::span<const std::uint8_t> only, const Team& team);

/// The first point at which two fields have other bits, with both values. It leaves out those marked in `except`.
std::optional<std::string> find_change(const std::string& name, const Field& actual, const Field& expected,
                                       std::span<const std::uint8_t> except = {});

class OutputCheck {
 public:
  enum class Source : std::uint8_t { interpreter, reference, file };
  /// Which points count, and how near the expected value is near enough without a look at the formulas.
  enum class Scope : std::uint8_t { each_point, whole_field, unwritten_points };

  /// Gives the inout fields, and the named output, as they are before a call.
  using OnEntry = std::function<const Fields&(const std::string& output)>;

  OutputCheck(const ir::Program& program, const CallData& call, std::string name, const Field& expected, Source source,
              std::span<const std::uint8_t> written, Tolerance tolerance);

  Tolerance tolerance;

  /// The worst of the wrong points, with both values and their number, if there is one.
  std::optional<std::string> find_fault(const Field& actual, Scope scope, const OnEntry& on_entry, const Team& team);
  /// Whether the formulas with a stand-in for one input would pass at these points. The call must not have been made.
  bool passes_with(const StandIn& stand_in, const std::vector<Point>& points);

 private:
  struct Faults;

  bool is_near(const Field& actual, std::int64_t offset, Scope scope) const;
  std::vector<std::uint8_t> columns_in_doubt(const Field& actual, Scope scope, const Team& team) const;
  PointExaminer make_examiner(const Fields& on_entry);
  void examine(PointExaminer& examiner, const Field& actual, std::int64_t offset, Faults& faults);
  std::string describe(const Faults& faults, const Field& actual) const;

  const ir::Program& program_;
  const CallData& call_;
  std::string name_;
  const Field& expected_;
  Source source_;
  std::span<const std::uint8_t> written_;
  std::optional<UsualSizes> usual_;
  /// By column and level, where a point has been examined: how far from the expected value all values are right.
  std::vector<std::vector<float>> known_radii_;
};

}  // namespace stencilbench
