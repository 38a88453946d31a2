#pragma once

#include <sqlite3.h>

#include "results/sample_run.hpp"
#include "results/store.hpp"
#include "support/files.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

/// Inside a test, the bare name means GoogleTest's Test::Run.
using StoredRun = Run;

inline std::string bytes_of(const std::filesystem::path& file) { return read_file(file, 100'000'000); }

/// As another program would.
inline void run_sql(const std::filesystem::path& file, const std::string& sql) {
  sqlite3* connection = nullptr;
  sqlite3_open(file.c_str(), &connection);
  EXPECT_EQ(sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(connection);
  sqlite3_close(connection);
}

/// The run as a store returns it.
inline Run stored_as(Run run, std::int64_t id, bool foreign = false) {
  run.info.id = id;
  run.info.foreign = foreign;
  return run;
}

}  // namespace stencilbench
