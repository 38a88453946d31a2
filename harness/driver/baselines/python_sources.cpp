#include "driver/baselines/python_sources.hpp"

#include <nlohmann/json.hpp>

namespace stencilbench::inline driver {

std::vector<WrittenFile> python_files_in(const std::string& sources) {
  std::vector<WrittenFile> files;
  try {
    for (const nlohmann::json& file : nlohmann::json::parse(sources)) {
      files.push_back({file.at("name").get<std::string>(), file.at("text").get<std::string>(),
                       file.at("used").get<std::set<std::size_t>>()});
    }
  } catch (const nlohmann::json::exception&) {
    return {};
  }
  return files;
}

}  // namespace stencilbench::inline driver
