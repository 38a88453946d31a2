#include "results/import/collector.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/shard.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

constexpr std::size_t longest_name = 4096;
/// Keeps every time finite in any unit.
constexpr double longest_seconds = 1e100;

std::optional<std::string> iso_date_to_utc(std::string text) {
  constexpr std::size_t date_length = 10;
  if (text.size() > date_length) text[date_length] = 'T';
  std::tm written{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &written);
  if (rest == nullptr || written.tm_year < 70) return std::nullopt;
  text.erase(0, text.find_first_not_of(".0123456789", static_cast<std::size_t>(rest - text.c_str())));
  std::tm zone{};
  if (!text.empty() && strptime(text.c_str(), "%z", &zone) == nullptr) return std::nullopt;
  return utc_text(timegm(&written) - zone.tm_gmtoff);
}

/// C++ templates make names of any length. The hash keeps those apart that differ only later.
std::string shortened_name(std::string_view name) {
  if (name.size() <= longest_name) return std::string(name);
  std::size_t kept = 200;
  const auto continues_character = [](unsigned char byte) { return (byte & 0xC0U) == 0x80; };
  while (kept > 0 && continues_character(name[kept])) --kept;
  return fmt::format("{}...{}", name.substr(0, kept), digest_of(name).hex(12));
}

}  // namespace

