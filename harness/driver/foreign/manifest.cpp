#include "driver/foreign/manifest.hpp"

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr std::size_t manifest_limit = 100'000;
constexpr std::int64_t largest_nproma = 100'000'000;

/// Blanks part the words, but not within quotes or brackets. `#` starts a comment.
std::vector<std::string> manifest_words(const std::string& line) {
  std::vector<std::string> words(1);
  bool in_quotes = false;
  bool in_brackets = false;
  for (const char letter : line) {
    if (letter == '"') {
      in_quotes = !in_quotes;
    } else if (in_quotes || (letter != ' ' && letter != '\t' && letter != '#')) {
      words.back() += letter;
      if (!in_quotes && (letter == '(' || letter == ')')) in_brackets = letter == '(';
    } else if (letter == '#') {
      break;
    } else if (!in_brackets) {
      words.emplace_back();
    }
  }
  if (in_quotes || in_brackets) fail("a {} is not closed", in_quotes ? "quote" : "bracket");
  std::erase(words, "");
  return words;
}

class ManifestParser {
 public:
  explicit ManifestParser(const std::filesystem::path& file) { manifest_.file = file; }

  Manifest run() {
    for (const std::string& line : split(read_text_file(manifest_.file, manifest_limit), '\n')) {
      ++line_;
      try {
        take_line(line);
      } catch (const UserError& error) {
        fail("{}:{}: {}", manifest_.file.string(), line_, printable(error.what()));
      }
    }
    complete();
    return std::move(manifest_);
  }

 private:
  void take_line(const std::string& line) {
    words_ = manifest_words(line);
    if (words_.empty()) return;
    const std::vector<std::string> keys = {"stencil", "sources",  "library",   "flags",    "directives",
                                           "device",  "language", "routine",   "setup",    "teardown",
                                           "layout",  "tables",   "temporary", "arguments"};
    const bool is_key = contains(keys, words_[0]);
    const bool continues = (line.starts_with(' ') || line.starts_with('\t')) && takes_list() && !is_key;
    if (!continues) {
      key_ = words_[0];
      words_.erase(words_.begin());
      require_choice("keyword", key_, keys);
      if (!seen_.insert(key_).second && !takes_list() && key_ != "temporary") fail("'{}' is given twice", key_);
    }
    takes_list() ? take_list() : take_setting();
  }

  bool takes_list() const { return key_ == "sources" || key_ == "flags" || key_ == "arguments"; }

  void take_list() {
    for (std::string& word : words_) {
      if (key_ != "arguments") {
        (key_ == "sources" ? manifest_.sources : manifest_.flags).push_back(word);
        continue;
      }
      // As in the routine's own list.
      if (word.ends_with(',')) word.pop_back();
      if (!word.empty()) manifest_.arguments.push_back({word, line_});
    }
  }

  const std::string& only_word() const {
    if (words_.size() != 1) fail("'{}' takes one word", key_);
    return words_[0];
  }

  const std::string& one_of(const std::vector<std::string>& choices) const {
    require_choice("value of '" + key_ + "'", only_word(), choices);
    return words_[0];
  }

  void take_setting() {
    if (key_ == "stencil") {
      const std::size_t dot = only_word().find('.');
      manifest_.stencil = words_[0].substr(0, dot);
      if (dot != std::string::npos) manifest_.variants = words_[0].substr(dot + 1);
    }
    if (key_ == "library") manifest_.library = only_word();
    if (key_ == "routine") manifest_.routine = only_word();
    if (key_ == "setup") manifest_.set_up = only_word();
    if (key_ == "teardown") manifest_.tear_down = only_word();
    if (key_ == "device") manifest_.device = *find_named<Backend>(one_of({"cpu", "cuda", "hip"}));
    if (key_ == "language") manifest_.is_fortran = one_of({"c", "fortran"}) == "fortran";
    if (key_ == "directives") {
      const std::string& name = one_of({"openmp", "openacc", "none"});
      manifest_.directives = name == "openmp" ? Directives::openmp
                             : name == "none" ? Directives::none
                                              : Directives::openacc;
    }
    if (key_ == "layout") take_layout();
    if (key_ == "tables") {
      const std::string rest = join(words_, " ");
      if (rest != "from 0" && rest != "from 1") fail("write 'tables from 0' or 'tables from 1'");
      manifest_.first_index = rest == "from 1" ? 1 : 0;
    }
    if (key_ == "temporary") take_temporary();
  }

  void take_layout() {
    if (words_.empty() || words_[0] != "blocks") {
      const bool is_by_columns = one_of({"levels-contiguous", "elements-contiguous", "blocks"}) == "levels-contiguous";
      manifest_.layout = is_by_columns ? Manifest::Layout::by_columns : Manifest::Layout::by_levels;
      return;
    }
    manifest_.layout = Manifest::Layout::blocks;
    if (words_.size() == 2 && words_[1] == "all") return;
    manifest_.nproma = words_.size() == 2 ? parse_integer(words_[1]).value_or(0) : 0;
    if (manifest_.nproma < 1 || manifest_.nproma > largest_nproma)
      fail("write 'layout blocks NPROMA', with a number from 1 to {}, or 'all' for one block", largest_nproma);
  }

  void take_temporary() {
    const auto type = words_.size() == 3 ? find_value_type(words_[2]) : ValueType::real;
    const auto shape = words_.size() == 2 || words_.size() == 3 ? parse_shape(words_[1]) : std::nullopt;
    if (!type || !shape || !shape->elements)
      fail("write 'temporary NAME edge,K', and then its type unless that is double");
    manifest_.temporaries.push_back({words_[0], Role::temporary, *type, *shape});
  }

  void complete() {
    const std::string file = manifest_.file.string();
    for (const char* key : {"stencil", "routine", "layout", "arguments"}) {
      if (!seen_.contains(key)) fail("{}: the line '{}' is missing", file, key);
    }
    if (manifest_.sources.empty() == manifest_.library.empty()) fail("{}: give either 'sources' or a 'library'", file);
    if (!manifest_.library.empty() && !manifest_.flags.empty()) fail("{}: a built library takes no 'flags'", file);
    if (!seen_.contains("language")) {
      manifest_.is_fortran = std::ranges::any_of(
          manifest_.sources, [](const std::string& source) { return language_of(source) == SourceLanguage::fortran; });
    }
    if (!seen_.contains("tables") && manifest_.layout == Manifest::Layout::blocks) manifest_.first_index = 1;
  }

  Manifest manifest_;
  int line_ = 0;
  std::string key_;
  /// Those of the line that follow its keyword.
  std::vector<std::string> words_;
  std::set<std::string> seen_;
};

}  // namespace

Manifest parse_manifest(const std::filesystem::path& file) { return ManifestParser(file).run(); }

}  // namespace stencilbench::inline driver
