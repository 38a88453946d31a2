#include "measure/output_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "support/text.hpp"

namespace stencilbench {
namespace {

/// One wrong point fails the code. More are looked for only to word the message.
constexpr std::int64_t most_wrong_points = 1000;

std::int64_t columns_of(const Layout& layout) { return layout.elements * layout.slots; }

struct ComparedValues {
  const void* actual;
  const void* expected;
  const std::uint8_t* written;
  double share;
  bool unwritten_only;
};

/// Nearly all points end here, so this loop is kept free of all that is_near() asks beside.
template <class Real, class Bits>
std::int64_t skip_near_values(const ComparedValues& values, std::int64_t at, std::int64_t end) {
  const auto* actual = static_cast<const Real*>(values.actual);
  const auto* expected = static_cast<const Real*>(values.expected);
  for (; at < end; ++at) {
    const double excess = std::fabs(double{actual[at]} - expected[at]) - values.share * std::fabs(expected[at]);
    if (values.written[at] != 0 ? !(excess <= 0 || values.unwritten_only)
                                : std::bit_cast<Bits>(actual[at]) != std::bit_cast<Bits>(expected[at]))
      break;
  }
  return at;
}

std::string both_values(const std::string& name, const Field& actual, const Field& expected, std::int64_t offset) {
  const auto value_in = [&](const Field& field) {
    return field.type() == ValueType::int64 ? std::to_string(field.get_int64(offset))
                                            : fmt::format("{}", field.get(offset));
  };
  return fmt::format("{}: expected {}, actual {}",
                     describe_point(name, actual.shape(), point_at(actual.layout(), offset)), value_in(expected),
                     value_in(actual));
}

}  // namespace

double largest_magnitude(const Field& field, std::span<const std::uint8_t> only, const Team& team) {
  const Layout& layout = field.layout();
  const int levels = layout.levels();
  double largest = 0;
  std::mutex merging;
  team.share(columns_of(layout), [&](std::int64_t begin, std::int64_t end) {
    double own = 0;
    for (std::int64_t start = begin * layout.column_size; start < end * layout.column_size;
         start += layout.column_size) {
      for (std::int64_t at = start; at < start + levels; ++at) {
        const double magnitude = std::fabs(field.get(at));
        if (magnitude > own && std::isfinite(magnitude) && (only.empty() || only[at] != 0)) own = magnitude;
      }
    }
    const std::scoped_lock lock(merging);
    largest = std::max(largest, own);
  });
  return largest;
}

std::optional<std::string> find_change(const std::string& name, const Field& actual, const Field& expected,
                                       std::span<const std::uint8_t> except) {
  const Layout& layout = actual.layout();
  for (std::int64_t start = 0; start < columns_of(layout) * layout.column_size; start += layout.column_size) {
    for (std::int64_t at = start; at < start + layout.levels(); ++at) {
      if ((except.empty() || except[at] == 0) && !has_same_bits(actual, expected, at))
        return both_values(name, actual, expected, at);
    }
  }
  return std::nullopt;
}

struct OutputCheck::Faults {
  struct Fault {
    std::int64_t offset;
    double error;
    double allowed;
    /// It is the expected value that the formulas cannot give.
    bool follows_formulas;
  };

