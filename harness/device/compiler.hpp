#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"
#include "support/files.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline device {

class KernelCache;
class Toolchain;

/// A bundle, and what was built from it: a shared object, a cubin or an AMD code object.
struct Executable {
  Bundle bundle;
  std::filesystem::path object;
  /// If set, the code is loaded from a copy of its own, at a place in memory that this picks.
  std::optional<std::uint64_t> placement;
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

/// The compilers of all back ends, behind a cache that is keyed by source, flags, compiler version and target. A
/// bundle that uses outside files is built anew in each process.
/// NVRTC, hipRTC and the OpenACC compiler are looked for when a bundle first needs them.
/// Several threads and processes may use one cache at once.
class Compiler {
 public:
  /// Takes the compiler of find_host_compiler(). Throws a UserError if there is none.
  Compiler();

  const std::vector<std::string>& command() const { return command_; }
  /// The first line of its --version.
  const std::string& version() const { return version_; }
  const std::filesystem::path& cache_folder() const;

  /// "NVRTC 13.0", "hipRTC 6.3", the OpenACC compiler's version line, or "" for the host's compiler. If the bundle's
  /// toolkit is missing, this and all that follow throw a UserError that says how to install it.
  std::string toolchain_of(const Bundle& bundle) const;

  Compiled compile(const Bundle& bundle) const;
  /// Compiles on all cores, and equal code once. `on_done` gets the number finished so far and the total.
  std::vector<Compiled> compile_all(const std::vector<const Bundle*>& bundles,
                                    const std::function<void(std::size_t, std::size_t)>& on_done) const;
  /// Throws a UserError that starts with `what` if the source is refused.
  Executable build(Bundle bundle, const std::string& what) const;
  /// What a bundle that compiles takes from outside today.
  struct OutsideFiles {
    /// Hashes the object, if outside files may have gone into it.
    std::string build;
    std::map<std::string, std::string> libraries;
  };
  OutsideFiles outside_files_of(const Bundle& bundle) const;
  /// PTX for CUDA; otherwise labels and instructions.
  std::string assembly(const Bundle& bundle) const;

 private:
  struct Toolchains;

  const Toolchain& toolchain_for(const Bundle& bundle) const;
  Compiled compile_with(const Toolchain& toolchain, const Bundle& bundle) const;

  std::vector<std::string> command_;
  std::string version_;
  std::shared_ptr<KernelCache> cache_;
  std::shared_ptr<Toolchains> toolchains_;
};

}  // namespace stencilbench::inline device
