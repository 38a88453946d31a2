#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "results/import.hpp"
#include "support/hash.hpp"

namespace stencilbench::inline results {

/// A value of the method's "timers" that GT4Py's and pytest's files share.
constexpr std::string_view gt4py_compute_timer = "GT4Py compute";

/// The reasons for Collector::set_negligible(). Older exports have nothing else to tell by, so the words must stay.
constexpr std::string_view too_short_message = "its time is below the timer's resolution";
constexpr std::string_view never_called_message = "it was compiled, but has no time";

/// How many of the unit make a second. Knows the usual spellings of hours, minutes, s, ms, us, ns and ps.
std::optional<double> units_per_second(std::string_view unit);

/// A time as the file has it.
struct WrittenTime {
  double value = 0;
  /// Empty if the file states none.
  std::string unit;
};

/// Builds an Import from what a format's reader finds, and holds the rules that all formats share.
class Collector {
 public:
  Collector(std::filesystem::path file, std::string given_unit);

  /// Says where the reader is, such as "line 3", for messages.
  void move_to(std::string place) { place_ = std::move(place); }
  /// Throws a UserError that names the file and the place.
  [[noreturn]] void refuse(std::string_view cause) const;
  /// Refuses a file that has more than `most` of something, such as "cases".
  void limit(std::size_t count, std::size_t most, std::string_view plural) const;
  /// The same note is kept once, and only the first few dozen.
  void note(std::string_view text);
  bool has_given_unit() const { return !given_unit_.empty(); }

  Run& run() { return import_.run; }
  /// Takes an ISO 8601 date and time; without a zone it counts as UTC.
  void set_date(const std::string& text);
  /// Derives the fingerprint from a description of the hardware, unless that is empty.
  void set_machine(const std::string& description);

  /// Marks the file as our own export, which need hold no time. `uuid` is its run's, or empty.
  void mark_as_export(const std::string& uuid);

  /// Adds the case if it is new. The reference lasts until another is added. A very long name is shortened.
  CaseResult& case_named(std::string_view name);
  /// For results that are no samples of one another: the name at its first use, then "NAME #2" and so on, with a note.
  std::string distinct_name(std::string_view name);
  /// Records a part of the method under a plural, such as "timers", unless `value` is empty.
  void state_method(std::string_view name, std::string_view what, std::string_view value);
  /// Adds a sample, unless the time is not positive and finite. By default it is the next round of process 0.
  void add_time(std::string_view name, const WrittenTime& time, int process = 0, std::optional<int> round = {});
  /// Adds a `statistic`, such as "median", as the one sample of a case whose own samples the file lacks.
  void add_summary(std::string_view name, const WrittenTime& time, const std::string& statistic);
  /// Records why the case has no time. A failure outweighs any samples; samples outweigh any other status.
  void set_status(std::string_view name, CaseStatus status, std::string_view message);
  /// For a case that has no time, and would add nothing to a sum.
  void set_negligible(std::string_view name, std::string_view message);
  /// Unless they are no number.
  void set_calls(std::string_view name, double calls);

  /// Throws a UserError if no case has a time.
  Import finish(const std::string& format) &&;

 private:
  void settle_status(CaseResult& result);
  void note_shared_names();
  std::string content_uuid();

  Import import_;
  std::string given_unit_;
  std::string place_;
  std::map<std::string, std::size_t> case_index_;
  /// How often distinct_name() has met each name.
  std::map<std::string, int> name_uses_;
  /// The cases whose status the file states.
  std::set<std::string> stated_;
  /// Of times as written, so that it does not depend on the given unit.
  Hasher content_;
  bool used_given_unit_ = false;
  std::size_t samples_ = 0;
  std::int64_t unusable_times_ = 0;
  std::string first_failure_;
};

}  // namespace stencilbench::inline results