std::optional<double> units_per_second(std::string_view unit) {
  // The micro sign and the Greek letter look alike.
  constexpr std::array<std::pair<std::string_view, double>, 5> prefixes = {
      {{"", 1}, {"m milli", 1e3}, {"u micro \u00B5 \u03BC", 1e6}, {"n nano", 1e9}, {"p pico", 1e12}}};
  static const std::map<std::string, double> units = [&] {
    std::map<std::string, double> spellings;
    for (const auto& [names, per_second] : prefixes) {
      for (const std::string& prefix : split(names, ' ')) {
        for (const char* second : {"s", "sec", "secs", "second", "seconds"}) spellings[prefix + second] = per_second;
      }
    }
    for (const char* minute : {"min", "mins", "minute", "minutes"}) spellings[minute] = 1.0 / 60;
    for (const char* hour : {"h", "hr", "hrs", "hour", "hours"}) spellings[hour] = 1.0 / 3600;
    return spellings;
  }();
  const auto found = units.find(to_lower(trim(unit)));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

Collector::Collector(std::filesystem::path file, std::string given_unit)
    : import_{.file = std::move(file)}, given_unit_(std::move(given_unit)) {}

void Collector::refuse(std::string_view cause) const {
  constexpr std::size_t longest_cause = 600;
  fail("{}: {}{}", import_.file.string(), place_.empty() ? "" : printable(place_) + ": ",
       printable(cause.substr(0, longest_cause)));
}

void Collector::limit(std::size_t count, std::size_t most, std::string_view plural) const {
  if (count > most) refuse(fmt::format("more than the limit of {} {}", most, plural));
}

void Collector::note(std::string_view text) {
  constexpr std::size_t most_notes = 40;
  constexpr std::size_t longest_note = 600;
  std::vector<std::string>& notes = import_.notes;
  const std::string shown = printable(text.substr(0, longest_note));
  if (notes.size() < most_notes && !contains(notes, shown)) notes.push_back(shown);
}

void Collector::mark_as_export(const std::string& uuid) {
  import_.is_export = true;
  import_.exported_uuid = uuid;
}

void Collector::set_date(const std::string& text) {
  if (const std::optional<std::string> utc = iso_date_to_utc(text)) {
    run().info.started_at = *utc;
  } else if (!text.empty()) {
    note(fmt::format("the date '{:.40}' is not in ISO 8601 form, so the run is dated now", printable(text)));
  }
}

void Collector::set_machine(const std::string& description) {
  if (!description.empty()) run().info.machine = {digest_of(description).hex(16), printable(description)};
}

CaseResult& Collector::case_named(std::string_view name) {
  name = trim(name);
  if (name.empty()) refuse("a result has no name");
  const auto [entry, is_new] = case_index_.try_emplace(shortened_name(name), run().cases.size());
  if (is_new) {
    const std::string& stored = entry->first;
    limit(case_index_.size(), 100'000, "cases");
    if (printable(stored) != stored) refuse(fmt::format("the name '{}' holds a control character", stored));
    if (stored != name) note(fmt::format("names of over {} bytes were shortened, and end in a hash", longest_name));
    run().cases.emplace_back().name = stored;
  }
  return run().cases[entry->second];
}

std::string Collector::distinct_name(std::string_view name) {
  const std::string plain = shortened_name(trim(name));
  int& uses = name_uses_[plain];
  if (++uses == 1) return std::string(trim(name));
  while (!name_uses_.try_emplace(fmt::format("{} #{}", plain, uses), 1).second) ++uses;
  return fmt::format("{} #{}", plain, uses);
}

void Collector::state_method(std::string_view name, std::string_view what, std::string_view value) {
  if (!value.empty()) case_named(name).details[fact::method(printable(what))] = printable(value);
}

void Collector::add_time(std::string_view name, const WrittenTime& time, int process, std::optional<int> round) {
  CaseResult& result = case_named(name);
  if (!std::isfinite(time.value) || time.value <= 0) {
    ++unusable_times_;
    if (result.message.empty()) {
      result.message = std::isnan(time.value) ? "its time is not a number" : fmt::format("its time is {}", time.value);
    }
    return;
  }
  if (time.unit.empty()) {
    if (given_unit_.empty()) refuse("the file does not state the unit of its times; pass --unit s, ms, us or ns");
    result.details[fact::given_unit] = given_unit_;
    used_given_unit_ = true;
  }
  const std::optional<double> per_second = units_per_second(time.unit.empty() ? given_unit_ : time.unit);
  if (!per_second) refuse(fmt::format("unknown time unit '{}'; use s, ms, us or ns", time.unit));
  const double seconds = time.value / *per_second;
  if (!std::isnormal(seconds) || seconds > longest_seconds) refuse(fmt::format("{} is no plausible time", time.value));
  limit(++samples_, 5'000'000, "samples");
  result.samples.push_back({process, round.value_or(static_cast<int>(result.samples.size())), seconds});
  content_.add(fmt::format("{} {} {} {}", name, process, time.value, time.unit.empty() ? 0 : *per_second));
}

void Collector::add_summary(std::string_view name, const WrittenTime& time, const std::string& statistic) {
  add_time(name, time);
  if (CaseResult& result = case_named(name); !result.samples.empty()) result.details[fact::summary] = statistic;
}

void Collector::set_status(std::string_view name, CaseStatus status, std::string_view message) {
  CaseResult& result = case_named(name);
  if (result.status == CaseStatus::failed) return;
  result.status = status;
  result.message = printable(message, true);
  if (status == CaseStatus::failed && first_failure_.empty()) first_failure_ = fmt::format("{}: {}", name, message);
  stated_.insert(result.name);
}

void Collector::set_negligible(std::string_view name, std::string_view message) {
  set_status(name, CaseStatus::untimed, message);
  case_named(name).details[fact::negligible] = "true";
}

void Collector::set_calls(std::string_view name, double calls) {
  if (std::isfinite(calls)) case_named(name).metrics[calls_metric] = calls;
}

void Collector::settle_status(CaseResult& result) {
  if (result.status == CaseStatus::failed) {
    result.samples.clear();
  } else if (!result.samples.empty()) {
    result.status = CaseStatus::timed;
    result.message.clear();
  } else if (!stated_.contains(result.name)) {
    set_status(result.name, CaseStatus::failed,
               result.message.empty() ? "the file has no time for it" : result.message);
  }
}

void Collector::note_shared_names() {
  const auto is_shared = [](const auto& uses) { return uses.second > 1; };
  const auto first = std::ranges::find_if(name_uses_, is_shared);
  if (first == name_uses_.end()) return;
  note(fmt::format("different results share {0}, and were kept apart, as '{1:.100}' and '{1:.100} #2'",
                   counted(std::count_if(first, name_uses_.end(), is_shared), "name"), first->first));
}

std::string Collector::content_uuid() {
  const RunInfo& info = run().info;
  content_.add(info.origin).add(info.started_at).add(info.commit).add(info.machine.fingerprint);
  for (const CaseResult& result : run().cases) content_.add(result.name).add(name_of(result.status));
  // Times tell two runs apart; without any, the figures and the exported run's own uuid must.
  for (const CaseResult& result : run().cases) {
    if (!figure::is_compiled(result) && !figure::is_modelled(result)) continue;
    for (const auto& [key, value] : result.metrics) content_.add(fmt::format("{} {}", key, value));
  }
  if (samples_ == 0) content_.add(import_.exported_uuid);
  return content_.digest().hex();
}

Import Collector::finish(const std::string& format) && {
  std::vector<CaseResult>& cases = run().cases;
  for (CaseResult& result : cases) settle_status(result);
  const auto count = [&](CaseStatus status) { return std::ranges::count(cases, status, &CaseResult::status); };
  move_to("");
  if (count(CaseStatus::timed) == 0 && (!import_.is_export || cases.empty())) {
    refuse("holds no usable timing" + (first_failure_.empty() ? "" : " (" + first_failure_ + ")"));
  }
  if (const std::int64_t failed = count(CaseStatus::failed); failed > 0) {
    note(fmt::format("{} failed, first {}", counted(failed, "case"), first_failure_));
  }
  note_shared_names();
  if (unusable_times_ > 0) {
    note(fmt::format("left out {} without a positive, finite time", counted(unusable_times_, "value")));
  }
  if (!given_unit_.empty() && !used_given_unit_) note("--unit was not used: the file states its own units");
  RunInfo& info = run().info;
  info.origin = format;
  if (!import_.is_export) info.finished = true;
  info.uuid = content_uuid();
  if (info.started_at.empty()) info.started_at = utc_now();
  const std::string file = printable(import_.file.filename().string());
  info.command_line = "import " + file;
  info.settings[run_setting::imported_file] = file;
  return std::move(import_);
}

}  // namespace stencilbench::inline results
