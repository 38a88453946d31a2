#include "driver/strict_json.hpp"

#include <nlohmann/json.hpp>

#include <set>
#include <vector>

#include "support/error.hpp"

namespace stencilbench::inline driver {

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

}  // namespace stencilbench::inline driver
