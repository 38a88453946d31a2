#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "device/toolchain.hpp"
#include "support/files.hpp"

namespace stencilbench::inline device {

/// The folder of compiled objects. Several threads, processes and hosts may use one at once, and it needs no locks.
/// An object that find() or store() has seen stays there until this process ends.
class KernelCache {
 public:
  /// $STENCILBENCH_CACHE, else stencilbench in the user's cache folder, else one that lasts as long as this object.
  KernelCache();
  /// Trims the cache if anything was stored, so a run that compiles nothing never lists the folder.
  ~KernelCache();
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;

  const std::filesystem::path& folder() const { return folder_; }
  /// $STENCILBENCH_CACHE_LIMIT, or 1 GB.
  double limit_bytes() const { return limit_bytes_; }
  /// Of our own files.
  double size_bytes() const;

  /// `name` is 32 hexadecimal digits and a toolchain's extension. A damaged object counts as absent.
  std::optional<Built> find(const std::string& name) const;
  void store(const std::string& name, const Built& built);
  /// Removes the objects that were used longest ago, until the rest are within the limit or in use.
  void trim() const;

 private:
  double limit_bytes_;
  std::optional<ScratchFolder> fallback_;
  std::filesystem::path folder_;
  std::atomic<bool> has_grown_ = false;
};

}  // namespace stencilbench::inline device
