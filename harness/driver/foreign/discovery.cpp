#include "driver/foreign/source.hpp"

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

struct ForeignSearch {
  fs::path start;
  bool reads_manifests = true;
  int folders = 0;
  std::vector<std::unique_ptr<ForeignSource>> found;

  void search(const fs::path& folder, int depth) {
    if (++folders > most_searched_folders)
      fail("--foreign {}: it holds more than the limit of {} folders", start.string(), most_searched_folders);
    std::vector<fs::path> entries = entries_of(folder);
    std::ranges::sort(entries);
    const std::size_t before = found.size();
    std::error_code unreadable;
    // Other tools have files of this ending too, so deeper ones are not taken for ours.
    for (const fs::path& entry : depth <= 1 && reads_manifests ? entries : std::vector<fs::path>()) {
      if (entry.extension() == manifest_extension && fs::is_regular_file(entry, unreadable))
        found.push_back(read_manifest(entry));
    }
    if (found.size() > before) return;
    if (auto build = read_dace_folder(folder)) return found.push_back(std::move(build));
    for (const fs::path& entry : entries) {
      if (depth < foreign_search_depth && entry.filename() != ".git" && fs::is_directory(entry, unreadable))
        search(entry, depth + 1);
    }
  }
};

std::vector<std::unique_ptr<ForeignSource>> sources_at(const fs::path& start) {
  ForeignSearch search{start};
  std::error_code unreadable;
  if (!fs::exists(start, unreadable)) fail("--foreign {}: no such folder", start.string());
  if (fs::is_directory(start, unreadable)) {
    search.search(start, 0);
  } else if (start.extension() == manifest_extension) {
    search.found.push_back(read_manifest(start));
  }
  if (!search.found.empty()) return std::move(search.found);
  fail(
      "--foreign {}: found no DaCe build folder, with include/NAME.h and build/libNAME.so, and no file NAME{} that "
      "describes other code; docs/foreign.md shows both",
      start.string(), manifest_extension);
}

}  // namespace

std::string read_shared_object(const fs::path& file) {
  std::string bytes = read_file(file, foreign_library_limit);
  if (!bytes.starts_with("\177ELF")) fail("{} is no shared library", file.string());
  return bytes;
}

std::vector<std::unique_ptr<ForeignSource>> find_dace_builds(const fs::path& folder) {
  ForeignSearch search{.start = folder, .reads_manifests = false};
  search.search(folder, 0);
  return std::move(search.found);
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
    for (std::unique_ptr<ForeignSource>& source : sources_at(option.path)) {
      source->given = option.path;
      source->is_named = !option.name.empty();
      if (source->is_named) source->label = option.name;
      if (seen.emplace(option.name, fs::weakly_canonical(source->path)).second) sources.push_back(std::move(source));
    }
  }
  return sources;
}

}  // namespace stencilbench::inline driver
