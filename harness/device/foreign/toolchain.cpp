#include "device/foreign/toolchain.hpp"

#include <algorithm>

#include "bundle/foreign_code.hpp"
#include "device/vendor/openacc_compiler.hpp"
#include "device/vendor/openacc_runtime.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline device {
namespace {

bool has_fortran(const ForeignCode& code) {
  return std::any_of(code.sources.begin(), code.sources.end(),
                     [](const std::string& source) { return language_of(source) == SourceLanguage::fortran; });
}

bool offloads_with_openacc(const Bundle& bundle, const ForeignCode& code) {
  return bundle.backend != Backend::cpu && code.directives == Directives::openacc;
}

bool is_from_nvidia(const CompilerCommand& compiler) {
  return compiler.is_nvhpc() || compiler.version.starts_with("nvfortran ");
}

std::optional<CompilerCommand> compiler_in_variable(const char* variable) {
  const std::string value = environment_variable(variable);
  if (trim(value).empty()) return std::nullopt;
  if (command_words(value).empty()) fail("{} is '{}', which is not a program that can be run", variable, value);
  return identify_compiler(command_words(value));
}

CompilerCommand find_fortran_compiler(bool offloads) {
  for (const char* variable : {"STENCILBENCH_FC", "FC"}) {
    if (const auto named = compiler_in_variable(variable)) return *named;
  }
  for (const char* name : {offloads ? "nvfortran" : "gfortran", offloads ? "gfortran" : "nvfortran"}) {
    if (find_program(name)) return identify_compiler({name});
  }
  fail("no Fortran compiler: put gfortran or nvfortran on PATH, or name one in STENCILBENCH_FC");
}

/// On a CPU these are the flags of generated code and of the references.
std::vector<std::string> foreign_options(const CompilerCommand& compiler, const Bundle& bundle,
                                         const ForeignCode& code) {
  const bool is_nvidia = is_from_nvidia(compiler);
  if (offloads_with_openacc(bundle, code)) return offload_options(is_nvidia, gpu_model_named(bundle.arch));
  std::vector<std::string> options = is_nvidia ? std::vector<std::string>{"-O3"} : timed_cpu_flags();
  std::erase_if(options, [](const std::string& flag) { return flag == "-fopenmp" || flag.starts_with("-std="); });
  if (!is_nvidia) options.insert(options.end(), code_alignment_flags.begin(), code_alignment_flags.end());
  if (code.directives == Directives::openmp) options.emplace_back(is_nvidia ? "-mp" : "-fopenmp");
  if (code.directives == Directives::openacc && is_nvidia) options.emplace_back("-acc=multicore");
  if (code.directives == Directives::openacc && !is_nvidia)
    options.insert(options.end(), {"-fopenacc", "-foffload=disable"});
  return options;
}

class StoredLibrary : public Toolchain {
 public:
  StoredLibrary() : Toolchain({"", "a stored library", ".so"}) {}

  Built build(const Bundle& bundle) const override { return {foreign_library_of(bundle), ""}; }
  std::string listing(const Bundle& /*bundle*/) const override { fail("a built library has no listing"); }
};

class ForeignSources : public Toolchain {
 public:
  /// C goes through `cxx` too. The library is linked by `linker`, which also compiles any Fortran.
  ForeignSources(CompilerCommand cxx, CompilerCommand linker)
      : Toolchain({linker.version,
                   join(cxx.words, " ") + cxx.version + cxx.companion + join(linker.words, " ") + linker.version +
                       host_cpu().identity,
                   ".so"}),
        cxx_(std::move(cxx)),
        linker_(std::move(linker)) {}

  Built build(const Bundle& bundle) const override {
    const ScratchFolder folder;
    for (const auto& [name, text] : bundle.files) write_file(folder / name, text);
    std::vector<std::string> sources = foreign_code_of(bundle).sources;
    if (!cxx_.companion.empty())
      write_file(folder / sources.emplace_back("stencilbench_companion.cpp"), cxx_.companion);
    std::vector<std::string> link = linker_.words;
    bool has_cxx = false;
    for (const std::string& source : sources) {
      const std::string object = link.emplace_back(source + ".o");
      const std::vector<std::string> command = compile_command(source, object, bundle.flags);
      const std::string complaint = run_compiler(command, command[0], folder, object);
      if (!complaint.empty()) return {"", complaint};
      has_cxx |= language_of(source) == SourceLanguage::cxx;
    }
    // After the objects, as libraries must be.
    link.insert(link.end(), bundle.flags.begin(), bundle.flags.end());
    if (has_cxx) link.emplace_back("-lstdc++");
    link.insert(link.end(), {"-shared", "-fPIC", "-o", "built.so"});
    const std::string complaint = run_compiler(link, link[0], folder, "built.so");
    if (!complaint.empty()) return {"", complaint};
    return {read_file(folder / "built.so", largest_compiler_output), ""};
  }

  std::string listing(const Bundle& /*bundle*/) const override { fail("foreign code has no listing"); }

