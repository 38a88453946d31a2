// Each line of the list is a state and a name. The state is the hash of what was written, "open" or "gone". Lines are
// only added, and before the file is written, so neither a kill nor a second command in the folder loses one.

#include "support/output_folder.hpp"

#include <fstream>
#include <vector>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline support {
namespace {

namespace fs = std::filesystem;

constexpr const char* list_name = ".stencilbench-files";

struct ListedFile {
  std::string state;
  std::string name;
};

std::vector<ListedFile> listed_in(const fs::path& folder) {
  std::vector<ListedFile> files;
  std::ifstream list(folder / list_name);
  for (ListedFile file; std::getline(list, file.state, ' ') && std::getline(list, file.name);) files.push_back(file);
  return files;
}

Digest digest_of_output(const fs::path& file) { return digest_of(read_file(file, fs::file_size(file))); }

}  // namespace

bool OutputFolder::is_ours(const std::string& name) const {
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(folder_ / name, ignored))) return false;
  std::string content;
  bool is_open = false;
  for (const ListedFile& file : listed_in(folder_)) {
    if (file.name != name) continue;
    is_open = file.state == "open";
    if (content.empty()) content = digest_of_output(folder_ / name).hex();
    if (file.state == content) return true;
  }
  return is_open;
}

void OutputFolder::record(const std::string& name, const std::string& state) const {
  make_folder(folder_);
  if (!(std::ofstream(folder_ / list_name, std::ios::app) << state + " " + name + "\n" << std::flush))
    fail("{}: cannot write", (folder_ / list_name).string());
}

void OutputFolder::require_free(const std::string& name) const {
  require_writable(folder_ / name);
  if (std::error_code absent; fs::exists(fs::symlink_status(folder_ / name, absent)) && !is_ours(name)) {
    fail(
        "{}: stencilbench did not write this file, or it was edited since, so it is left as it is; move it, or name "
        "another folder",
        (folder_ / name).string());
  }
}

void OutputFolder::write(const std::string& name, std::string_view content) const {
  require_free(name);
  record(name, digest_of(content).hex());
  write_file(folder_ / name, content);
}

fs::path OutputFolder::claim(const std::string& name) const {
  require_free(name);
  record(name, "open");
  return folder_ / name;
}

void OutputFolder::seal(const std::string& name) const {
  record(name, is_ours(name) ? digest_of_output(folder_ / name).hex() : "gone");
}

void OutputFolder::remove(const std::string& name) const {
  if (!is_ours(name)) return;
  fs::remove(folder_ / name);
  record(name, "gone");
}

bool OutputFolder::remove_all() const {
  const std::vector<ListedFile> files = listed_in(folder_);
  if (files.empty()) return false;
  for (const fs::path& file : entries_of(folder_)) remove(file.filename());
  fs::remove(folder_ / list_name);
  std::error_code not_empty;
  fs::remove(folder_, not_empty);
  return true;
}

void require_replaceable(const fs::path& file, std::string_view mark, std::string_view kind) {
  constexpr std::size_t searched_bytes = 1U << 16U;
  require_writable(file);
  std::error_code ignored;
  // Such as /dev/stdout, which the shell may have pointed at a file.
  const bool is_stream = fs::absolute(file).string().starts_with("/dev/") && fs::is_symlink(file, ignored);
  if (is_stream || !fs::is_regular_file(file, ignored)) return;
  std::string start(searched_bytes, '\0');
  start.resize(std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  if (!trim(start).empty() && start.find(mark) == std::string::npos)
    fail("{}: this is no {} that stencilbench wrote, so it is left as it is; remove it, or name another file",
         file.string(), kind);
}

}  // namespace stencilbench::inline support
