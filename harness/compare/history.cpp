#include "compare/history.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "compare/statistics.hpp"
#include "compare/verdict.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline compare {
namespace {

double log_or_gap(std::optional<double> value) {
  return value && *value > 0 && std::isfinite(*value) ? std::log(*value) : std::numeric_limits<double>::quiet_NaN();
}

std::optional<Estimate> level_within(const std::vector<double>& signal, IndexRange range) {
  std::vector<double> values;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (!std::isnan(signal[i])) values.push_back(signal[i]);
  }
  if (values.size() < 2) return std::nullopt;
  return trimmed_mean(std::move(values), 0.2);
}

/// How far a signal moves across a change that may have been found in another.
std::optional<Estimate> shift_across(const std::vector<double>& signal, const LevelChange& change) {
  // Distant values would bring in the signal's own, unrelated changes.
  constexpr std::size_t reach = 200;
  const auto before =
      level_within(signal, {change.before.end - std::min(change.before.size(), reach), change.before.end});
  const auto after =
      level_within(signal, {change.after.begin, change.after.begin + std::min(change.after.size(), reach)});
  if (!before || !after) return std::nullopt;
  return difference(*before, *after);
}

/// Whether the witness clearly moved the same way, and at least half as far.
bool shares(const std::optional<Estimate>& witness, const std::optional<Estimate>& shift) {
  return witness && shift && std::abs(witness->value) > 2 * witness->standard_error &&
         witness->value * shift->value >= shift->value * shift->value / 2;
}

/// Finds the changes of one series in its own times and, where that is quieter, in its times over its reference's.
class SeriesAnalysis {
 public:
  SeriesAnalysis(const std::vector<SeriesPoint>& points, double least_size, double risk)
      : points_(points), least_size_(least_size) {
    for (const SeriesPoint& point : points) {
      const auto trusted = [&](std::optional<double> value) {
        return log_or_gap(point.disturbed ? std::nullopt : value);
      };
      own_.push_back(trusted(point.seconds));
      reference_.push_back(trusted(point.reference_seconds));
      probe_.push_back(-trusted(point.bytes_per_second));
      relative_.push_back(own_.back() - reference_.back());
    }
    in_own_ = find_level_changes(own_, least_size, risk / 2);
    in_relative_ = find_level_changes(relative_, least_size, risk / 2);
    if (!uses_reference()) in_relative_.changes.clear();
    std::erase_if(in_relative_.changes, [&](const LevelChange& change) { return is_due_to_reference(change); });
  }

  std::vector<HistoryChange> changes() const {
    std::vector<std::pair<std::size_t, HistoryChange>> found;
    for (const LevelChange& change : in_relative_.changes) {
      found.emplace_back(change.from, describe(change, in_relative_.noise)).second.relative_to_reference = true;
    }
    for (const LevelChange& change : in_own_.changes) {
      if (is_seen_in_relative(change)) continue;
      HistoryChange described = describe(change, in_own_.noise);
      if (is_due_to_machine(change, described.cause))
        described = {change.kind, ChangeCause::machine, points_[change.from], points_[change.to], described.ratio};
      found.emplace_back(change.from, std::move(described));
    }
    std::ranges::stable_sort(found, {}, [](const auto& placed) { return placed.first; });
    return mapped(found, [](const auto& placed) { return placed.second; });
  }

 private:
  bool uses_reference() const { return in_relative_.noise < in_own_.noise; }

  ChangeCause recorded_cause(std::size_t from, std::size_t to) const {
    const SeriesPoint& first = points_[from];
    const SeriesPoint& last = points_[to];
    if (first.method != last.method) return ChangeCause::toolchain;
    if (first.bundle_digest != last.bundle_digest) return ChangeCause::code;
    const bool same_toolchain = first.compiler == last.compiler && first.runtime_digest == last.runtime_digest;
    return same_toolchain ? ChangeCause::unknown : ChangeCause::toolchain;
  }

