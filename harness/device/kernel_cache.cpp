// An entry is an object, KEY.so or the like, and its receipt, KEY.sum. A run loads an object long after it has looked
// it up, so it first pins it: it makes an empty file of that name in a scratch folder of its own, which trim() heeds.

#include "device/kernel_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/process_tag.hpp"
#include "support/text.hpp"

namespace stencilbench::inline device {
namespace {

namespace fs = std::filesystem;

constexpr double default_cache_limit_bytes = 1e9;
constexpr const char* pins_folder = "stencilbench-in-use";
/// For a process on another host, which cannot be asked. Batch systems end a job long before.
constexpr std::chrono::hours pin_lifetime(14 * 24);
/// An older draft is what a kill left behind.
constexpr std::chrono::hours draft_lifetime(24);

double cache_limit_from_environment() {
  const std::string value = environment_variable("STENCILBENCH_CACHE_LIMIT");
  std::string text = to_lower(trim(value));
  if (text.empty()) return default_cache_limit_bytes;
  if (text.ends_with('b')) text.pop_back();
  const bool is_binary = text.ends_with('i');
  if (is_binary) text.pop_back();
  const std::size_t prefix = text.empty() ? std::string::npos : std::string_view("kmgt").find(text.back());
  if (prefix != std::string::npos) text.pop_back();
  const double number = parse_real(trim(text)).value_or(-1);
  if (!(number >= 0)) fail("STENCILBENCH_CACHE_LIMIT is '{}', which is not a size such as 500MB or 2GB", value);
  return prefix == std::string::npos ? number : number * std::pow(is_binary ? 1024 : 1000, prefix + 1);
}

fs::path receipt_of(fs::path object) { return object.replace_extension(".sum"); }

/// A checksum of the object and of the log, and then the log.
std::string receipt_for(const Built& built) {
  return Hasher().add(built.object).add(built.log).digest().hex() + built.log;
}

void pin(const fs::path& object) {
  static std::mutex pinning;
  static std::map<fs::path, ScratchFolder> own_pins;
  const std::scoped_lock lock(pinning);
  const fs::path all_pins = object.parent_path() / pins_folder;
  std::error_code ignored;
  // Other users of a shared cache must be able to add their pins, and to see ours.
  if (fs::create_directory(all_pins, ignored))
    fs::permissions(all_pins, fs::status(object.parent_path(), ignored).permissions(), ignored);
  try {
    const fs::path& folder = own_pins.try_emplace(all_pins, all_pins).first->second.path();
    // The user may have emptied the cache meanwhile.
    fs::create_directory(folder, ignored);
    chmod(folder.c_str(), 0755);
    const std::ofstream mark(folder / object.filename());
  } catch (const UserError&) {
    // A cache that cannot be written is still worth reading.
  }
}

bool is_pinned(const fs::path& object) {
  const std::vector<fs::path> folders = entries_of(object.parent_path() / pins_folder);
  return std::any_of(folders.begin(), folders.end(), [&](const fs::path& folder) {
    std::error_code ignored;
    return fs::exists(folder / object.filename(), ignored) &&
           liveness_of(ScratchFolder::owner_of(folder)) != Liveness::ended;
  });
}

void remove_expired_pins(const fs::path& cache) {
  std::error_code ignored;
  for (const fs::path& folder : entries_of(cache / pins_folder)) {
    const std::string owner = ScratchFolder::owner_of(folder);
    if (!owner.empty() && liveness_of(owner) != Liveness::running && is_older_than(folder, pin_lifetime))
      fs::remove_all(folder, ignored);
  }
}

/// What follows the key in a file's name, or "" if it does not start with one.
std::string after_cache_key(const fs::path& file) {
  const std::string name = file.filename().string();
  const std::size_t digits = Digest().hex().size();
  return name.find_first_not_of("0123456789abcdef") == digits ? name.substr(digits) : "";
}

bool is_object_extension(const std::string& text) { return text == ".so" || text == ".cubin" || text == ".hsaco"; }

/// Such as KEY.so.123-4.part.
bool is_cache_draft(const fs::path& file) {
  const std::string extension = after_cache_key(file.stem().stem());
  return file.extension() == ".part" && (is_object_extension(extension) || extension == ".sum");
}

struct CacheEntry {
  fs::path object;
  double bytes = 0;
  std::pair<std::int64_t, std::int64_t> last_use;
};

std::vector<CacheEntry> cache_entries_among(const std::vector<fs::path>& files) {
  std::vector<CacheEntry> entries;
  const auto is_plain_file = [](const fs::path& file, struct stat& status) {
    return lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  };
  for (const fs::path& file : files) {
    struct stat object = {};
    struct stat receipt = {};
    if (!is_object_extension(after_cache_key(file)) || !is_plain_file(file, object) ||
        !is_plain_file(receipt_of(file), receipt))
      continue;
    entries.push_back({file,
                       static_cast<double>(object.st_size + receipt.st_size),
                       {receipt.st_atim.tv_sec, receipt.st_atim.tv_nsec}});
  }
  return entries;
}

double bytes_of_entries(const std::vector<CacheEntry>& entries) {
  double bytes = 0;
  for (const CacheEntry& entry : entries) bytes += entry.bytes;
  return bytes;
}

/// A run pins and then reads; this hides and then looks for pins. So a run that has read the object is noticed.
bool remove_unless_pinned(const fs::path& object) {
  const fs::path hidden = fmt::format("{}.{}.part", object.string(), process_tag());
  if (is_pinned(object)) return false;
  if (std::rename(object.c_str(), hidden.c_str()) != 0) return errno == ENOENT;
  if (is_pinned(object)) {
    std::rename(hidden.c_str(), object.c_str());
    return false;
  }
  unlink(receipt_of(object).c_str());
  unlink(hidden.c_str());
  return true;
}

}  // namespace

KernelCache::KernelCache() : limit_bytes_(cache_limit_from_environment()) {
  const std::string chosen = environment_variable("STENCILBENCH_CACHE");
  if (!chosen.empty()) {
    folder_ = fs::absolute(chosen);
    make_folder(folder_);
    return;
  }
  const fs::path user_cache = environment_variable("XDG_CACHE_HOME");
  folder_ = (user_cache.empty() ? fs::path(environment_variable("HOME")) / ".cache" : user_cache) / "stencilbench";
  std::error_code ignored;
  if (folder_.is_absolute()) fs::create_directories(folder_, ignored);
  if (!folder_.is_absolute() || access(folder_.c_str(), W_OK) != 0) folder_ = fallback_.emplace().path();
}

KernelCache::~KernelCache() {
  if (has_grown_) trim();
}

double KernelCache::size_bytes() const { return bytes_of_entries(cache_entries_among(entries_of(folder_))); }

std::optional<Built> KernelCache::find(const std::string& name) const {
  const fs::path object = folder_ / name;
  if (access(object.c_str(), R_OK) != 0) return std::nullopt;
  pin(object);
  try {
    const std::string receipt = read_file(receipt_of(object), largest_compiler_output);
    Built built{read_file(object, largest_compiler_output),
                receipt.substr(std::min(receipt.size(), Digest().hex().size()))};
    if (receipt != receipt_for(built)) return std::nullopt;
    // Reading alone does not renew the access time on most mounts.
    const std::array<timespec, 2> accessed_now = {{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
    utimensat(AT_FDCWD, receipt_of(object).c_str(), accessed_now.data(), 0);
    return built;
  } catch (const UserError&) {
    return std::nullopt;
  }
}

void KernelCache::store(const std::string& name, const Built& built) {
  const fs::path object = folder_ / name;
  pin(object);
  has_grown_ = true;
  write_file(object, built.object);
  // Last, so an object that a kill or a full disk cut short is built again.
  write_file(receipt_of(object), receipt_for(built));
}

void KernelCache::trim() const {
  remove_expired_pins(folder_);
  const std::vector<fs::path> files = entries_of(folder_);
  for (const fs::path& file : files) {
    if (is_cache_draft(file) && is_older_than(file, draft_lifetime)) unlink(file.c_str());
  }
  std::vector<CacheEntry> entries = cache_entries_among(files);
  std::sort(entries.begin(), entries.end(),
            [](const CacheEntry& one, const CacheEntry& other) { return one.last_use < other.last_use; });
  double bytes = bytes_of_entries(entries);
  for (const CacheEntry& entry : entries) {
    if (bytes <= limit_bytes_) break;
    if (remove_unless_pinned(entry.object)) bytes -= entry.bytes;
  }
}

}  // namespace stencilbench::inline device