  /// In the order of their offsets.
  std::vector<Fault> found;
  /// Points after these were left.
  bool is_cut_short = false;
};

OutputCheck::OutputCheck(const ir::Program& program, const CallData& call, std::string name, const Field& expected,
                         Source source, std::span<const std::uint8_t> written, Tolerance own_tolerance)
    : tolerance(own_tolerance),
      program_(program),
      call_(call),
      name_(std::move(name)),
      expected_(expected),
      source_(source),
      written_(written),
      known_radii_(columns_of(expected.layout())) {}

bool OutputCheck::is_near(const Field& actual, std::int64_t offset, Scope scope) const {
  if (written_[offset] != 0 && scope == Scope::unwritten_points) return true;
  if (written_[offset] == 0 || !is_floating(actual.type())) return has_same_bits(actual, expected_, offset);
  const double wanted = expected_.get(offset);
  const double error = std::fabs(actual.get(offset) - wanted);
  if (!std::isfinite(error)) return false;
  if (tolerance.is_own) return error <= tolerance.of_field();
  if (error <= stored_allowance(actual.type()) * std::fabs(wanted)) return true;
  if ((scope == Scope::whole_field || source_ == Source::file) && error <= tolerance.of_field()) return true;
  const std::int64_t column_size = actual.layout().column_size;
  const std::vector<float>& radii = known_radii_[offset / column_size];
  return !radii.empty() && error <= radii[offset % column_size];
}

std::vector<std::uint8_t> OutputCheck::columns_in_doubt(const Field& actual, Scope scope, const Team& team) const {
  const Layout& layout = actual.layout();
  const int levels = layout.levels();
  const ComparedValues compared{actual.data(), expected_.data(), written_.data(),
                                tolerance.is_own ? 0 : stored_allowance(actual.type()),
                                scope == Scope::unwritten_points};
  std::vector<std::uint8_t> in_doubt(columns_of(layout));
  team.share(columns_of(layout), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t column = begin; column < end; ++column) {
      const std::int64_t start = column * layout.column_size;
      std::int64_t at = start;
      if (actual.type() == ValueType::real) at = skip_near_values<double, std::uint64_t>(compared, at, start + levels);
      if (actual.type() == ValueType::single) at = skip_near_values<float, std::uint32_t>(compared, at, start + levels);
      while (at < start + levels && is_near(actual, at, scope)) ++at;
      in_doubt[column] = at < start + levels ? 1 : 0;
    }
  });
  return in_doubt;
}

PointExaminer OutputCheck::make_examiner(const Fields& on_entry) {
  const FormulasOfCall formulas{program_, call_, on_entry};
  if (!usual_) usual_ = sample_usual_sizes(formulas, name_);
  return {formulas, *usual_, name_, (on_entry.contains(name_) ? on_entry : call_.fields).at(name_), tolerance.largest};
}

void OutputCheck::examine(PointExaminer& examiner, const Field& actual, std::int64_t offset, Faults& faults) {
  const PointExaminer::Finding finding = examiner.examine(actual, offset);
  const double wanted = expected_.get(offset);
  const double error = std::fabs(actual.get(offset) - wanted);
  const bool is_held_to_own = tolerance.is_own && written_[offset] != 0;
  // A reference that uses another method may lose half of the digits. That is not the fault of the code under test.
  const double reference_may_miss =
      source_ == Source::reference && tolerance.relative > 0
          ? std::min(tolerance.of_field(), finding.allowed / std::sqrt(tolerance.relative))
          : 0;
  const double expected_miss = std::fabs(wanted - finding.formulas.value);
  const bool expected_is_right = source_ == Source::interpreter ||
                                 (written_[offset] != 0 && is_floating(actual.type()) &&
                                  expected_miss <= std::max(finding.allowed, reference_may_miss)) ||
                                 examiner.examine(expected_, offset).is_right;
  if (!finding.is_right || !expected_is_right || is_held_to_own) {
    faults.found.push_back({offset, std::isnan(error) ? std::numeric_limits<double>::infinity() : error,
                            is_held_to_own || source_ == Source::file ? tolerance.of_field() : finding.allowed,
                            finding.is_right && !expected_is_right});
  } else if (finding.allowed > expected_miss) {
    const Layout& layout = actual.layout();
    std::vector<float>& radii = known_radii_[offset / layout.column_size];
    radii.resize(layout.levels());
    radii[offset % layout.column_size] =
        static_cast<float>(std::min<double>(finding.allowed - expected_miss, std::numeric_limits<float>::max()));
  }
}

