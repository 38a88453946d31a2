#include "support/lock_reach.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/text.hpp"

namespace stencilbench::inline support {
namespace {

/// A lock of the process must stand in the way of a lock of the descriptor.
bool locks_take_effect(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return false;
  struct flock taken = {.l_type = F_RDLCK};
  struct flock found = {.l_type = F_WRLCK};
  const bool is_seen =
      fcntl(descriptor, F_SETLK, &taken) == 0 && fcntl(descriptor, F_OFD_GETLK, &found) == 0 && found.l_type == F_RDLCK;
  close(descriptor);
  return is_seen;
}

}  // namespace

std::string lock_reach_of_mount(std::string_view type, std::string_view options) {
  for (const char* local : {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay"}) {
    if (type == local) return "disk";
  }
  const std::vector<std::string> given = split(options, ',');
  const auto has = [&](const char* option) { return std::find(given.begin(), given.end(), option) != given.end(); };
  if ((type == "nfs" || type == "nfs4") && has("local_lock=none") && !has("nolock")) return "nfs";
  return (type == "lustre" && has("flock")) || type == "gpfs" ? std::string(type) : "";
}

std::string lock_reach_in(const std::filesystem::path& folder) {
  std::error_code unknown;
  const std::string place = (std::filesystem::canonical(folder, unknown) / "").string();
  FILE* mounts = unknown || !locks_take_effect(folder) ? nullptr : setmntent("/proc/self/mounts", "re");
  if (mounts == nullptr) return "";
  std::string reach;
  std::size_t longest = 0;
  mntent mount = {};
  std::array<char, 16384> line{};
  while (getmntent_r(mounts, &mount, line.data(), static_cast<int>(line.size())) != nullptr) {
    const std::string top = (std::filesystem::path(mount.mnt_dir) / "").string();
    if (!place.starts_with(top) || top.size() < longest) continue;
    longest = top.size();
    reach = lock_reach_of_mount(mount.mnt_type, mount.mnt_opts);
  }
  endmntent(mounts);
  return reach;
}

}  // namespace stencilbench::inline support
