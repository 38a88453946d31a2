#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <set>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

std::string option_in(const std::string& usage) { return usage.substr(0, usage.find(' ')); }
std::string value_name_in(const std::string& usage) { return usage.substr(usage.find(' ') + 1); }

const CLI::App& innermost(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : innermost(*app.get_subcommands().front());
}

std::string path_of(const CLI::App& app) {
  return (app.get_parent() == nullptr ? "" : path_of(*app.get_parent()) + " ") + app.get_name();
}

std::vector<std::string> subcommands_of(const CLI::App& app) {
  return mapped(app.get_subcommands([](const CLI::App* any) { return !any->get_group().empty(); }),
                [](const CLI::App* child) { return child->get_name(); });
}

std::vector<std::string> options_of(const CLI::App& app) {
  return mapped(app.get_options(), [](const CLI::Option* option) { return option->get_name(); });
}

void refuse_leftovers(const CLI::App& app) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (word.starts_with('-')) {
      const std::string name = word.substr(0, word.find('='));
      fail("`{}` has no option {}.{}", path_of(app), name, suggestion(name, options_of(app)));
    }
    if (!subcommands_of(app).empty()) require_choice("command", word, subcommands_of(app));
    fail("`{0}` takes no further argument, but got '{1}'; see `{0} --help`", path_of(app), word);
  }
  for (const CLI::App* chosen : app.get_subcommands()) refuse_leftovers(*chosen);
}

template <class Value>
void add_positional(CLI::App& app, const std::string& name, Value& value, const std::string& help) {
  const bool is_optional = name.starts_with('[');
  app.add_option(is_optional ? name.substr(1, name.size() - 2) : name, value, help)
      ->type_name("")
      ->required(!is_optional);
}

/// The help or the version has been printed.
struct Answered : std::exception {};

/// Later versions of CLI11 wrap and indent the help by themselves, which would break up the examples.
template <class Formatter>
void keep_help_as_written(Formatter& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) formatter.enable_footer_formatting(false);
  if constexpr (requires { formatter.right_column_width(1000); }) formatter.right_column_width(1000);
  // An indent of two columns, once it is rounded down.
  [[maybe_unused]] const float indent = 2.5F / formatter.get_column_width();
  if constexpr (requires { formatter.long_option_alignment_ratio(indent); })
    formatter.long_option_alignment_ratio(indent);
}

}  // namespace

Command::Command(const std::vector<std::string>& arguments)
    : arguments_(std::make_shared<std::vector<std::string>>(arguments)),
      top_(std::make_shared<CLI::App>("Builds, validates, times and compares the stencils of the ICON weather model.",
                                      "stencilbench")),
      app_(top_.get()) {
  top_->allow_extras()->require_subcommand(0, 1);
  keep_help_as_written(*top_->get_formatter());
}

int Command::dispatch(const std::vector<std::string>& arguments, const std::string& version,
                      const std::vector<Entry>& entries, const std::vector<std::string>& examples) {
  Command top(arguments);
  std::vector<std::string>& words = *top.arguments_;
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  top.app_->set_version_flag("--version", "stencilbench " + version);
  top.examples(examples);
  const auto name = std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  try {
    std::vector<Command> commands =
        mapped(entries, [&](const Entry& entry) { return top.subcommand(entry.name, entry.summary); });
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (name != words.end() && *name == entries[i].name) return entries[i].run(commands[i]);
    }
    top.parse();
  } catch (const Answered&) {
    return exit_fine;
  }
  unreachable("words that name no command were accepted");
}

void Command::parse() const {
  try {
    top_->parse(std::vector<std::string>(arguments_->rbegin(), arguments_->rend()));
  } catch (const CLI::Success& request) {
    top_->exit(request);
    throw Answered();
  } catch (const CLI::ParseError& error) {
    refuse_leftovers(*top_);
    fail("{}; see `{} --help`", error.what(), path_of(innermost(*top_)));
  }
  refuse_leftovers(*top_);
  if (const CLI::App& chosen = innermost(*top_); !subcommands_of(chosen).empty())
    fail("`{0}` needs a command: {1}. See `{0} --help`", path_of(chosen), join(subcommands_of(chosen), ", "));
}

bool Command::was_chosen() const { return app_->parsed(); }

std::vector<std::string> Command::take_words_after_dashes() {
  const auto dashes = std::ranges::find(*arguments_, "--");
  std::vector<std::string> words(dashes == arguments_->end() ? dashes : dashes + 1, arguments_->end());
  arguments_->erase(dashes, arguments_->end());
  return words;
}

