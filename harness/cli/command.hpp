#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace stencilbench::inline cli {

enum ExitStatus : std::uint8_t { exit_fine = 0, exit_regression = 1, exit_bad_input = 2, exit_case_failed = 3 };

/// One level of the command line. It keeps CLI11's header, which is slow to compile, out of the subcommands.
class Command {
 public:
  using Action = std::function<int()>;
  enum class Need : std::uint8_t { optional, required };

  /// Declares the commands through `declare`, parses the arguments, and returns the chosen action's exit status.
  /// Throws a UserError for bad usage.
  static int dispatch(const std::vector<std::string>& arguments, const std::string& version,
                      const std::function<void(Command&)>& declare);

  /// A command without a summary is left out of the help.
  Command subcommand(const std::string& name, const std::string& summary);
  void examples(const std::vector<std::string>& lines);
  void action(Action action);
  /// The options declared from here on are listed under this heading.
  void heading(const std::string& title) { heading_ = title; }
  /// Those declared so far, such as "--db".
  std::vector<std::string> option_names() const;

  /// Somewhere for the options' values that lasts until the action has run.
  template <class Values>
  Values& make() {
    const auto values = std::make_shared<Values>();
    shared_->values.push_back(values);
    return *values;
  }

  void positional(const std::string& name, std::string& value, Need need, const std::string& help);
  void positionals(const std::string& name, std::vector<std::string>& values, Need need, const std::string& help);

  // `usage` is the option and a name for its value, such as "--db FILE".

  void flag(const std::string& name, bool& value, const std::string& help);
  /// Takes one value, and may be repeated: `take` gets each.
  void option(const std::string& usage, const std::function<void(const std::string&)>& take, const std::string& help);
  void text(const std::string& usage, std::string& value, const std::string& help);
  /// The first choice is the default.
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  /// Comma-separated values.
  void list(const std::string& usage, std::vector<std::string>& values, const std::string& help);
  /// Takes every word up to the next option.
  void words(const std::string& usage, std::vector<std::string>& values, const std::string& help);
  void integer(const std::string& usage, int& value, int least, int most, const std::string& help);
  void seconds(const std::string& name, double& value, const std::string& help);
  /// Such as 5% or 0.05.
  void share(const std::string& name, std::optional<double>& value, const std::string& help);

 private:
  struct Shared {
    std::vector<std::shared_ptr<void>> values;
    std::vector<std::pair<const CLI::App*, Action>> actions;
  };

  Command(CLI::App& app, Shared& shared) : app_(&app), shared_(&shared) {}

  CLI::App* app_;
  Shared* shared_;
  std::string heading_ = "Options";
};

/// Writes to standard output, or throws a UserError, as on a full disk.
void print(const std::string& text);

/// For a command that has done what it could: shows each distinct error, and returns the exit status.
int report_errors(const std::vector<std::string>& errors);

}  // namespace stencilbench::inline cli
