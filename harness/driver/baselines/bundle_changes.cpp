#include "driver/baselines/bundle_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "bundle/schedule.hpp"
#include "compare/text_diff.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Items = std::vector<std::string>;
using Decisions = std::vector<Decision>;

constexpr std::size_t most_changes_named = 6;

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
  std::ranges::sort(items);
  return items;
}

Items preconditions_in(const Bundle& bundle) {
  Items items = {bundle.preconditions.vector_unit};
  for (const auto& [name, value] : bundle.preconditions.fixed) items.push_back(fmt::format("{} = {}", name, value));
  if (const auto most = bundle.preconditions.most_levels) items.push_back(fmt::format("nlev <= {}", *most));
  for (const SkipFreeSlot& slot : bundle.preconditions.skip_free)
    items.push_back(fmt::format("no skip value in {} slot {}", info(slot.table).name, slot.slot));
  return items;
}

Items only_in(Items items, const Items& other) {
  std::erase_if(items, [&](const std::string& item) { return contains(other, item); });
  return items;
}

Items passes_in(const Bundle& bundle) {
  Items items;
  for (const Decision& decision : bundle.decisions) {
    if (!contains(items, decision.pass)) items.push_back(decision.pass);
  }
  return items;
}

void compare_lists(Items& lines, const char* what, const Items& before, const Items& after) {
  if (before == after) return;
  const Items removed = only_in(before, after);
  const Items added = only_in(after, before);
  lines.push_back(fmt::format("{}: {} -> {}{}{}", what, before.size(), after.size(),
                              removed.empty() ? "" : "; removed " + first_few(removed, most_changes_named),
                              added.empty() ? "" : "; added " + first_few(added, most_changes_named)));
}

/// By their words, since a stored decision may have nothing else.
Decisions decisions_only_in(const Bundle& own, const Bundle& other) {
  Decisions decisions = own.decisions;
  std::erase_if(decisions, [&](const Decision& one) {
    return std::ranges::any_of(other.decisions,
                               [&](const Decision& same) { return same.pass == one.pass && same.text == one.text; });
  });
  return decisions;
}

auto topic_of(const Decision& decision) { return std::tie(decision.pass, decision.proposal); }

/// Lists the proposals that now have another answer, and takes them out of both lists.
void list_reversals(Items& lines, Decisions& before, Decisions& after) {
  std::erase_if(after, [&](const Decision& now) {
    const auto old = std::ranges::find(before, topic_of(now), topic_of);
    if (old == before.end() || old->accepted == now.accepted) return false;
    lines.push_back(fmt::format("decision reversed, {}: {}", now.pass, now.text));
    before.erase(old);
    return true;
  });
}

/// Any edit moves the estimates in every decision. Those must not crowd out a decision that is new or gone.
void list_decisions(Items& lines, const char* when, const Decisions& own, const Decisions& other) {
  Items listed;
  Items reckoned_anew;
  std::set<std::string> passes;
  for (const Decision& decision : own) {
    const std::string line = fmt::format("decision {}, {}: {}", when, decision.pass, decision.text);
    if (std::ranges::count(own, topic_of(decision), topic_of) !=
        std::ranges::count(other, topic_of(decision), topic_of)) {
      listed.push_back(line);
    } else if (passes.insert(decision.pass).second) {
      reckoned_anew.push_back(line);
    }
  }
  listed.insert(listed.end(), reckoned_anew.begin(), reckoned_anew.end());
  listed.resize(std::min(listed.size(), most_changes_named));
  lines.insert(lines.end(), listed.begin(), listed.end());
  if (own.size() > listed.size())
    lines.push_back(fmt::format("and {} {}", counted(std::ssize(own) - std::ssize(listed), "more decision"), when));
}

}  // namespace

std::vector<std::string> bundle_changes(const Bundle& before, const Bundle& after, bool stencil_changed) {
  Items lines;
  Decisions old_decisions = decisions_only_in(before, after);
  Decisions new_decisions = decisions_only_in(after, before);
  list_reversals(lines, old_decisions, new_decisions);
  for (const std::string& pass : only_in(passes_in(before), passes_in(after)))
    lines.push_back(fmt::format("the pass {} no longer acts", pass));
  for (const std::string& pass : only_in(passes_in(after), passes_in(before)))
    lines.push_back(fmt::format("the pass {} now acts", pass));
  compare_lists(lines, "kernels", mapped(before.plan, &Launch::kernel), mapped(after.plan, &Launch::kernel));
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