Command Command::subcommand(const std::string& name, const std::string& summary) {
  Command child = *this;
  child.app_ = app_->add_subcommand(name, summary)->group(summary.empty() ? "" : "Commands")->footer("");
  return child;
}

void Command::examples(const std::vector<std::string>& lines) {
  app_->footer("Examples:\n  stencilbench " + join(lines, "\n  stencilbench "));
}

std::vector<std::string> Command::option_names() const { return options_of(*app_); }

void Command::positional(const std::string& name, std::string& value, const std::string& help) {
  add_positional(*app_, name, value, help);
}

void Command::positionals(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  add_positional(*app_, name, values, help);
}

void Command::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help)->group(heading_);
}

void Command::option(const std::string& usage, const std::function<void(const std::string&)>& take,
                     const std::string& help) {
  const auto take_each = [take, usage](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (value.empty() || value.starts_with("--")) fail("{} needs a value, as in {}", option_in(usage), usage);
      take(value);
    }
    return true;
  };
  app_->add_option(option_in(usage), take_each, help)
      ->type_name(value_name_in(usage))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->group(heading_);
}

void Command::text(const std::string& usage, std::string& value, const std::string& help) {
  option(
      usage, [&value](const std::string& given) { value = given; }, help);
}

void Command::path(const std::string& usage, std::filesystem::path& value, const std::string& help) {
  option(
      usage, [&value](const std::string& given) { value = given; }, help);
}

void Command::texts(const std::string& usage, std::vector<std::string>& values, const std::string& help) {
  option(
      usage, [&values](const std::string& given) { values.push_back(given); }, help);
}

void Command::choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                     const std::string& help) {
  value = choices.front();
  const auto take = [&value, name, choices](const std::string& given) {
    require_choice(name.substr(2), given, choices);
    value = given;
  };
  option(name + " " + join(choices, "|"), take, help);
}

void Command::list(const std::string& usage, std::vector<std::string>& values, const std::string& help) {
  const auto take = [&values, usage](const std::string& given) {
    std::error_code ignored;
    // A file's name may hold a comma.
    if (std::filesystem::exists(given, ignored)) return values.push_back(given);
    for (const std::string& piece : split(given, ',')) {
      if (trim(piece).empty()) fail("{} has an empty value in '{}'", option_in(usage), given);
      values.emplace_back(trim(piece));
    }
  };
  option(usage, take, help);
}

void Command::words(const std::string& usage, std::vector<std::string>& values, const std::string& help) {
  app_->add_option(option_in(usage), values, help)->type_name(value_name_in(usage))->group(heading_);
}

void Command::integer(const std::string& usage, int& value, int least, int most, const std::string& help) {
  const auto take = [&value, usage, least, most](const std::string& given) {
    const auto number = parse_integer(given);
    if (!number || *number < least || *number > most)
      fail("{} takes a whole number from {} to {}, but got '{}'", option_in(usage), least, most, given);
    value = static_cast<int>(*number);
  };
  option(usage, take, help);
}

void Command::seconds(const std::string& name, double& value, const std::string& help) {
  const auto take = [&value, name](const std::string& given) {
    constexpr double most = 1e6;
    const auto number = parse_real(given);
    if (!number || !(*number > 0 && *number <= most))
      fail("{} takes seconds, above 0 and at most {}, but got '{}'", name, most, given);
    value = *number;
  };
  option(name + " SECONDS", take, help);
}

void Command::share(const std::string& name, std::optional<double>& value, const std::string& help) {
  const auto take = [&value, name](const std::string& given) {
    const bool percent = given.ends_with('%');
    const auto number = parse_real(given.substr(0, given.size() - (percent ? 1 : 0)));
    // A bare 5 more likely means 5% than 500%, and guessing wrong would hide every regression.
    if (!number || !std::isfinite(*number) || *number < 0 || (!percent && *number >= 1))
      fail("{} takes a share such as 5% or 0.05, but got '{}'", name, given);
    value = percent ? *number / 100 : *number;
  };
  option(name + " SHARE", take, help);
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    fail("cannot write to standard output: {}", std::strerror(errno));
}

int report_errors(const std::vector<std::string>& errors) {
  std::set<std::string> shown;
  for (const std::string& error : errors) {
    if (shown.insert(error).second) std::fprintf(stderr, "error: %s\n", printable(error, true).c_str());
  }
  return errors.empty() ? exit_fine : exit_bad_input;
}

}  // namespace stencilbench::inline cli
