#include "measure/validation/output_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "support/text.hpp"

namespace stencilbench::inline measure {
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

struct OutputCheck::Doubts {
  Output* output;
  const Field* actual;
  std::vector<std::uint8_t> columns;
  /// By the first column of each thread's part.
  std::map<std::int64_t, Faults> faults;
};

OutputCheck::OutputCheck(const ir::Program& program, const CallData& call, const Fields& expected, Source source,
                         const ir::WrittenPoints& written, Tolerances own_tolerances)
    : tolerances(std::move(own_tolerances)), program_(program), call_(call), source_(source) {
  for (const auto& [name, points] : written) {
    Output& output = outputs_.emplace_back(Output{name, expected.at(name), points, tolerances[name]});
    output.known_radii.resize(columns_of(output.expected.layout()));
  }
}

bool OutputCheck::is_near(const Output& output, const Field& actual, std::int64_t offset, Scope scope) const {
  if (output.written[offset] != 0 && scope == Scope::unwritten_points) return true;
  if (output.written[offset] == 0 || !is_floating(actual.type())) return has_same_bits(actual, output.expected, offset);
  const double wanted = output.expected.get(offset);
  const double error = std::fabs(actual.get(offset) - wanted);
  if (!std::isfinite(error))
    return accepts_non_finite && (std::isnan(wanted) ? std::isnan(actual.get(offset)) : actual.get(offset) == wanted);
  if (output.tolerance.is_own) return error <= output.tolerance.of_field();
  if (error <= stored_allowance(actual.type()) * std::fabs(wanted)) return true;
  if ((scope == Scope::whole_field || source_ == Source::file) && error <= output.tolerance.of_field()) return true;
  const std::int64_t column_size = actual.layout().column_size;
  const std::vector<float>& radii = output.known_radii[offset / column_size];
  return !radii.empty() && error <= radii[offset % column_size];
}

std::vector<std::uint8_t> OutputCheck::columns_in_doubt(const Output& output, const Field& actual, Scope scope,
                                                        const Team& team) const {
  const Layout& layout = actual.layout();
  const int levels = layout.levels();
  const ComparedValues compared{actual.data(), output.expected.data(), output.written.data(),
                                output.tolerance.is_own ? 0 : stored_allowance(actual.type()),
                                scope == Scope::unwritten_points};
  std::vector<std::uint8_t> in_doubt(columns_of(layout));
  team.share(columns_of(layout), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t column = begin; column < end; ++column) {
      const std::int64_t start = column * layout.column_size;
      std::int64_t at = start;
      if (actual.type() == ValueType::real) at = skip_near_values<double, std::uint64_t>(compared, at, start + levels);
      if (actual.type() == ValueType::single) at = skip_near_values<float, std::uint32_t>(compared, at, start + levels);
      while (at < start + levels && is_near(output, actual, at, scope)) ++at;
      in_doubt[column] = at < start + levels ? 1 : 0;
    }
  });
  return in_doubt;
}

/// The formulas read the inout fields, and a close call can leave a point of an output unwritten.
Fields OutputCheck::entry_values_for(const std::vector<Doubts>& doubts, const OnEntry& on_entry) const {
  Fields fields;
  for (const ir::Map& map : program_.maps) {
    for (const ir::Assignment& assignment : map.body) {
      const auto is_its_own = [&](const Doubts& own) { return own.output->name == assignment.field; };
      if (fields.contains(assignment.field)) continue;
      if (program_.argument(assignment.field).role == Role::inout ||
          (assignment.condition->on_data && std::ranges::any_of(doubts, is_its_own)))
        fields.emplace(assignment.field, on_entry(assignment.field));
    }
  }
  return fields;
}

const UsualSizes& OutputCheck::usual_sizes(const Fields& on_entry) {
  if (!usual_) usual_ = sample_usual_sizes({program_, call_, on_entry});
  return *usual_;
}

void OutputCheck::examine(PointExaminer& examiner, Output& output, const Field& before, const Field& actual,
                          std::int64_t offset, Faults& faults) const {
  const PointExaminer::Output examined{output.name, before, output.tolerance.largest};
  const PointExaminer::Finding finding = examiner.examine(examined, actual, offset);
  const double wanted = output.expected.get(offset);
  const double error = std::fabs(actual.get(offset) - wanted);
  const bool is_held_to_own = output.tolerance.is_own && output.written[offset] != 0;
  // A reference that uses another method may lose half of the digits. That is not the fault of the code under test.
  const double reference_may_miss =
      source_ == Source::reference && output.tolerance.relative > 0
          ? std::min(output.tolerance.of_field(), finding.allowed / std::sqrt(output.tolerance.relative))
          : 0;
  const double expected_miss = std::fabs(wanted - finding.formulas.value);
  const bool expected_is_right = source_ == Source::interpreter ||
                                 (output.written[offset] != 0 && is_floating(actual.type()) &&
                                  expected_miss <= std::max(finding.allowed, reference_may_miss)) ||
                                 examiner.examine(examined, output.expected, offset).is_right;
  if (!finding.is_right || !expected_is_right || is_held_to_own) {
    faults.found.push_back({offset, std::isnan(error) ? std::numeric_limits<double>::infinity() : error,
                            is_held_to_own || source_ == Source::file ? output.tolerance.of_field() : finding.allowed,
                            finding.is_right && !expected_is_right});
  } else if (finding.allowed > expected_miss) {
    const Layout& layout = actual.layout();
    std::vector<float>& radii = output.known_radii[offset / layout.column_size];
    radii.resize(layout.levels());
    radii[offset % layout.column_size] =
        static_cast<float>(std::min<double>(finding.allowed - expected_miss, std::numeric_limits<float>::max()));
  }
}

