#include "results/stated_conditions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

Details details_for_every_case(const StatedConditions& conditions) {
  Details details = {{fact::grid, std::string(trim(conditions.grid))},
                     {fact::levels, conditions.levels > 0 ? std::to_string(conditions.levels) : ""},
                     {fact::device, std::string(trim(conditions.device))},
                     {fact::directives, conditions.directives}};
  std::erase_if(details, [](const auto& detail) { return detail.second.empty(); });
  for (const auto& [key, value] : details) {
    if (printable(value) != value)
      fail("--{}: '{}' holds a control character or is not UTF-8", key.name, printable(value));
  }
  return details;
}

bool is_mapped(const CaseResult& result) {
  return result.details.contains(fact::stands_for) || result.details.contains(fact::summed_into);
}

void forget_mapping(Details& details) {
  for (const DetailKey& key : {fact::stands_for, fact::summed_into, fact::weighed}) details.erase(key);
}

/// A kernel's name stands for its launches of every size.
const std::string& kernel_of(const CaseResult& result) {
  return result.details.contains(fact::kernel) ? result.details.at(fact::kernel) : result.name;
}

/// Finds the stencil of each case, and remembers which pairs were of use.
class NameMap {
 public:
  NameMap(const StatedConditions& conditions, const std::vector<Import>& imports) : conditions_(conditions) {
    for (const Import& imported : imports) {
      for (const CaseResult& result : imported.run.cases) known_.insert({result.name, kernel_of(result)});
    }
    // The name of a C++ kernel is full of what looks like wildcards.
    for (const auto& [name, stencil] : conditions.names) {
      if (!known_.contains(name)) unused_.insert(patterns_.emplace_back(name));
    }
  }

  void apply_to(Run& run) {
    std::map<std::string, std::vector<CaseResult*>> parts;
    for (CaseResult& result : run.cases) {
      forget_mapping(result.details);
      if (const std::string stencil = stencil_for(result); !stencil.empty()) parts[stencil].push_back(&result);
    }
    for (const auto& [stencil, timers] : parts) {
      // What a wildcard matches may be called otherwise in the next run, so even one match gets the stencil's name.
      const bool is_sum = timers.size() > 1 || !conditions_.names.contains(timers.front()->name);
      for (CaseResult* timer : timers) {
        timer->details[is_sum ? fact::summed_into : fact::stands_for] = stencil;
        if (is_sum && conditions_.weigh_by_calls) timer->details[fact::weighed] = "true";
      }
    }
  }

  void require_all_used() const {
    if (unused_.empty()) return;
    const std::string& name = *unused_.begin();
    fail("cannot map '{}': no imported case has that name.{}", printable(name),
         suggestion(name, {known_.begin(), known_.end()}));
  }

 private:
  /// A whole name outranks a pattern.
  std::string stencil_for(const CaseResult& result) {
    const auto& names = conditions_.names;
    const std::string& name = names.contains(result.name) ? result.name : kernel_of(result);
    const std::string* found = nullptr;
    for (const std::string& pattern : patterns_) {
      if (fnmatch(pattern.c_str(), result.name.c_str(), 0) != 0 &&
          fnmatch(pattern.c_str(), kernel_of(result).c_str(), 0) != 0)
        continue;
      unused_.erase(pattern);
      if (found != nullptr && names.at(*found) != names.at(pattern) && !names.contains(name)) {
        fail("cannot map '{:.200}': it matches both '{}' and '{}'; narrow one, or map it by its whole name",
             result.name, printable(*found), printable(pattern));
      }
      found = &pattern;
    }
    return names.contains(name) ? names.at(name) : found == nullptr ? "" : names.at(*found);
  }

  const StatedConditions& conditions_;
  std::set<std::string> known_;
  std::vector<std::string> patterns_;
  std::set<std::string> unused_;
};

