#include "device/compiler.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"
#include "target/cpu.hpp"

namespace stencilbench {
namespace {

namespace fs = std::filesystem;

constexpr double compile_patience_seconds = 600;
constexpr std::size_t largest_output = 256'000'000;

std::vector<std::string> find_compiler() {
  for (const char* variable : {"STENCILBENCH_CXX", "CXX"}) {
    const std::string value = environment_variable(variable);
    if (trim(value).empty()) continue;
    if (find_program(value)) return {value};
    // Such as "ccache g++".
    std::vector<std::string> words = split(value, ' ');
    std::erase(words, "");
    if (find_program(words[0])) return words;
    fail("no C++ compiler: {} is '{}', which is not a program that can be run", variable, value);
  }
  for (const char* name : {"g++", "c++", "clang++"}) {
    if (find_program(name)) return {name};
  }
  fail(
      "no C++ compiler: kernels are compiled at run time, so put g++ or clang++ on PATH, or name one in "
      "STENCILBENCH_CXX");
}

/// The checksum is written last, so an object that a kill or a full disk cut short is built again.
bool is_intact(const fs::path& object, const fs::path& checksum) {
  try {
    return read_file(checksum, 100) == digest_of_file(object).hex();
  } catch (const UserError&) {
    return false;
  }
}

}  // namespace

Compiler::Compiler() : command_(find_compiler()) {
  std::vector<std::string> query = command_;
  query.emplace_back("--version");
  const ProcessResult answer = run_process(query, {.patience_seconds = 60});
  if (!answer.succeeded()) fail("no working C++ compiler: `{}` {}", join(query, " "), answer.how_it_ended());
  version_ = printable(split(answer.output, '\n')[0]);
  command_[0] = find_program(command_[0])->string();
  choose_cache();
}

void Compiler::choose_cache() {
  const std::string chosen = environment_variable("STENCILBENCH_CACHE");
  if (!chosen.empty()) {
    cache_ = fs::absolute(chosen);
    make_folder(cache_);
    return;
  }
  const fs::path user_cache = environment_variable("XDG_CACHE_HOME");
  cache_ = (user_cache.empty() ? fs::path(environment_variable("HOME")) / ".cache" : user_cache) / "stencilbench";
  std::error_code ignored;
  if (cache_.is_absolute()) fs::create_directories(cache_, ignored);
  if (cache_.is_absolute() && access(cache_.c_str(), W_OK) == 0) return;
  fallback_cache_ = std::make_shared<ScratchFolder>();
  cache_ = fallback_cache_->path();
}

std::string Compiler::invoke(const Bundle& bundle, const ScratchFolder& folder, const std::string& mode,
                             const std::string& output) const {
  for (const auto& [name, text] : bundle.files) write_file(folder / name, text);
  std::vector<std::string> command = command_;
  command.insert(command.end(), bundle.flags.begin(), bundle.flags.end());
  command.insert(command.end(), {"-fPIC", mode, bundle.source, "-o", output});
  const ProcessResult result =
      run_process(command, {.folder = folder.path(), .patience_seconds = compile_patience_seconds});
  if (result.succeeded() && fs::exists(folder / output)) return "";
  return fmt::format("{} {}\n{}", command_[0], result.how_it_ended(), trim(result.output.substr(0, 4000)));
}

Compiled Compiler::compile(const Bundle& bundle) const {
  const std::string key =
      Hasher().add(code_digest(bundle)).add(join(command_, " ")).add(version_).add(host_cpu().identity).digest().hex();
  const fs::path object = cache_ / (key + ".so");
  const fs::path checksum = cache_ / (key + ".sum");
  if (is_intact(object, checksum)) return {object};

  const Stopwatch clock;
  const ScratchFolder folder;
  const std::string complaint = invoke(bundle, folder, "-shared", "built.so");
  if (!complaint.empty()) return {{}, complaint};
  write_file(object, read_file(folder / "built.so", largest_output));
  write_file(checksum, digest_of_file(folder / "built.so").hex());
  return {object, "", clock.seconds()};
}

std::vector<Compiled> Compiler::compile_all(const std::vector<const Bundle*>& bundles,
                                            const std::function<void(std::size_t, std::size_t)>& on_done) const {
  std::map<std::string, std::size_t> position_of_code;
  std::vector<const Bundle*> distinct;
  std::vector<std::size_t> positions;
  for (const Bundle* bundle : bundles) {
    const auto [entry, added] = position_of_code.emplace(code_digest(*bundle), distinct.size());
    if (added) distinct.push_back(bundle);
    positions.push_back(entry->second);
  }

  std::vector<Compiled> built(distinct.size());
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  std::size_t finished = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < distinct.size(); i = next++) {
      built[i] = compile(*distinct[i]);
      const std::scoped_lock lock(reporting);
      ++finished;
      if (built[i].seconds > 0) on_done(finished, distinct.size());
    }
  };
  std::vector<std::future<void>> threads(std::min(host_cpu().processors.size(), distinct.size()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();

  std::vector<Compiled> results(bundles.size());
  std::transform(positions.begin(), positions.end(), results.begin(),
                 [&](std::size_t position) { return built[position]; });
  return results;
}

Executable Compiler::build(Bundle bundle, const std::string& what) const {
  const Compiled compiled = compile(bundle);
  if (compiled.object.empty()) fail("{} does not compile: {}", what, compiled.log);
  return {std::move(bundle), compiled.object};
}

std::string Compiler::assembly(const Bundle& bundle) const {
  const ScratchFolder folder;
  const std::string complaint = invoke(bundle, folder, "-S", "built.s");
  if (!complaint.empty()) fail("{} does not compile: {}", bundle.source, complaint);
  std::string listing;
  for (const std::string& line : split(read_file(folder / "built.s", largest_output), '\n')) {
    const std::string_view text = trim(line);
    const bool is_directive = text.starts_with('.') && !text.ends_with(':');
    if (!text.empty() && !is_directive) listing += line + "\n";
  }
  return listing;
}

}  // namespace stencilbench
