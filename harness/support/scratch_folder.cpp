// A scratch folder is called stencilbench-TAG-XXXXXX, so from its first moment it says which process owns it.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process_tag.hpp"

namespace stencilbench::inline support {
namespace {

constexpr std::string_view scratch_prefix = "stencilbench-";
constexpr std::string_view scratch_suffix = "-XXXXXX";

bool is_abandoned_scratch(const std::filesystem::path& folder) {
  if (liveness_of(ScratchFolder::owner_of(folder)) != Liveness::ended) return false;
  struct stat status = {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

void remove_abandoned_scratch_once(const std::filesystem::path& parent) {
  static std::mutex sweeping;
  static std::set<std::filesystem::path> swept;
  const std::scoped_lock lock(sweeping);
  if (!swept.insert(parent).second) return;
  std::error_code ignored;
  for (const std::filesystem::path& entry : entries_of(parent)) {
    if (is_abandoned_scratch(entry)) std::filesystem::remove_all(entry, ignored);
  }
}

}  // namespace

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::error_code error;
  const std::filesystem::path base = parent.empty() ? std::filesystem::temp_directory_path(error) : parent;
  if (error) fail("no folder for temporary files (check TMPDIR): {}", error.message());
  remove_abandoned_scratch_once(base);
  std::string pattern = absolute(base / fmt::format("{}{}{}", scratch_prefix, process_tag(), scratch_suffix)).string();
  if (mkdtemp(pattern.data()) == nullptr) fail("{}: cannot create a folder: {}", base.string(), std::strerror(errno));
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::owner_of(const std::filesystem::path& folder) {
  const std::string name = folder.filename().string();
  const std::size_t frame = scratch_prefix.size() + scratch_suffix.size();
  if (!name.starts_with(scratch_prefix) || name.size() <= frame) return "";
  return name.substr(scratch_prefix.size(), name.size() - frame);
}

}  // namespace stencilbench::inline support
