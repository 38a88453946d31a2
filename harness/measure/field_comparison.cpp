#include "measure/field_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "measure/tolerance.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

struct Faults {
  std::int64_t count = 0;
  double worst_error = -1;
  std::int64_t worst_offset = 0;
  double worst_tolerance = 0;

  void add(const Faults& other) {
    const std::int64_t total = count + other.count;
    // Ties go to the first point, so that the message does not depend on the thread count.
    if (other.worst_error > worst_error || (other.worst_error == worst_error && other.worst_offset < worst_offset))
      *this = other;
    count = total;
  }
};

struct Findings {
  Faults faults;
  std::int64_t doubts = 0;
  /// The offsets in doubt that have the lowest hashes: an even sample that does not depend on the thread count.
  std::map<std::uint64_t, std::int64_t> sampled_doubts;

  void sample(std::int64_t offset) {
    constexpr std::size_t most_sampled = 4096;
    const std::uint64_t hash = mix_bits(offset);
    if (sampled_doubts.size() == most_sampled && hash > sampled_doubts.rbegin()->first) return;
    sampled_doubts.emplace(hash, offset);
    if (sampled_doubts.size() > most_sampled) sampled_doubts.erase(std::prev(sampled_doubts.end()));
  }

  /// The errors, negated, and the offsets of the worst faults, if rounding may explain them.
  std::set<std::pair<double, std::int64_t>> worst;

  void keep_if_among_worst(const std::pair<double, std::int64_t>& fault) {
    constexpr std::size_t most_kept = 4096;
    if (worst.size() == most_kept && fault > *worst.rbegin()) return;
    worst.insert(fault);
    if (worst.size() > most_kept) worst.erase(std::prev(worst.end()));
  }

  /// An even sample of the faults, by the hashes of their offsets. The worst may all lie where terms cancel.
  std::map<std::uint64_t, std::pair<double, std::int64_t>> sampled_faults;

  void keep_if_in_sample(const std::pair<double, std::int64_t>& fault) {
    constexpr std::size_t most_sampled = 4096;
    const std::uint64_t hash = mix_bits(fault.second);
    if (sampled_faults.size() == most_sampled && hash > sampled_faults.rbegin()->first) return;
    sampled_faults.emplace(hash, fault);
    if (sampled_faults.size() > most_sampled) sampled_faults.erase(std::prev(sampled_faults.end()));
  }

  void add(const Findings& other) {
    for (const auto& entry : other.sampled_faults) keep_if_in_sample(entry.second);
    for (const auto& fault : other.worst) keep_if_among_worst(fault);
    faults.add(other.faults);
    doubts += other.doubts;
    for (const auto& entry : other.sampled_doubts) sample(entry.second);
  }
};

/// Gives a field's columns as doubles, so that the loops over them need not test the type.
class ColumnReader {
 public:
  explicit ColumnReader(const Field& field) : field_(field), converted_(field.layout().levels()) {}

  const double* at(std::int64_t start) {
    if (field_.type() == ValueType::real) return static_cast<const double*>(field_.data()) + start;
    for (std::int64_t level = 0; level < std::ssize(converted_); ++level) converted_[level] = field_.get(start + level);
    return converted_.data();
  }

 private:
  const Field& field_;
  std::vector<double> converted_;
};

Findings compare_columns(const Field& actual, const Field& expected, const Agreement& agreement, std::int64_t begin,
                         std::int64_t end) {
  const Layout& layout = actual.layout();
  const int levels = layout.levels();
  const std::vector<std::uint8_t> unwritten(levels);
  const Tolerance tolerance{agreement.tolerance, agreement.relative};
  const bool unwritten_only = agreement.unwritten_only;
  ColumnReader actual_columns(actual);
  ColumnReader expected_columns(expected);
  Findings findings;
  for (std::int64_t start = begin * layout.column_size; start < end * layout.column_size; start += layout.column_size) {
    const double* found = actual_columns.at(start);
    const double* wanted = expected_columns.at(start);
    const std::uint8_t* written = agreement.written.empty() ? unwritten.data() : &agreement.written[start];
    for (int level = 0; level < levels; ++level) {
      if (written[level] != 0 && unwritten_only) continue;
      const double error = std::fabs(found[level] - wanted[level]);
      const bool agrees = written[level] != 0 ? error <= tolerance.of_field
                                              : std::bit_cast<std::uint64_t>(found[level]) ==
                                                    std::bit_cast<std::uint64_t>(wanted[level]);
      if (!agrees) {
        const double size = std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
        findings.faults.add({1, size, start + level, tolerance.of_field});
        if (agreement.is_rounding) {
          findings.keep_if_among_worst({-size, start + level});
          findings.keep_if_in_sample({-size, start + level});
        }
      } else if (error > tolerance.relative * std::fabs(wanted[level]) && tolerance.relative != 0 &&
                 error > tolerance_from_surroundings(expected, agreement.written, start + level, tolerance)) {
        ++findings.doubts;
        findings.sample(start + level);
      }
    }
  }
  return findings;
}