 private:
  std::vector<std::string> compile_command(const std::string& source, const std::string& object,
                                           const std::vector<std::string>& flags) const {
    std::vector<std::string> words = (language_of(source) == SourceLanguage::fortran ? linker_ : cxx_).words;
    words.insert(words.end(), flags.begin(), flags.end());
    if (language_of(source) == SourceLanguage::c) words.insert(words.end(), {"-x", "c"});
    words.insert(words.end(), {"-fPIC", "-c", source, "-o", object});
    return words;
  }

  CompilerCommand cxx_;
  CompilerCommand linker_;
};

std::string_view spelling_in_callers(NativeType type) {
  switch (type) {
    case NativeType::float64: return "double";
    case NativeType::float32: return "float";
    case NativeType::int32: return "int32_t";
    case NativeType::int64: return "int64_t";
    case NativeType::boolean: return "bool";
    case NativeType::float16: fail("a scalar cannot be passed as a half");
  }
  unreachable("an unknown native type");
}

std::string caller_of(const char* role, const ForeignRoutine& routine, std::string_view result) {
  std::string body;
  std::vector<std::string> types;
  std::vector<std::string> arguments;
  for (const ForeignParameter& parameter : routine.parameters) {
    const std::size_t i = types.size();
    if (parameter.kind == ForeignParameter::Kind::array || parameter.kind == ForeignParameter::Kind::handle) {
      types.emplace_back("void*");
      arguments.push_back(fmt::format("pointers[{}]", i));
      continue;
    }
    const std::string_view type = spelling_in_callers(parameter.type);
    body += fmt::format("  {0} value{1} = ({0})values[{1}];\n", type, i);
    types.push_back(fmt::format("{}{}", type, parameter.by_reference ? "*" : ""));
    arguments.push_back(fmt::format("{}value{}", parameter.by_reference ? "&" : "", i));
  }
  const std::string call = fmt::format("(({} (*)({}))routine)({})", result, join(types, ", "), join(arguments, ", "));
  body += result == "void" ? "  " + call + ";\n  return 0;\n" : "  return (intptr_t)" + call + ";\n";
  return fmt::format(
      "extern \"C\" intptr_t sb_call_{}(void* routine, void* const* pointers, const double* values) {{\n{}}}\n", role,
      body);
}

}  // namespace

Bundle library_bundle(const Bundle& foreign) {
  const ForeignCode code = foreign_code_of(foreign);
  Bundle library{.backend = foreign.backend, .arch = foreign.arch, .files = foreign.files, .flags = foreign.flags};
  describe_foreign_code({.routine = {code.routine.symbols}, .sources = code.sources, .directives = code.directives},
                        library);
  return library;
}

std::string foreign_target_of(const Bundle& foreign) {
  const ForeignCode code = foreign_code_of(foreign);
  if (code.sources.empty()) return "foreign library";
  return fmt::format("foreign {} {} {}", has_fortran(code), static_cast<int>(code.directives), foreign.arch);
}

std::unique_ptr<Toolchain> foreign_toolchain(const Bundle& foreign, const CompilerCommand& host) {
  const ForeignCode code = foreign_code_of(foreign);
  if (code.sources.empty()) return std::make_unique<StoredLibrary>();
  const bool offloads = offloads_with_openacc(foreign, code);
  const std::optional<CompilerCommand> fortran =
      has_fortran(code) ? std::optional(find_fortran_compiler(offloads)) : std::nullopt;
  CompilerCommand cxx = host;
  if (offloads) {
    // All of a library's OpenACC must be of one make.
    if ((!fortran || is_from_nvidia(*fortran)) && foreign.backend == Backend::cuda && find_program("nvc++"))
      cxx = identify_compiler({"nvc++"});
    cxx = compiler_in_variable("STENCILBENCH_ACC_CXX").value_or(cxx);
    cxx.companion = openacc_companion();
  }
  CompilerCommand linker = fortran.value_or(cxx);
  for (CompilerCommand* compiler : {&cxx, &linker}) {
    const std::vector<std::string> options = foreign_options(*compiler, foreign, code);
    compiler->words.insert(compiler->words.end(), options.begin(), options.end());
  }
  return std::make_unique<ForeignSources>(cxx, linker);
}

Bundle caller_bundle(const Bundle& foreign, const std::string& library) {
  const ForeignCode code = foreign_code_of(foreign);
  const auto set_up_after = [&](std::size_t pointers) {
    ForeignRoutine routine = code.set_up;
    routine.parameters.insert(routine.parameters.begin(), pointers, {.kind = ForeignParameter::Kind::handle});
    return routine;
  };
  const std::string text =
      fmt::format("#include <stdint.h>\nextern \"C\" const char sb_library[] = \"{}\";\n", library) +
      caller_of("set_up", code.set_up, code.has_handle ? "void*" : "void") +
      caller_of("workspace_size", set_up_after(1), "int64_t") + caller_of("set_workspace", set_up_after(2), "void") +
      caller_of("routine", code.routine, "void") +
      caller_of("tear_down", code.tear_down, code.has_handle ? "int" : "void");
  return bundle_of_source("caller.cpp", text, {"-O1"});
}

}  // namespace stencilbench::inline device
