#include "driver/edited_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

struct ListItem {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<std::string> comments;
};

/// Past the string, comment or other character that starts there.
std::size_t end_of_json_token(const std::string& text, std::size_t at) {
  if (text.compare(at, 2, "//") == 0) return std::min(text.find('\n', at), text.size());
  if (text.compare(at, 2, "/*") == 0) return text.find("*/", at + 2) + 2;
  if (text[at] != '"') return at + 1;
  for (++at; text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

/// The last one stands for the closing bracket.
std::vector<ListItem> items_of_list(const std::string& text, const std::string& key) {
  std::vector<ListItem> items;
  std::string open;
  std::string last_string;
  for (std::size_t at = 0; at < text.size(); at = end_of_json_token(text, at)) {
    char letter = text[at];
    if (letter == '"') last_string = text.substr(at + 1, end_of_json_token(text, at) - at - 2);
    // Any other list is passed over as an object would be.
    if (letter == '[' && open == "{" && last_string != key) letter = '{';
    if (open == "{[" && (letter == '{' || letter == ']')) items.push_back({at});
    if (letter == '/' && open.starts_with("{[{"))
      items.back().comments.push_back(text.substr(at, end_of_json_token(text, at) - at));
    if (letter == '{' || letter == '[') open += letter;
    if (letter == '}' || letter == ']') open.pop_back();
    if (letter == '}' && open == "{[") items.back().end = at + 1;
  }
  return items;
}

}  // namespace

nlohmann::ordered_json parse_strict_json(const std::string& text, const char* what, int deepest,
                                         const char* advice_on_repeats) {
  using Json = nlohmann::ordered_json;
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > deepest) fail("the JSON is nested deeper than {} can be", what);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    // The parser would keep the last, and drop the others silently.
    if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second)
      fail("the key {} appears twice in one object; {}", value.dump(), advice_on_repeats);
    return true;
  };
  try {
    return Json::parse(text, check, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("broken JSON:{}", message.substr(message.find(']') + 1));
  }
}

std::string with_list_item(const std::string& text, const std::string& key, std::size_t index,
                           const std::string& object) {
  const std::string new_line = "\n    ";
  const std::vector<ListItem> items = items_of_list(text, key);
  const ListItem& old = items.at(index);
  std::vector<std::string> lines = old.comments;
  lines.push_back(join(split(object, '\n'), new_line));
  const std::string item = join(lines, new_line);
  if (index + 1 < items.size()) return text.substr(0, old.begin) + item + text.substr(old.end);
  std::string before = text.substr(0, text.find_last_not_of(" \t\n", old.begin - 1) + 1);
  if (index > 0) before.insert(items[index - 1].end, ",");
  return before + new_line + item + "\n  " + text.substr(old.begin);
}

}  // namespace stencilbench::inline driver
