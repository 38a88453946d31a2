#include "support/files.hpp"

#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <mutex>
#include <set>

#include "support/error.hpp"
#include "support/process_tag.hpp"
#include "support/text.hpp"

namespace stencilbench::inline support {
namespace {

namespace fs = std::filesystem;

/// Converts up to the first bytes that are not in the encoding, and leaves the rest in `bytes`.
std::string take_as_utf8(std::string& bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    fail("unknown encoding '{}'; `iconv -l` lists them", printable(encoding));
  std::string text;
  std::array<char, 65536> chunk{};
  char* from = bytes.data();
  std::size_t from_left = bytes.size();
  for (bool is_chunk_full = true; is_chunk_full;) {
    char* to = chunk.data();
    std::size_t to_left = chunk.size();
    is_chunk_full = iconv(converter, &from, &from_left, &to, &to_left) == SIZE_MAX && errno == E2BIG;
    text.append(chunk.data(), to);
  }
  iconv_close(converter);
  bytes.erase(0, bytes.size() - from_left);
  return text;
}

/// Returns errno, or 0.
int write_directly(const fs::path& path, std::string_view content) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return errno;
  int error = content.empty() || std::fwrite(content.data(), content.size(), 1, file) == 1 ? 0 : errno;
  if (std::fclose(file) != 0 && error == 0) error = errno;
  return error;
}

/// A scratch folder is called stencilbench-TAG-XXXXXX, so from its first moment it says which process owns it.
constexpr std::string_view scratch_prefix = "stencilbench-";
constexpr std::string_view scratch_suffix = "-XXXXXX";

bool is_abandoned_scratch(const fs::path& folder) {
  if (liveness_of(ScratchFolder::owner_of(folder)) != Liveness::ended) return false;
  struct stat status = {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

void remove_abandoned_scratch_once(const fs::path& parent) {
  static std::mutex sweeping;
  static std::set<fs::path> swept;
  const std::scoped_lock lock(sweeping);
  if (!swept.insert(parent).second) return;
  std::error_code ignored;
  for (const fs::path& entry : entries_of(parent)) {
    if (is_abandoned_scratch(entry)) fs::remove_all(entry, ignored);
  }
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit_bytes) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) fail("{}: cannot read: {}", path.string(), std::strerror(errno));
  std::error_code no_size;
  const std::uintmax_t size = fs::file_size(path, no_size);
  bool too_large = !no_size && size > limit_bytes;
  std::string content;
  std::array<char, 65536> chunk{};
  while (!too_large) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (count == 0) break;
    content.append(chunk.data(), count);
    too_large = content.size() > limit_bytes;
  }
  if (too_large) fail("{}: larger than the limit of {}", path.string(), format_bytes(static_cast<double>(limit_bytes)));
  if (std::ferror(file.get()) != 0) fail("{}: cannot read: {}", path.string(), std::strerror(errno));
  return content;
}

std::string read_text_file(const fs::path& path, std::size_t limit_bytes,
                           const std::optional<std::string>& encoding_option) {
  const std::string encoding = encoding_option.value_or("UTF-8");
  std::string bytes = read_file(path, limit_bytes);
  std::string text = take_as_utf8(bytes, encoding);
  std::size_t kept = 0;
  for (std::size_t i = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  if (bytes.empty()) return text;
  fail("{}: line {}: the byte 0x{:02X} is not valid {}; save the file as text in UTF-8{}", path.string(),
       std::count(text.begin(), text.end(), '\n') + 1, static_cast<unsigned char>(bytes[0]), printable(encoding),
       encoding_option ? ", or pass --encoding with a name such as UTF-16 or WINDOWS-1252" : "");
}

Digest digest_of_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("{}: cannot read: {}", path.string(), std::strerror(errno));
  Hasher hasher;
  std::string chunk(std::size_t{1} << 20U, '\0');
  while (file.read(chunk.data(), std::ssize(chunk)).gcount() > 0) hasher.add(digest_of(chunk.data(), file.gcount()));
  return hasher.digest();
}

void write_file(const fs::path& path, std::string_view content) {
  static std::atomic<int> serial = 0;
  if (path.has_parent_path()) make_folder(path.parent_path());
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  int error = 0;
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // A rename would replace the link, pipe or device itself.
    error = write_directly(path, content);
  } else {
    const fs::path draft = fmt::format("{}.{}-{}.part", path.string(), getpid(), serial++);
    error = write_directly(draft, content);
    if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
    if (error != 0) fs::remove(draft, ignored);
  }
  if (error != 0) fail("{}: cannot write: {}", path.string(), std::strerror(error));
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  fs::path existing = fs::absolute(path);
  if (fs::is_directory(existing, ignored)) fail("{}: cannot write: it is a folder", path.string());
  const bool is_there = fs::exists(existing, ignored);
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  if (!is_there && !fs::is_directory(existing, ignored))
    fail("{}: cannot write: {} is not a folder", path.string(), existing.string());
  if (access(existing.c_str(), W_OK) != 0) fail("{}: cannot write: {}", path.string(), std::strerror(errno));
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("{}: cannot create the folder: {}", folder.string(), error.message());
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

bool is_older_than(const fs::path& path, std::chrono::hours age) {
  std::error_code error;
  const fs::file_time_type changed = fs::last_write_time(path, error);
  return !error && changed < fs::file_time_type::clock::now() - age;
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::error_code error;
  const fs::path base = parent.empty() ? fs::temp_directory_path(error) : parent;
  if (error) fail("no folder for temporary files (check TMPDIR): {}", error.message());
  remove_abandoned_scratch_once(base);
  std::string pattern = absolute(base / fmt::format("{}{}{}", scratch_prefix, process_tag(), scratch_suffix)).string();
  if (mkdtemp(pattern.data()) == nullptr) fail("{}: cannot create a folder: {}", base.string(), std::strerror(errno));
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchFolder::owner_of(const fs::path& folder) {
  const std::string name = folder.filename().string();
  const std::size_t frame = scratch_prefix.size() + scratch_suffix.size();
  if (!name.starts_with(scratch_prefix) || name.size() <= frame) return "";
  return name.substr(scratch_prefix.size(), name.size() - frame);
}

}  // namespace stencilbench::inline support
