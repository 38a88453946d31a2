#include "driver/selection/catalog.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>

#include "driver/build_info.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stencil_suffix = ".stencil";
constexpr std::size_t largest_reference = 4'000'000;

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::vector<SelectedVariant> variants_in(const fs::path& file) {
  const Stencil stencil = load_stencil(file);
  return mapped(stencil.variants, [&](const Variant& variant) {
    return SelectedVariant{std::make_shared<const Stencil>(stencil.typed_for(variant.name)), variant};
  });
}

/// Of those that a folder holds or a wildcard gave, in order. Hidden ones are editors' leftovers.
std::vector<fs::path> stencil_files_among(std::vector<fs::path> files) {
  std::erase_if(files, [](const fs::path& file) {
    return file.extension() != stencil_suffix || file.filename().string().starts_with('.');
  });
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> stencil_files_in(const fs::path& folder, std::error_code& error) {
  return stencil_files_among({fs::directory_iterator(folder, error), {}});
}

/// A broken file is an error only if the pattern may mean it.
std::vector<SelectedVariant> variants_at_home(const fs::path& home, const std::string& pattern) {
  std::error_code error;
  const std::vector<fs::path> files = stencil_files_in(home / "stencils", error);
  if (error)
    fail("{}: {}; set STENCILBENCH_HOME to the folder that holds stencils/", (home / "stencils").string(),
         error.message());
  std::vector<SelectedVariant> variants;
  for (const fs::path& file : files) {
    try {
      for (SelectedVariant& variant : variants_in(file)) variants.push_back(std::move(variant));
    } catch (const UserError&) {
      if (glob_matches(pattern.substr(0, pattern.find('.')), file.stem())) throw;
    }
  }
  return variants;
}

std::vector<SelectedVariant> matching(std::vector<SelectedVariant> variants, const std::string& pattern) {
  std::vector<std::string> names = mapped(variants, [&](const SelectedVariant& variant) {
    return pattern.find('.') == std::string::npos ? variant.stencil->name() : variant.name();
  });
  std::erase_if(variants, [&](const SelectedVariant& variant) {
    return !glob_matches(pattern, variant.stencil->name()) && !glob_matches(pattern, variant.name());
  });
  if (variants.empty())
    fail("'{}' matches no stencil or variant; `stencilbench list` shows them.{}", pattern, suggestion(pattern, names));
  return variants;
}

void add_once(Selection& selection, const SelectedVariant& added) {
  for (const SelectedVariant& known : selection.variants) {
    if (known.stencil->name() != added.stencil->name()) continue;
    if (known.stencil->source.text != added.stencil->source.text) {
      fail("{} and {} both define the stencil '{}'; rename one", known.stencil->source.path, added.stencil->source.path,
           added.stencil->name());
    }
    if (known.name() == added.name()) return;
  }
  selection.variants.push_back(added);
}

/// The files of a folder or a wildcard. Nothing if the path is neither.
std::optional<std::vector<fs::path>> files_behind(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) {
    std::vector<fs::path> files = stencil_files_in(path, error);
    if (files.empty()) {
      fail("{}: {}", path.string(),
           error ? error.message() : "the folder holds no .stencil file; give one of GT4Py programs to --gt4py");
    }
    return files;
  }
  if (fs::exists(path, error) || path.string().find_first_of("*?[") == std::string::npos) return std::nullopt;
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  glob(path.c_str(), GLOB_NOSORT, nullptr, &matches);
  std::vector<fs::path> files = stencil_files_among({matches.gl_pathv, matches.gl_pathv + matches.gl_pathc});
  if (files.empty()) fail("'{}' matches no .stencil file", path.string());
  return files;
}

