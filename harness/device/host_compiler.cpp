#include "device/host_compiler.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace stencilbench::inline device {
namespace {

constexpr std::array compiler_variables = {"STENCILBENCH_CXX", "CXX"};

/// Then it need not even run, as on a node that lacks the module.
bool names_nvhpc(const std::string& command) {
  const std::vector<std::string> words = split(command, ' ');
  return std::any_of(words.begin(), words.end(),
                     [](const std::string& word) { return std::filesystem::path(word).filename() == "nvc++"; });
}

void note_passing_over(const std::string& setting, const CompilerCommand& chosen) {
  static std::mutex noting;
  static Progress notes;
  const std::scoped_lock lock(noting);
  notes.note(fmt::format("{}: nvc++ serves only for OpenACC, so {} compiles for the CPU", setting, chosen.words[0]));
}

}  // namespace

CompilerCommand find_host_compiler() {
  std::string passed_over;
  const auto chosen = [&](CompilerCommand compiler) {
    if (!passed_over.empty()) note_passing_over(passed_over, compiler);
    return compiler;
  };
  for (const char* variable : compiler_variables) {
    const std::string value = environment_variable(variable);
    if (trim(value).empty()) continue;
    if (!names_nvhpc(value)) {
      const std::vector<std::string> words = command_words(value);
      if (words.empty()) fail("no C++ compiler: {} is '{}', which is not a program that can be run", variable, value);
      if (const CompilerCommand compiler = identify_compiler(words); !compiler.is_nvhpc()) return chosen(compiler);
    }
    passed_over = fmt::format("{} is '{}'", variable, value);
  }
  for (const char* name : {"g++", "c++", "clang++"}) {
    if (!find_program(name)) continue;
    if (const CompilerCommand compiler = identify_compiler({name}); !compiler.is_nvhpc()) return chosen(compiler);
  }
  fail(
      "no C++ compiler: kernels are compiled at run time, so put g++ or clang++ on PATH, or name one in "
      "STENCILBENCH_CXX{}",
      passed_over.empty() ? "" : fmt::format(" ({}, but nvc++ serves only for OpenACC)", passed_over));
}

std::vector<std::string> nvhpc_in_environment() {
  for (const char* variable : compiler_variables) {
    std::vector<std::string> words = command_words(environment_variable(variable));
    try {
      if (!words.empty() && identify_compiler(words).is_nvhpc()) return words;
    } catch (const UserError&) {
      // A command that does not answer is no OpenACC compiler.
    }
  }
  return {};
}

}  // namespace stencilbench::inline device
