#pragma once

#include <cstdint>
#include <filesystem>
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
  struct Entry {
    const char* name;
    const char* summary;
    /// Declares its options, calls parse(), does the work, and returns the exit status.
    int (*run)(Command&);
  };

  /// Runs the entry that the arguments name.
  static int dispatch(const std::vector<std::string>& arguments, const std::string& version,
                      const std::vector<Entry>& entries, const std::vector<std::string>& examples);
  /// For words that name no command, such as the options in a suite.
  explicit Command(const std::vector<std::string>& arguments);

  /// Gives the options their values. Throws a UserError for bad usage, and does not return after --help.
  void parse() const;
  /// Of a subcommand, after that.
  bool was_chosen() const;
  /// All words of the command line but the program.
  const std::vector<std::string>& arguments() const { return *arguments_; }
  /// Returns the words after "--", and keeps them from parse().
  std::vector<std::string> take_words_after_dashes();

  /// A command without a summary is left out of the help.
  Command subcommand(const std::string& name, const std::string& summary);
  void examples(const std::vector<std::string>& lines);
  /// The options declared from here on are listed under this heading.
  void heading(const std::string& title) { heading_ = title; }
  /// Those declared so far, such as "--db".
  std::vector<std::string> option_names() const;

  /// `name` is in brackets if it may be left out.
  void positional(const std::string& name, std::string& value, const std::string& help);
  void positionals(const std::string& name, std::vector<std::string>& values, const std::string& help);

  // `usage` is the option and a name for its value, such as "--db FILE".

  void flag(const std::string& name, bool& value, const std::string& help);
  /// Takes one value, and may be repeated: `take` gets each.
  void option(const std::string& usage, const std::function<void(const std::string&)>& take, const std::string& help);
  void text(const std::string& usage, std::string& value, const std::string& help);
  void path(const std::string& usage, std::filesystem::path& value, const std::string& help);
  /// May be repeated.
  void texts(const std::string& usage, std::vector<std::string>& values, const std::string& help);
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
  std::shared_ptr<std::vector<std::string>> arguments_;
  std::shared_ptr<CLI::App> top_;
  CLI::App* app_;
  std::string heading_ = "Options";
};

/// Writes to standard output, or throws a UserError, as on a full disk.
void print(const std::string& text);

/// For a command that has done what it could: shows each distinct error, and returns the exit status.
int report_errors(const std::vector<std::string>& errors);

}  // namespace stencilbench::inline cli