/// `suffix` is empty, or a dot and a pattern of variants, which not every file need have.
void select_from_files(Selection& selection, const std::vector<fs::path>& files, const std::string& suffix) {
  for (const fs::path& file : files) {
    std::vector<SelectedVariant> offered;
    try {
      offered = variants_in(file);
    } catch (const UserError& error) {
      if (std::ranges::count(selection.broken, file.string(), &BrokenVariant::path) == 0)
        selection.broken.push_back({{printable(file.stem().string()), "default"}, file, error.what()});
      selection.patterns.push_back(printable(file.stem().string()) + suffix);
      continue;
    }
    const std::string pattern = offered[0].stencil->name() + suffix;
    std::erase_if(offered,
                  [&](const auto& variant) { return !suffix.empty() && !glob_matches(pattern, variant.name()); });
    for (const SelectedVariant& variant : offered) add_once(selection, variant);
    if (!offered.empty()) selection.patterns.push_back(pattern);
  }
}

void select_by_path(Selection& selection, const std::string& selector, const fs::path& path) {
  const std::string variant = selector.substr(path.string().size());
  const std::string suffix = variant.empty() ? "" : "." + variant.substr(1);
  if (const auto files = files_behind(path)) {
    const std::size_t known = selection.patterns.size();
    select_from_files(selection, *files, suffix);
    if (selection.patterns.size() == known) fail("'{}': none of these files has such a variant", selector);
    return;
  }
  const std::vector<SelectedVariant> offered = variants_in(path);
  const std::string& pattern = selection.patterns.emplace_back(offered[0].stencil->name() + suffix);
  for (const SelectedVariant& selected : matching(offered, pattern)) add_once(selection, selected);
}

std::optional<fs::path> file_in(const std::string& selector, std::string_view suffix) {
  if (const std::size_t end = selector.rfind(std::string(suffix) + ":"); end != std::string::npos)
    return selector.substr(0, end + suffix.size());
  if (selector.ends_with(suffix)) return selector;
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> stencil_file_in(const std::string& selector) { return file_in(selector, stencil_suffix); }

std::optional<fs::path> python_file_in(const std::string& selector) { return file_in(selector, ".py"); }

std::optional<fs::path> path_in(const std::string& selector, const fs::path& base) {
  if (auto file = stencil_file_in(selector)) return file;
  if (auto file = python_file_in(selector)) return file;
  std::error_code absent;
  if (selector.find('/') != std::string::npos ||
      (!stencil_files_in(base / selector, absent).empty() &&
       !fs::exists(data_folder() / "stencils" / (selector + std::string(stencil_suffix)), absent)))
    return selector;
  return std::nullopt;
}

Selection select_variants(const std::vector<std::string>& selectors, const fs::path& home) {
  Selection selection;
  for (const std::string& selector : selectors.empty() ? std::vector<std::string>{"*"} : selectors) {
    if (const auto path = path_in(selector)) {
      select_by_path(selection, selector, *path);
      continue;
    }
    for (const SelectedVariant& variant : matching(variants_at_home(home, selector), selector))
      add_once(selection, variant);
    if (!selectors.empty()) selection.patterns.push_back(selector);
  }
  return selection;
}

std::optional<ReferenceSource> find_reference(const SelectedVariant& selected) {
  return selected.gt4py ? std::nullopt : find_reference(*selected.stencil);
}

std::optional<ReferenceSource> find_reference(const Stencil& stencil) {
  const fs::path beside = fs::absolute(stencil.source.path).lexically_normal().replace_extension(".cpp");
  std::vector<fs::path> places = {beside};
  if (beside.parent_path().filename() == "stencils")
    places.push_back(beside.parent_path().parent_path() / "references" / beside.filename());
  for (const fs::path& place : places) {
    if (!fs::exists(place)) continue;
    const fs::path own_header = place.parent_path() / "reference.hpp";
    const fs::path header = fs::exists(own_header) ? own_header : data_folder() / "references" / "reference.hpp";
    return ReferenceSource{place.string(), read_text_file(place, largest_reference),
                           read_text_file(header, largest_reference)};
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline driver
