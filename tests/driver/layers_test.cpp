// Reads the includes, since one build of everything links whatever they are.

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

/// By folder, the others that it includes.
using FolderUses = std::map<std::string, std::set<std::string>>;

/// Of the folders in harness/`prefix`. The files that lie beside them count as the folder ".".
FolderUses uses_within(const std::string& prefix) {
  const std::filesystem::path top = STENCILBENCH_SOURCE_DIR "/harness/" + prefix;
  const auto folder_of = [](const std::string& file) {
    return file.find('/') == std::string::npos ? "." : split(file, '/')[0];
  };
  const std::string start = "#include \"" + prefix;
  FolderUses uses;
  for (const auto& file : std::filesystem::recursive_directory_iterator(top)) {
    if (file.path().extension() != ".cpp" && file.path().extension() != ".hpp") continue;
    const std::string own = folder_of(file.path().lexically_relative(top));
    for (const std::string& line : split(read_file(file, 1'000'000), '\n')) {
      if (line.starts_with(start)) uses[own].insert(folder_of(split(line.substr(start.size()), '"')[0]));
    }
    uses[own].erase(own);
  }
  return uses;
}

/// What is left when each folder that uses none of the rest has been taken away: the circles, and all above them.
FolderUses circles_in(FolderUses uses) {
  for (std::size_t removed = 1; removed > 0;) {
    for (auto& entry : uses) std::erase_if(entry.second, [&](const std::string& used) { return !uses.contains(used); });
    removed = std::erase_if(uses, [](const auto& entry) { return entry.second.empty(); });
  }
  return uses;
}

TEST(Layers, NoLibrariesIncludeEachOther) {
  FolderUses uses = uses_within("");
  EXPECT_EQ(circles_in(uses), FolderUses());
  uses["support"].insert("cli");
  EXPECT_TRUE(circles_in(uses).contains("driver"));
}

TEST(Layers, NoFoldersOfTheDriverIncludeEachOther) {
  FolderUses uses = uses_within("driver/");
  EXPECT_EQ(circles_in(uses), FolderUses());
  uses["planning"].insert("tuning");
  EXPECT_TRUE(circles_in(uses).contains("planning"));
}

}  // namespace
}  // namespace stencilbench