  /// Noise can misplace a small step by a few runs, so its range grows to take in a recorded change that near.
  HistoryChange describe(const LevelChange& change, double noise) const {
    const auto doubt = static_cast<std::size_t>(std::min(5.0, 12 * std::pow(noise / change.size, 2)));
    std::size_t from = change.from;
    std::size_t to = change.to;
    for (std::size_t reach = 1; reach <= doubt && recorded_cause(from, to) == ChangeCause::unknown; ++reach) {
      const std::size_t earlier = change.from - std::min(change.from, reach);
      const std::size_t later = std::min(change.to + reach, points_.size() - 1);
      if (recorded_cause(earlier, change.to) != ChangeCause::unknown) from = earlier;
      if (recorded_cause(change.from, later) != ChangeCause::unknown) to = later;
    }
    HistoryChange described{change.kind, recorded_cause(from, to), points_[from], points_[to], std::exp(change.size)};
    std::vector<std::size_t> causes;
    for (std::size_t i = from + 1; i <= to; ++i) {
      if (points_[i].bundle_digest != points_[i - 1].bundle_digest) described.new_code.push_back(points_[i]);
      if (recorded_cause(i - 1, i) != ChangeCause::unknown) causes.push_back(i);
    }
    // Outliers and disturbed runs hide where a step lies, but the record does not.
    if (change.kind == ChangeKind::step && causes.size() == 1) {
      described.from = points_[causes.front() - 1];
      described.to = points_[causes.front()];
    }
    return described;
  }

  /// Whether a change of the relative time comes from the reference's side.
  bool is_due_to_reference(const LevelChange& change) const {
    const auto reference = shift_across(reference_, change);
    const auto relative = shift_across(relative_, change);
    if (!reference || !relative || std::abs(reference->value) < std::abs(relative->value) / 2) return false;
    const bool clearly_moved = std::abs(reference->value) > 3 * reference->standard_error;
    if (describe(change, in_relative_.noise).cause == ChangeCause::code) {
      return clearly_moved && !shares(shift_across(probe_, change), reference);
    }
    return clearly_moved || reference->value * relative->value < 0;
  }

  /// Whether a change of the own time is already reported, more exactly, as one of the relative time.
  bool is_seen_in_relative(const LevelChange& change) const {
    if (shares(shift_across(reference_, change), shift_across(own_, change))) return false;
    return std::ranges::any_of(in_relative_.changes, [&](const LevelChange& other) {
      return other.size * change.size > 0 && other.to > change.before.begin && other.from < change.after.end;
    });
  }

  bool is_due_to_machine(const LevelChange& change, ChangeCause recorded) const {
    const auto own = shift_across(own_, change);
    const auto reference = shift_across(reference_, change);
    const auto probe = shift_across(probe_, change);
    // One witness is enough only where no recorded change competes.
    if (!reference || !probe) return recorded == ChangeCause::unknown && shares(reference ? reference : probe, own);
    if (!shares(reference, own) || !shares(probe, own)) return false;
    if (recorded != ChangeCause::code || uses_reference()) return true;
    // The code's part of the change has no report of its own here, so it must not hide behind the machine's.
    const auto rest = shift_across(relative_, change);
    return !rest || std::abs(rest->value) < std::max(least_size_, 3 * rest->standard_error);
  }

  const std::vector<SeriesPoint>& points_;
  double least_size_;
  /// Logarithms of times, one for each point, with NaN for a gap. The probe's time is that of one byte.
  std::vector<double> own_;
  std::vector<double> reference_;
  std::vector<double> probe_;
  std::vector<double> relative_;
  LevelChanges in_own_;
  LevelChanges in_relative_;
};

}  // namespace

std::vector<SeriesHistory> analyse_history(std::vector<Series> all_series, const HistoryOptions& options) {
  require_valid({options.threshold, options.alpha});
  std::vector<SeriesHistory> histories;
  histories.reserve(all_series.size());
  for (Series& series : all_series) {
    std::erase_if(series.points, [](const SeriesPoint& point) { return std::isnan(log_or_gap(point.seconds)); });
    const double risk = options.alpha / static_cast<double>(all_series.size());
    std::vector<HistoryChange> changes = SeriesAnalysis(series.points, std::log1p(options.threshold), risk).changes();
    histories.push_back({std::move(series), std::move(changes)});
  }
  return histories;
}

}  // namespace stencilbench::inline compare