/// The worst faults, with every one above `jump`, and then a sample of the others.
std::vector<std::pair<double, std::int64_t>> faults_to_explain(const Findings& findings, double jump) {
  constexpr std::size_t least_of_the_worst = 256;
  std::vector<std::pair<double, std::int64_t>> faults;
  for (const auto& fault : findings.worst) {
    if (faults.size() < least_of_the_worst || -fault.first > jump) faults.push_back(fault);
  }
  if (faults.empty()) return faults;
  const std::pair<double, std::int64_t> last_of_the_worst = faults.back();
  for (const auto& entry : findings.sampled_faults) {
    if (entry.second > last_of_the_worst) faults.push_back(entry.second);
  }
  return faults;
}

/// Drops the faults if rounding explains the worst and a sample. Errors that cost half of the digits must all be
/// explained, and be few, as where a comparison falls the other way.
void excuse_rounding(Findings& findings, const Agreement& agreement) {
  constexpr double tolerances_in_a_jump = 64;
  constexpr std::int64_t most_jumps = 1000;
  std::int64_t excused = 0;
  const double jump = tolerances_in_a_jump * agreement.tolerance;
  for (const auto& [negated_error, offset] : faults_to_explain(findings, jump)) {
    const bool is_jump = -negated_error > jump;
    const std::optional<bool> is_rounding = agreement.is_rounding(offset);
    if (is_jump && (!is_rounding || excused == most_jumps)) return;
    if (!is_rounding) break;
    if (!*is_rounding) {
      findings.faults = {findings.faults.count - excused, -negated_error, offset, agreement.tolerance};
      return;
    }
    ++excused;
  }
  if (excused > 0) findings.faults = {};
}

/// Moves the points in doubt that are wrong among the faults.
void settle_doubts(Findings& findings, const Field& actual, const Field& expected, const Agreement& agreement) {
  for (const auto& entry : findings.sampled_doubts) {
    const std::int64_t offset = entry.second;
    const std::optional<double> tolerance = agreement.settle_doubt(offset);
    if (!tolerance) return;
    --findings.doubts;
    const double error = std::fabs(actual.get(offset) - expected.get(offset));
    if (error > *tolerance) findings.faults.add({1, error, offset, *tolerance});
  }
}

}  // namespace

Point point_at(const Layout& layout, std::int64_t offset) {
  const std::int64_t column = offset / layout.column_size;
  return {column / layout.slots, static_cast<int>(column % layout.slots), offset % layout.column_size};
}

double largest_magnitude(const Field& field, std::span<const std::uint8_t> only, const Team& team) {
  const Layout& layout = field.layout();
  const int levels = layout.levels();
  double largest = 0;
  std::mutex merging;
  team.share(layout.elements * layout.slots, [&](std::int64_t begin, std::int64_t end) {
    ColumnReader columns(field);
    double own = 0;
    for (std::int64_t column = begin; column < end; ++column) {
      const std::int64_t start = column * layout.column_size;
      const double* values = columns.at(start);
      for (int level = 0; level < levels; ++level) {
        const double magnitude = std::fabs(values[level]);
        if (magnitude > own && std::isfinite(magnitude) && (only.empty() || only[start + level] != 0)) own = magnitude;
      }
    }
    const std::scoped_lock lock(merging);
    largest = std::max(largest, own);
  });
  return largest;
}

std::optional<std::string> find_disagreement(const std::string& name, const Field& actual, const Field& expected,
                                             const Agreement& agreement, const Team& team) {
  const Layout& layout = actual.layout();
  Findings findings;
  std::mutex merging;
  team.share(layout.elements * layout.slots, [&](std::int64_t begin, std::int64_t end) {
    const Findings own = compare_columns(actual, expected, agreement, begin, end);
    const std::scoped_lock lock(merging);
    findings.add(own);
  });
  excuse_rounding(findings, agreement);
  settle_doubts(findings, actual, expected, agreement);
  const Faults& faults = findings.faults;
  if (faults.count == 0) return std::nullopt;

  const std::int64_t offset = faults.worst_offset;
  const std::string cause =
      agreement.written.empty() || agreement.written[offset] == 0 ? "this point must not change"
      : !std::isfinite(expected.get(offset))
          ? "the expected value is not finite"
          : fmt::format("error {:.3g}, tolerance {:.3g}", faults.worst_error, faults.worst_tolerance);
  return fmt::format("{}: expected {}, actual {} ({}; worst of {}{})",
                     describe_point(name, actual.shape(), point_at(layout, offset)), expected.get(offset),
                     actual.get(offset), cause, findings.doubts > 0 ? "at least " : "",
                     counted(faults.count, "wrong point"));
}

}  // namespace stencilbench
