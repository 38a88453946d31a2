#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/error.hpp"

namespace stencilbench {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// The folder with cases/, grids/ and results-samples/, or an empty path.
inline std::filesystem::path test_data() {
  const char* folder = std::getenv("STENCILBENCH_TEST_DATA");
  return folder == nullptr ? "" : folder;
}

#define SKIP_WITHOUT_TEST_DATA() \
  if (::stencilbench::test_data().empty()) GTEST_SKIP() << "STENCILBENCH_TEST_DATA is not set"

/// True under `scripts/test.sh --full`, which runs whole matrices in place of subsets.
inline bool full_test_run() { return std::getenv("STENCILBENCH_TEST_FULL") != nullptr; }

#define SKIP_UNLESS_FULL() \
  if (!::stencilbench::full_test_run()) GTEST_SKIP() << "runs with scripts/test.sh --full"

/// The message of the UserError that `action` throws.
template <class Action>
std::string user_error_of(Action action) {
  try {
    action();
  } catch (const UserError& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace stencilbench