std::optional<std::string> OutputCheck::find_fault(const Field& actual, Scope scope, const OnEntry& on_entry,
                                                   const Team& team) {
  const std::vector<std::uint8_t> in_doubt = columns_in_doubt(actual, scope, team);
  if (std::find(in_doubt.begin(), in_doubt.end(), 1) == in_doubt.end()) return std::nullopt;
  const Fields& entry_values = on_entry(name_);
  make_examiner(entry_values);
  const Layout& layout = actual.layout();
  std::map<std::int64_t, Faults> by_part;
  std::mutex merging;
  team.share(columns_of(layout), [&](std::int64_t begin, std::int64_t end) {
    PointExaminer examiner = make_examiner(entry_values);
    Faults own;
    for (std::int64_t column = begin; column < end && !own.is_cut_short; ++column) {
      const std::int64_t start = column * layout.column_size;
      for (std::int64_t at = start; in_doubt[column] != 0 && at < start + layout.levels() && !own.is_cut_short; ++at) {
        if (!is_near(actual, at, scope)) examine(examiner, actual, at, own);
        own.is_cut_short = !own.found.empty() && (std::ssize(own.found) == most_wrong_points || examiner.is_weary());
      }
    }
    const std::scoped_lock lock(merging);
    if (!own.found.empty()) by_part[begin] = std::move(own);
  });
  // The first ones, so that the message does not depend on the thread count.
  Faults all;
  for (auto part = by_part.begin(); part != by_part.end() && !all.is_cut_short; ++part) {
    all.found.insert(all.found.end(), part->second.found.begin(), part->second.found.end());
    all.is_cut_short = part->second.is_cut_short || std::ssize(all.found) >= most_wrong_points;
  }
  all.found.resize(std::min(std::ssize(all.found), most_wrong_points));
  return all.found.empty() ? std::nullopt : std::optional(describe(all, actual));
}

std::string OutputCheck::describe(const Faults& faults, const Field& actual) const {
  const Faults::Fault& worst = *std::ranges::max_element(faults.found, {}, &Faults::Fault::error);
  const std::string cause = written_[worst.offset] == 0 ? "this point must not change"
                            : !std::isfinite(expected_.get(worst.offset))
                                ? "the expected value is not finite"
                                : fmt::format("error {:.3g}, tolerance {:.3g}", worst.error, worst.allowed);
  const bool blames_reference =
      source_ == Source::reference && std::ranges::all_of(faults.found, &Faults::Fault::follows_formulas);
  return fmt::format(
      "{} ({}; worst of {}{}){}", both_values(name_, actual, expected_, worst.offset), cause,
      faults.is_cut_short ? "the first " : "", counted(std::ssize(faults.found), "wrong point"),
      blames_reference ? "; the code does what the stencil file says, so that file and its reference disagree" : "");
}

bool OutputCheck::passes_with(const StandIn& stand_in, const std::vector<Point>& points) {
  // Some tens of milliseconds.
  constexpr std::int64_t most_work = 1'000'000;
  const Fields none;
  const UsualSizes not_needed;
  PointEvaluator altered({program_, call_, none}, not_needed, stand_in);
  std::optional<PointExaminer> examiner;
  const Field& before = call_.fields.at(name_);
  Field values(before.type(), before.shape(), call_.mesh->counts, call_.nlev());
  Faults faults;
  for (auto point = points.begin(); point != points.end() && altered.work() < most_work; ++point) {
    const std::int64_t offset = before.layout().offset(point->element, point->slot, point->level);
    const PointValue value = altered.output_at(name_, *point);
    if (!value.is_written && written_[offset] == 0) continue;
    if (std::isnan(value.value)) return false;
    values.set(offset, value.is_written ? value.value : before.get(offset));
    if (is_near(values, offset, Scope::each_point)) continue;
    if (!examiner) examiner.emplace(make_examiner(none));
    examine(*examiner, values, offset, faults);
    if (!faults.found.empty()) return false;
  }
  return true;
}

}  // namespace stencilbench
