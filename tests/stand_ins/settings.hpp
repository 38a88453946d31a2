#pragma once

#include <cstdlib>
#include <string>

#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))

namespace stand_in {

/// The environment variable STAND_IN_<name>. It is read at every use, so a test can change it.
inline std::string setting(const std::string& name, const std::string& otherwise = "") {
  const char* value = std::getenv(("STAND_IN_" + name).c_str());
  return value == nullptr ? otherwise : value;
}

inline int number_setting(const std::string& name, int otherwise) {
  return std::stoi(setting(name, std::to_string(otherwise)));
}

}  // namespace stand_in
