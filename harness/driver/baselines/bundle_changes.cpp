#include "driver/baselines/bundle_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bundle/schedule.hpp"
#include "compare/text_diff.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Items = std::vector<std::string>;

Items kernels_in(const Bundle& bundle) {
  Items items;
  for (const Launch& launch : bundle.plan) items.push_back(launch.kernel);
  return items;
}

Items temporaries_in(const Bundle& bundle) {
  Items items;
  for (const Argument& argument : bundle.arguments) {
    if (argument.role == Role::temporary)
      items.push_back(fmt::format("{} ({})", argument.name, to_string(argument.shape)));
  }
  return items;
}

Items fields_in(const Bundle& bundle) {
  Items items;
  for (const Argument& argument : bundle.arguments) {
    if (argument.is_field() || argument.role == Role::table) items.push_back(argument.name);
  }
  std::sort(items.begin(), items.end());
  return items;
}

Items preconditions_in(const Bundle& bundle) {
  Items items = {bundle.preconditions.vector_unit};
  for (const auto& [name, value] : bundle.preconditions.fixed) items.push_back(fmt::format("{} = {}", name, value));
  for (const SkipFreeSlot& slot : bundle.preconditions.skip_free)
    items.push_back(fmt::format("no skip value in {} slot {}", info(slot.table).name, slot.slot));
  return items;
}

Items decisions_in(const Bundle& bundle) {
  Items items;
  for (const Decision& decision : bundle.decisions) items.push_back(decision.pass + ": " + decision.text);
  return items;
}

Items only_in(Items items, const Items& other) {
  std::erase_if(items,
                [&](const std::string& item) { return std::find(other.begin(), other.end(), item) != other.end(); });
  return items;
}

Items passes_in(const Bundle& bundle) {
  Items items;
  for (const Decision& decision : bundle.decisions) {
    if (std::find(items.begin(), items.end(), decision.pass) == items.end()) items.push_back(decision.pass);
  }
  return items;
}

std::string first_few(Items items) {
  constexpr std::size_t most_named = 6;
  const std::size_t count = items.size();
  items.resize(std::min(count, most_named));
  return join(items, ", ") + (count > most_named ? fmt::format(" and {} more", count - most_named) : "");
}

void compare_lists(Items& lines, const char* what, const Items& before, const Items& after) {
  if (before == after) return;
  const Items removed = only_in(before, after);
  const Items added = only_in(after, before);
  lines.push_back(fmt::format("{}: {} -> {}{}{}", what, before.size(), after.size(),
                              removed.empty() ? "" : "; removed " + first_few(removed),
                              added.empty() ? "" : "; added " + first_few(added)));
}

/// Digits within a name, as in "z_nabla2", stay.
std::string without_figures(const std::string& decision) {
  Items words = split(decision, ' ');
  std::erase_if(words, [](const std::string& word) { return word.find_first_of("0123456789") == 0; });
  return join(words, " ");
}

/// A decision of the form "QUESTION? ANSWER: REASON". Any other has no question.
struct Answer {
  explicit Answer(const std::string& decision) {
    const std::size_t mark = decision.find("? ");
    if (mark == std::string::npos) return;
    question = without_figures(decision.substr(0, mark));
    word = decision.substr(mark + 2, decision.find_first_of(":,", mark) - mark - 2);
  }

  std::string question;
  std::string word;
};

/// Lists the questions that now have another answer, and takes them out of both lists.
void list_reversals(Items& lines, Items& before, Items& after) {
  std::erase_if(after, [&](const std::string& decision) {
    const Answer now(decision);
    const auto old = std::find_if(before.begin(), before.end(),
                                  [&](const std::string& other) { return Answer(other).question == now.question; });
    if (now.question.empty() || old == before.end() || Answer(*old).word == now.word) return false;
    const std::size_t answer = decision.find("? ") + 2;
    lines.push_back(
        fmt::format("{}was {}, now {}", decision.substr(0, answer), Answer(*old).word, decision.substr(answer)));
    before.erase(old);
    return true;
  });
}

/// Any edit moves the estimates in every decision. Those must not crowd out a decision that is new or gone.
void list_decisions(Items& lines, const char* when, const Items& own, const Items& other) {
  constexpr std::size_t most_listed = 6;
  std::set<std::string> other_wordings;
  for (const std::string& decision : other) other_wordings.insert(without_figures(decision));
  Items listed;
  Items reckoned_anew;
  std::set<std::string> passes;
  for (const std::string& decision : own) {
    if (!other_wordings.contains(without_figures(decision))) {
      listed.push_back(decision);
    } else if (passes.insert(decision.substr(0, decision.find(':'))).second) {
      reckoned_anew.push_back(decision);
    }
  }
  listed.insert(listed.end(), reckoned_anew.begin(), reckoned_anew.end());
  listed.resize(std::min(listed.size(), most_listed));
  for (const std::string& decision : listed) lines.push_back(fmt::format("decision {}, {}", when, decision));
  if (own.size() > listed.size())
    lines.push_back(fmt::format("and {} {}", counted(std::ssize(own) - std::ssize(listed), "more decision"), when));
}

}  // namespace

std::vector<std::string> bundle_changes(const Bundle& before, const Bundle& after, bool stencil_changed) {
  Items lines;
  Items old_decisions = only_in(decisions_in(before), decisions_in(after));
  Items new_decisions = only_in(decisions_in(after), decisions_in(before));
  list_reversals(lines, old_decisions, new_decisions);
  for (const std::string& pass : only_in(passes_in(before), passes_in(after)))
    lines.push_back(fmt::format("the pass {} no longer acts", pass));
  for (const std::string& pass : only_in(passes_in(after), passes_in(before)))
    lines.push_back(fmt::format("the pass {} now acts", pass));
  compare_lists(lines, "kernels", kernels_in(before), kernels_in(after));
  compare_lists(lines, "temporaries", temporaries_in(before), temporaries_in(after));
  compare_lists(lines, "fields and tables", fields_in(before), fields_in(after));
  compare_lists(lines, "flags", before.flags, after.flags);
  compare_lists(lines, "preconditions", preconditions_in(before), preconditions_in(after));
  for (const std::string& change : schedule_changes(before, after)) lines.push_back("schedule of " + change);
  if (stencil_changed) return lines;
  list_decisions(lines, "before", old_decisions, new_decisions);
  list_decisions(lines, "now", new_decisions, old_decisions);
  for (const auto& [name, text] : after.files) {
    if (!before.files.contains(name) || before.files.at(name) != text)
      lines.push_back((name.ends_with(".base64") ? "the built library" : name) + " changed");
  }
  return lines;
}

std::string source_changes(const Bundle& before, const Bundle& after) {
  std::string diff = unified_diff(before.files.at(before.source), after.files.at(after.source));
  for (const auto& [name, text] : after.files) {
    if (name == after.source || !before.files.contains(name) || before.files.at(name) == text) continue;
    diff += fmt::format("--- {0}\n+++ {0}\n{1}", name, unified_diff(before.files.at(name), text));
  }
  return diff;
}

}  // namespace stencilbench::inline driver
