#include "driver/foreign/discovery.hpp"

#include <algorithm>
#include <set>

#include "bundle/foreign_code.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

/// Enough for the folder that holds a .gt4py_cache, and for one above that.
constexpr int foreign_search_depth = 3;
constexpr int most_searched_folders = 20'000;

class ForeignSearch {
 public:
  explicit ForeignSearch(fs::path start) : start_(std::move(start)) {}

  std::vector<std::unique_ptr<ForeignSource>> dace_builds() {
    reads_manifests_ = false;
    search(start_, 0);
    return std::move(found_);
  }

  std::vector<std::unique_ptr<ForeignSource>> run() {
    std::error_code unreadable;
    if (!fs::exists(start_, unreadable)) fail("--foreign {}: no such folder", start_.string());
    if (fs::is_directory(start_, unreadable)) {
      search(start_, 0);
    } else if (start_.extension() == manifest_extension) {
      found_.push_back(read_manifest(start_));
    }
    if (found_.empty()) {
      fail(
          "--foreign {}: found no DaCe build folder, with include/NAME.h and build/libNAME.so, and no file NAME{} that "
          "describes other code; docs/foreign.md shows both",
          start_.string(), manifest_extension);
    }
    return std::move(found_);
  }

 private:
  void search(const fs::path& folder, int depth) {
    if (++folders_ > most_searched_folders)
      fail("--foreign {}: it holds more than the limit of {} folders", start_.string(), most_searched_folders);
    std::vector<fs::path> entries = entries_of(folder);
    std::sort(entries.begin(), entries.end());
    const std::size_t before = found_.size();
    std::error_code unreadable;
    // Other tools have files of this ending too, so deeper ones are not taken for ours.
    for (const fs::path& entry : depth <= 1 && reads_manifests_ ? entries : std::vector<fs::path>()) {
      if (entry.extension() == manifest_extension && fs::is_regular_file(entry, unreadable))
        found_.push_back(read_manifest(entry));
    }
    if (found_.size() > before) return;
    if (auto build = read_dace_folder(folder)) return found_.push_back(std::move(build));
    for (const fs::path& entry : entries) {
      if (depth < foreign_search_depth && entry.filename() != ".git" && fs::is_directory(entry, unreadable))
        search(entry, depth + 1);
    }
  }

  fs::path start_;
  bool reads_manifests_ = true;
  int folders_ = 0;
  std::vector<std::unique_ptr<ForeignSource>> found_;
};

}  // namespace

std::string read_shared_object(const fs::path& file) {
  std::string bytes = read_file(file, foreign_library_limit);
  if (!bytes.starts_with("\177ELF")) fail("{} is no shared library", file.string());
  return bytes;
}

std::vector<std::unique_ptr<ForeignSource>> find_dace_builds(const fs::path& folder) {
  return ForeignSearch(folder).dace_builds();
}

ForeignOption split_foreign_option(const std::string& value) {
  const std::size_t sign = value.find('=');
  std::error_code unreadable;
  if (sign == std::string::npos || sign == 0 || value.find('/') < sign || fs::exists(value, unreadable))
    return {"", value};
  return {value.substr(0, sign), value.substr(sign + 1)};
}

std::vector<std::shared_ptr<const ForeignSource>> find_foreign_sources(const std::vector<std::string>& values) {
  std::vector<std::shared_ptr<const ForeignSource>> sources;
  std::set<std::pair<std::string, fs::path>> seen;
  for (const std::string& value : values) {
    const ForeignOption option = split_foreign_option(value);
    for (std::unique_ptr<ForeignSource>& source : ForeignSearch(option.path).run()) {
      source->given = option.path;
      source->is_named = !option.name.empty();
      if (source->is_named) source->label = option.name;
      if (seen.emplace(option.name, fs::weakly_canonical(source->path)).second) sources.push_back(std::move(source));
    }
  }
  return sources;
}

}  // namespace stencilbench::inline driver
