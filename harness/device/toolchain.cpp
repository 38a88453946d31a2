#include "device/toolchain.hpp"

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline device {
namespace {

class CommandToolchain : public Toolchain {
 public:
  CommandToolchain(CompilerCommand command, const std::string& name)
      : Toolchain({name, join(command.words, " ") + command.version + command.companion + host_cpu().identity, ".so"}),
        command_(std::move(command)) {}

  Built build(const Bundle& bundle) const override {
    const ScratchFolder folder;
    std::vector<std::string> mode = {"-shared"};
    if (!command_.companion.empty()) {
      mode.emplace_back("stencilbench_companion.cpp");
      write_file(folder / mode.back(), command_.companion);
    }
    const std::string complaint = invoke(bundle, folder, mode, "built.so");
    if (!complaint.empty()) return {"", complaint};
    return {read_file(folder / "built.so", largest_compiler_output), ""};
  }

  std::string listing(const Bundle& bundle) const override {
    const ScratchFolder folder;
    const std::string complaint = invoke(bundle, folder, {"-S"}, "built.s");
    if (!complaint.empty()) fail("{} does not compile: {}", bundle.source, complaint);
    return without_directives(read_file(folder / "built.s", largest_compiler_output));
  }

 private:
  std::string invoke(const Bundle& bundle, const ScratchFolder& folder, const std::vector<std::string>& mode,
                     const std::string& output) const {
    for (const auto& [name, text] : bundle.files) write_file(folder / name, text);
    std::vector<std::string> words = command_.words;
    words.insert(words.end(), bundle.flags.begin(), bundle.flags.end());
    words.insert(words.end(), mode.begin(), mode.end());
    words.insert(words.end(), {"-fPIC", bundle.source, "-o", output});
    return run_compiler(words, words[0], folder, output);
  }

  CompilerCommand command_;
};

}  // namespace

std::vector<std::string> command_words(const std::string& value) {
  if (find_program(value)) return {value};
  std::vector<std::string> words = split(value, ' ');
  std::erase(words, "");
  if (!words.empty() && !find_program(words[0])) words.clear();
  return words;
}

CompilerCommand identify_compiler(std::vector<std::string> words) {
  std::vector<std::string> query = words;
  query.emplace_back("--version");
  const ProcessResult answer = run_process(query, {.timeout_seconds = 60});
  if (!answer.succeeded()) fail("no working C++ compiler: `{}` {}", shell_command(query), answer.how_it_ended());
  words[0] = find_program(words[0])->string();
  // nvc++ starts with an empty line, and a wrapper may put warnings before that.
  const std::vector<std::string> lines = split(trim(answer.output), '\n');
  for (const std::string& line : lines) {
    CompilerCommand compiler{words, printable(line), ""};
    if (compiler.is_nvhpc() || line.starts_with("nvfortran ")) return compiler;
  }
  return {std::move(words), printable(lines[0]), ""};
}

std::unique_ptr<Toolchain> command_toolchain(const CompilerCommand& command, const std::string& name) {
  return std::make_unique<CommandToolchain>(command, name);
}

std::string run_compiler(const std::vector<std::string>& command, const std::string& name, const ScratchFolder& folder,
                         const std::string& output) {
  // A compiler that is killed leaves its own temporary files, so they go where they will be removed.
  const ProcessResult result = run_process(command, {.folder = folder.path(),
                                                     .variables = {"TMPDIR=" + folder.path().string()},
                                                     .timeout_seconds = compile_timeout_seconds});
  if (result.succeeded() && std::filesystem::exists(folder / output)) return "";
  return fmt::format("{} {}\n{}", name, result.how_it_ended(), trim(result.output.substr(0, 4000)));
}

std::string without_directives(std::string_view assembly) {
  std::string listing;
  for (const std::string& line : split(assembly, '\n')) {
    const std::string_view text = trim(line);
    const bool is_directive = text.starts_with('.') && !text.ends_with(':') && !text.starts_with(".LBB");
    if (!text.empty() && !is_directive) listing += line + "\n";
  }
  return listing;
}

}  // namespace stencilbench::inline device