void OutputCheck::examine_column(PointExaminer& examiner, const Doubts& doubts, const Fields& on_entry, Scope scope,
                                 std::int64_t column, Faults& faults) const {
  if (column >= std::ssize(doubts.columns) || doubts.columns[column] == 0) return;
  Output& output = *doubts.output;
  const Field& before = on_entry.contains(output.name) ? on_entry.at(output.name) : output.expected;
  const Layout& layout = before.layout();
  const std::int64_t start = column * layout.column_size;
  for (std::int64_t at = start; at < start + layout.levels() && !faults.is_cut_short; ++at) {
    if (!is_near(output, *doubts.actual, at, scope)) examine(examiner, output, before, *doubts.actual, at, faults);
    faults.is_cut_short =
        !faults.found.empty() && (std::ssize(faults.found) == most_wrong_points || examiner.is_weary());
  }
}

std::optional<std::string> OutputCheck::find_fault(const Fields& actual, Scope scope, const OnEntry& on_entry,
                                                   const Team& team) {
  std::vector<Doubts> doubts;
  std::int64_t columns = 0;
  for (Output& output : outputs_) {
    std::vector<std::uint8_t> in_doubt = columns_in_doubt(output, actual.at(output.name), scope, team);
    if (std::ranges::count(in_doubt, 1) == 0) continue;
    columns = std::max(columns, std::ssize(in_doubt));
    doubts.push_back({&output, &actual.at(output.name), std::move(in_doubt)});
  }
  if (doubts.empty()) return std::nullopt;
  const Fields entry_values = entry_values_for(doubts, on_entry);
  const UsualSizes& usual = usual_sizes(entry_values);
  std::mutex merging;
  // Some seconds at most, even on one thread.
  constexpr std::int64_t columns_at_a_time = 8192;
  bool has_enough = false;
  for (std::int64_t first = 0; first < columns && !has_enough; first += columns_at_a_time) {
    team.share(std::min(columns_at_a_time, columns - first), [&](std::int64_t begin, std::int64_t end) {
      PointExaminer examiner({program_, call_, entry_values}, usual);
      std::vector<Faults> own(doubts.size());
      // The outputs of one element share most of their steps.
      for (std::int64_t column = first + begin; column < first + end; ++column) {
        for (std::size_t i = 0; i < doubts.size(); ++i)
          examine_column(examiner, doubts[i], entry_values, scope, column, own[i]);
      }
      const std::scoped_lock lock(merging);
      has_enough |= std::ranges::any_of(own, &Faults::is_cut_short);
      for (std::size_t i = 0; i < doubts.size(); ++i) doubts[i].faults[first + begin] = std::move(own[i]);
    });
    if (on_progress) on_progress();
  }
  for (const Doubts& own : doubts) {
    // The first ones, so that the message does not depend on the thread count.
    Faults all;
    for (auto part = own.faults.begin(); part != own.faults.end() && !all.is_cut_short; ++part) {
      all.found.insert(all.found.end(), part->second.found.begin(), part->second.found.end());
      all.is_cut_short = part->second.is_cut_short || std::ssize(all.found) >= most_wrong_points;
    }
    all.found.resize(std::min(std::ssize(all.found), most_wrong_points));
    if (!all.found.empty()) return describe(*own.output, all, *own.actual);
  }
  return std::nullopt;
}

std::string OutputCheck::describe(const Output& output, const Faults& faults, const Field& actual) const {
  const Faults::Fault& worst = *std::ranges::max_element(faults.found, {}, &Faults::Fault::error);
  const std::string cause = output.written[worst.offset] == 0 ? "this point must not change"
                            : !std::isfinite(output.expected.get(worst.offset))
                                ? "the expected value is not finite"
                                : fmt::format("error {:.3g}, tolerance {:.3g}", worst.error, worst.allowed);
  const bool blames_reference =
      source_ == Source::reference && std::ranges::all_of(faults.found, &Faults::Fault::follows_formulas);
  return fmt::format(
      "{} ({}; worst of {}{}){}", both_values(output.name, actual, output.expected, worst.offset), cause,
      faults.is_cut_short ? "the first " : "", counted(std::ssize(faults.found), "wrong point"),
      blames_reference ? "; the code does what the stencil file says, so that file and its reference disagree" : "");
}

bool OutputCheck::passes_with(const StandIn& stand_in, const std::string& name, const std::vector<Point>& points) {
  Output& output = *std::ranges::find(outputs_, name, &Output::name);
  // Some tens of milliseconds.
  constexpr std::int64_t most_work = 1'000'000;
  const Fields none;
  const UsualSizes not_needed;
  PointEvaluator altered({program_, call_, none}, not_needed, stand_in);
  std::optional<PointExaminer> examiner;
  const Field& before = call_.fields.at(output.name);
  Field values(before.type(), before.shape(), call_.mesh->counts, call_.nlev());
  Faults faults;
  for (auto point = points.begin(); point != points.end() && altered.work() < most_work; ++point) {
    const std::int64_t offset = before.layout().offset(point->element, point->slot, point->level);
    const PointValue value = altered.output_at(output.name, *point);
    if (!value.is_written && output.written[offset] == 0) continue;
    if (std::isnan(value.value)) return false;
    values.set(offset, value.is_written ? value.value : before.get(offset));
    if (is_near(output, values, offset, Scope::each_point)) continue;
    if (!examiner) examiner.emplace(FormulasOfCall{program_, call_, none}, usual_sizes(none));
    examine(*examiner, output, before, values, offset, faults);
    if (!faults.found.empty()) return false;
  }
  return true;
}

}  // namespace stencilbench::inline measure