/// Where a line's comment starts. A name may end in " #2", as in "copy/n=1 #2=copy".
std::size_t map_comment_start(std::string_view line) {
  for (std::size_t at = line.find('#', line.find('=')); at != std::string_view::npos; at = line.find('#', at + 1)) {
    const std::size_t after = line.find_first_not_of("0123456789", at + 1);
    if (after == at + 1 || after == std::string_view::npos || !trim(line.substr(after)).starts_with('=')) return at;
  }
  return line.size();
}

}  // namespace

void add_mapped_name(std::map<std::string, std::string>& names, const std::string& pair, const std::string& place) {
  // A benchmark's name may hold '=', and a stencil's cannot.
  const std::size_t equals = pair.rfind('=');
  const std::string name(trim(pair.substr(0, equals)));
  const std::string stencil(equals == std::string::npos ? "" : trim(pair.substr(equals + 1)));
  if (name.empty() || stencil.empty() || printable(stencil) != stencil)
    fail("{}: expected NAME=STENCIL or NAME=STENCIL.VARIANT, but got '{:.200}'", place, printable(pair));
  const std::string& known = names.try_emplace(name, stencil).first->second;
  if (known != stencil) fail("{}: '{}' is already mapped to '{}'", place, printable(name), known);
}

void read_mapped_names(std::map<std::string, std::string>& names, const std::filesystem::path& file) {
  constexpr std::size_t largest_map_bytes = 1'000'000;
  int number = 0;
  bool has_pair = false;
  for (const std::string& line : split(read_text_file(file, largest_map_bytes), '\n')) {
    ++number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    add_mapped_name(names, line.substr(0, map_comment_start(line)), fmt::format("{}: line {}", file.string(), number));
    has_pair = true;
  }
  if (!has_pair) fail("{}: holds no line of the form NAME=STENCIL", file.string());
}

void state_conditions(std::vector<Import>& imports, const StatedConditions& conditions) {
  const Details details = details_for_every_case(conditions);
  if (conditions.weigh_by_calls && conditions.names.empty()) fail("--weigh-by-calls needs --map or --map-file");
  if (details.empty() && conditions.names.empty()) return;
  NameMap names(conditions, imports);
  for (Import& imported : imports) {
    for (CaseResult& result : imported.run.cases) {
      if (result.config)
        fail("{}: a stencilbench export states its own grid, levels, device and names", imported.file.string());
      for (const auto& [key, value] : details) result.details[key] = value;
    }
    if (conditions.names.empty()) continue;
    names.apply_to(imported.run);
    Run with_sums = imported.run;
    for (std::string& note : add_sums(with_sums)) imported.notes.push_back(std::move(note));
  }
  names.require_all_used();
}

void keep_statements(const Run& earlier, Run& run) {
  const bool mapped_anew = std::ranges::any_of(run.cases, is_mapped);
  std::map<std::string_view, const CaseResult*> by_name;
  for (const CaseResult& result : earlier.cases) by_name[result.name] = &result;
  for (CaseResult& result : run.cases) {
    if (!by_name.contains(result.name)) continue;
    Details details = by_name.at(result.name)->details;
    if (mapped_anew) forget_mapping(details);
    result.details.merge(details);
  }
}

std::string statements_in(const Run& run) {
  std::set<std::string> options;
  for (const CaseResult& result : run.cases) {
    for (const DetailKey& key : {fact::grid, fact::levels, fact::device, fact::directives}) {
      if (result.details.contains(key)) options.insert(fmt::format("--{} '{}'", key.name, result.details.at(key)));
    }
    if (result.details.contains(fact::weighed)) options.insert("--weigh-by-calls");
    const std::string stencil = case_detail(result, fact::stands_for) + case_detail(result, fact::summed_into);
    if (!stencil.empty()) options.insert(fmt::format("--map '{}={}'", result.name, stencil));
  }
  return join({options.begin(), options.end()}, " ");
}

}  // namespace stencilbench::inline results
