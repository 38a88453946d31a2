#include "device/compiler.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "bundle/foreign_code.hpp"
#include "device/elf_image.hpp"
#include "device/emulator/emulator.hpp"
#include "device/foreign/toolchain.hpp"
#include "device/host_compiler.hpp"
#include "device/kernel_cache.hpp"
#include "device/outside_files.hpp"
#include "device/toolchain.hpp"
#include "device/vendor/openacc_compiler.hpp"
#include "device/vendor/runtime_compiler.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline device {
namespace {

/// Bundles with equal targets share a toolchain.
std::string target_of(const Bundle& bundle) {
  if (is_foreign(bundle)) return foreign_target_of(bundle);
  if (bundle.backend == Backend::cpu && bundle.files.contains("prelude.hpp")) return "generated for the cpu";
  const bool is_for_host = bundle.backend == Backend::cpu || bundle.backend == Backend::emulated;
  return is_for_host ? "cpu" : name_of(bundle.backend) + " " + gpu_model_named(bundle.arch).architecture;
}

/// The cache cannot tell when outside files change, so such an object is named by its content, and only this process
/// knows what it was built from. Records `name` if that is given.
std::string name_of_own_build(const std::string& key, const std::string& name = "") {
  static std::mutex recording;
  static std::map<std::string, std::string> names;
  const std::scoped_lock lock(recording);
  return name.empty() ? names[key] : names[key] = name;
}

}  // namespace

struct Compiler::Toolchains {
  std::mutex searching;
  std::map<std::string, std::unique_ptr<Toolchain>> by_target;
};

Compiler::Compiler() : toolchains_(std::make_shared<Toolchains>()) {
  const CompilerCommand host = find_host_compiler();
  command_ = host.words;
  version_ = host.version;
  CompilerCommand aligning = host;
  aligning.words.insert(aligning.words.end(), code_alignment_flags.begin(), code_alignment_flags.end());
  toolchains_->by_target["cpu"] = command_toolchain(aligning, "");
  // Clang's strength reduction slows loops over many columns by up to a fifth.
  if (host.version.find("clang") != std::string::npos)
    aligning.words.insert(aligning.words.end(), {"-mllvm", "-disable-lsr"});
  toolchains_->by_target["generated for the cpu"] = command_toolchain(aligning, "");
  cache_ = std::make_shared<KernelCache>();
}

const std::filesystem::path& Compiler::cache_folder() const { return cache_->folder(); }

const Toolchain& Compiler::toolchain_for(const Bundle& bundle) const {
  const std::scoped_lock lock(toolchains_->searching);
  std::unique_ptr<Toolchain>& toolchain = toolchains_->by_target[target_of(bundle)];
  if (toolchain) return *toolchain;
  const CompilerCommand host{command_, version_, ""};
  if (is_foreign(bundle)) return *(toolchain = foreign_toolchain(bundle, host));
  const GpuModel& model = gpu_model_named(bundle.arch);
  if (bundle.backend == Backend::openacc) {
    toolchain = openacc_toolchain(model, host, [&](const Toolchain& candidate, const Bundle& trial) {
      return compile_with(candidate, trial).log;
    });
  } else if (bundle.backend == model.backend()) {
    toolchain = runtime_toolchain(model, host, cache_folder());
  } else {
    fail("the back end '{}' cannot compile for {}, which takes {}", name_of(bundle.backend), model.name,
         name_of(model.backend()));
  }
  return *toolchain;
}

std::string Compiler::toolchain_of(const Bundle& bundle) const { return toolchain_for(bundle).label().name; }

Compiled Compiler::compile_with(const Toolchain& toolchain, const Bundle& bundle) const {
  const std::string key = Hasher().add(code_digest(bundle)).add(toolchain.label().identity).digest().hex();
  const std::string& extension = toolchain.label().extension;
  const bool is_repeatable = is_self_contained(bundle);
  std::string name = is_repeatable ? key + extension : name_of_own_build(key);
  if (const auto cached = name.empty() ? std::nullopt : cache_->find(name))
    return {cache_folder() / name, "", 0, toolchain.resources(*cached)};

  const Stopwatch clock;
  const Built built = toolchain.build(bundle);
  if (built.object.empty()) return {{}, built.log};
  std::vector<KernelResources> kernels = toolchain.resources(built);
  if (!is_repeatable) name = name_of_own_build(key, digest_of(built.object).hex() + extension);
  cache_->store(name, built);
  return {cache_folder() / name, "", clock.seconds(), std::move(kernels)};
}

Compiler::OutsideFiles Compiler::outside_files_of(const Bundle& bundle) const {
  const bool is_repeatable = is_self_contained(bundle);
  if ((is_repeatable && !is_foreign(bundle)) || is_called_in_python(bundle)) return {};
  const Compiled compiled =
      is_foreign(bundle) ? compile_with(toolchain_for(bundle), library_bundle(bundle)) : compile(bundle);
  if (compiled.object.empty()) return {};
  const bool is_library = compiled.object.extension() == ".so";
  OutsideFiles files;
  if (is_library) files.libraries = libraries_loaded_with(compiled.object);
  if (is_repeatable) return files;
  const std::string object = read_file(compiled.object, largest_compiler_output);
  files.build = (is_library ? digest_of_loaded_sections(object) : digest_of(object)).hex();
  return files;
}

Compiled Compiler::compile(const Bundle& bundle) const {
  // Nothing loads this object, but without one a case has failed.
  if (is_called_in_python(bundle)) return compile(caller_bundle(bundle, ""));
  if (is_foreign(bundle)) {
    try {
      const Compiled library = compile_with(toolchain_for(bundle), library_bundle(bundle));
      if (library.object.empty()) return {{}, library.log};
      Compiled caller = compile(caller_bundle(bundle, library.object.filename()));
      caller.seconds = bundle.files.contains(foreign_library_file) ? 0 : library.seconds;
      return caller;
    } catch (const UserError& error) {
      // A baseline's code that cannot be built here costs only its replay.
      return {{}, error.what()};
    }
  }
  return compile_with(toolchain_for(bundle), bundle.backend == Backend::emulated ? bundle_for_host(bundle) : bundle);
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
  std::vector<std::future<void>> threads(std::min<std::size_t>(host_cpu().parallel_jobs, distinct.size()));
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
  if (bundle.backend == Backend::emulated)
    fail("emulated code has no assembly worth reading; give --backend cuda or hip");
  return toolchain_for(bundle).listing(bundle);
}

}  // namespace stencilbench::inline device
