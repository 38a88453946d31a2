#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"
#include "support/files.hpp"
#include "target/gpu.hpp"

namespace stencilbench {

/// A bundle, and the shared object that was built from it.
struct Executable {
  Bundle bundle;
  std::filesystem::path object;
};

struct Compiled {
  /// Empty if the compiler refused the source.
  std::filesystem::path object;
  /// What the compiler said, if it refused.
  std::string log;
  /// 0 if the object was in the cache.
  double seconds = 0;
  /// For CUDA and HIP, also from the cache.
  std::vector<KernelResources> kernels;
};

/// The C++ compiler for kernels, behind a cache that is keyed by source, flags, compiler version and CPU.
/// Several threads and processes may use one cache at once.
class Compiler {
 public:
  /// Takes $STENCILBENCH_CXX, $CXX, or the first of g++, c++ and clang++. Throws a UserError if there is none.
  Compiler();

  const std::vector<std::string>& command() const { return command_; }
  /// The first line of its --version.
  const std::string& version() const { return version_; }
  /// $STENCILBENCH_CACHE, else stencilbench in the user's cache folder, else one that lasts for this process.
  const std::filesystem::path& cache_folder() const { return cache_; }

  Compiled compile(const Bundle& bundle) const;
  /// Compiles on all cores, and equal code once. `on_done` gets the number finished so far and the total.
  std::vector<Compiled> compile_all(const std::vector<const Bundle*>& bundles,
                                    const std::function<void(std::size_t, std::size_t)>& on_done) const;
  /// Throws a UserError that starts with `what` if the source is refused.
  Executable build(Bundle bundle, const std::string& what) const;
  std::string assembly(const Bundle& bundle) const;

 private:
  void choose_cache();
  /// Builds `output` in the folder, and returns the compiler's complaint or "".
  std::string invoke(const Bundle& bundle, const ScratchFolder& folder, const std::string& mode,
                     const std::string& output) const;

  std::vector<std::string> command_;
  std::string version_;
  std::filesystem::path cache_;
  std::shared_ptr<ScratchFolder> fallback_cache_;
};

}  // namespace stencilbench
