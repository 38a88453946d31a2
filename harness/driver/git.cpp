#include "driver/git.hpp"

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {

ProcessResult run_git(const std::filesystem::path& folder, std::vector<std::string> arguments,
                      const std::vector<std::string>& variables) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c", "log.showSignature=false"});
  std::vector<std::string> hidden = git_tree_variables;
  hidden.insert(hidden.end(), {"LANG", "LC_"});
  return run_process(arguments, {.folder = folder, .hidden_variables = hidden, .variables = variables});
}

std::string git_output(const std::filesystem::path& folder, const std::vector<std::string>& arguments,
                       const std::vector<std::string>& variables) {
  const ProcessResult result = run_git(folder, arguments, variables);
  if (!result.succeeded())
    fail("{}: `git {}` {}: {}", folder.string(), shell_command(arguments), result.how_it_ended(), trim(result.output));
  return std::string(trim(result.output));
}

std::optional<std::filesystem::path> find_repository(const std::filesystem::path& folder) {
  if (!find_program("git")) return std::nullopt;
  const ProcessResult result = run_git(folder, {"rev-parse", "--show-toplevel"});
  if (!result.succeeded()) return std::nullopt;
  return trim(result.output);
}

std::string commit_named(const std::filesystem::path& repository, const std::string& name) {
  const auto resolve = [&](const std::string& text) {
    const ProcessResult result = run_git(repository, {"rev-parse", "--verify", "--quiet", "--end-of-options", text});
    // A warning, such as of an ambiguous name, comes first.
    return result.succeeded() ? split(trim(result.output), '\n').back() : "";
  };
  // In two steps, since a name such as ":/subject" takes no suffix.
  const std::string object = resolve(name);
  std::string commit = object.empty() ? "" : resolve(object + "^{commit}");
  if (!commit.empty()) return commit;
  std::string advice;
  if (!resolve("origin/" + name).empty()) {
    advice = fmt::format(". Did you mean 'origin/{}'?", name);
  } else if (git_output(repository, {"rev-parse", "--is-shallow-repository"}) == "true") {
    advice = ". This clone is shallow, so fetch it first, as with `git fetch --unshallow`";
  }
  fail("{}: there is no commit '{}'{}", repository.string(), name, advice);
}

Revision current_revision(const std::filesystem::path& repository) {
  const ProcessResult head = run_git(repository, {"rev-parse", "--verify", "--quiet", "HEAD"});
  if (!head.succeeded()) return {};
  const ProcessResult changes =
      run_git(repository, {"--no-optional-locks", "status", "--porcelain", "--untracked-files=no"});
  return {std::string(trim(head.output)), !trim(changes.output).empty()};
}

}  // namespace stencilbench::inline driver
