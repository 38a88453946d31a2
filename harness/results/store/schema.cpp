// Opening a Store: recognising the file, and bringing its tables up to date.

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "results/store.hpp"
#include "results/store/database.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace stencilbench::inline results {
namespace {

/// "STNB" in ASCII.
constexpr std::int64_t application_id = 0x53544E42;

/// Step N takes a database from version N to N + 1. Append steps; never edit one that has been released.
constexpr std::array schema_steps = {R"sql(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  uuid TEXT NOT NULL UNIQUE,
  arrival TEXT NOT NULL,
  started_at TEXT NOT NULL,
  finished INTEGER NOT NULL,
  origin TEXT NOT NULL,
  command_line TEXT NOT NULL,
  git_commit TEXT NOT NULL,
  dirty INTEGER NOT NULL,
  compiler TEXT NOT NULL,
  harness_version TEXT NOT NULL,
  runtime_digest TEXT NOT NULL,
  machine_fingerprint TEXT NOT NULL,
  machine_description TEXT NOT NULL
);
CREATE TABLE run_selection (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  pattern TEXT NOT NULL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
CREATE TABLE run_settings (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (run_id, key)
) WITHOUT ROWID;
CREATE TABLE bandwidth (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  kernel TEXT NOT NULL,
  threads INTEGER NOT NULL,
  cache TEXT NOT NULL,
  bytes_per_second REAL NOT NULL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
CREATE TABLE cases (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name TEXT NOT NULL,
  status TEXT NOT NULL,
  seconds REAL,
  message TEXT NOT NULL,
  reference_name TEXT NOT NULL,
  compulsory_bytes INTEGER NOT NULL,
  bundle_digest TEXT NOT NULL,
  stencil TEXT,
  variant TEXT,
  implementation TEXT,
  backend TEXT,
  grid TEXT,
  levels INTEGER,
  fusion TEXT,
  chiplets INTEGER,
  threads INTEGER,
  cache TEXT,
  replay_outcome TEXT,
  replay_run_uuid TEXT,
  replay_note TEXT,
  UNIQUE (run_id, name)
);
CREATE TABLE case_facts (
  case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
  kind TEXT NOT NULL,
  key TEXT NOT NULL,
  value,
  PRIMARY KEY (case_id, kind, key)
) WITHOUT ROWID;
CREATE TABLE samples (
  case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
  replayed INTEGER NOT NULL,
  position INTEGER NOT NULL,
  process INTEGER NOT NULL,
  round INTEGER NOT NULL,
  seconds REAL NOT NULL,
  PRIMARY KEY (case_id, replayed, position)
) WITHOUT ROWID;
CREATE TABLE bundles (digest TEXT NOT NULL PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE baselines (name TEXT NOT NULL PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES runs) WITHOUT ROWID;
CREATE TABLE aliases (old_name TEXT NOT NULL PRIMARY KEY, new_name TEXT NOT NULL) WITHOUT ROWID;
)sql",
                                     R"sql(
CREATE TABLE acceptances (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  baseline TEXT NOT NULL,
  accepted_at TEXT NOT NULL,
  user TEXT NOT NULL,
  reason TEXT NOT NULL,
  verdict TEXT NOT NULL,
  UNIQUE (run_id, baseline, accepted_at, reason)
);
)sql",
                                     R"sql(
-- Version 0.1.0 did not charge a call for its write-backs.
INSERT OR IGNORE INTO run_settings
  SELECT id, 'timing_method', 'without write-backs' FROM runs WHERE harness_version = '0.1.0' AND NOT EXISTS (
    SELECT 1 FROM cases JOIN case_facts ON case_id = cases.id
    WHERE run_id = runs.id AND key = 'probe_bytes_per_second');
-- It said only in words whether a case was validated, and named OpenACC's compiler only among the run's.
INSERT OR IGNORE INTO case_facts
  SELECT id, 'detail', 'validated', iif(message = 'compiled only', 'false', 'true') FROM cases
  WHERE status = 'untimed' AND bundle_digest != '';
INSERT OR IGNORE INTO case_facts
  SELECT cases.id, 'detail', 'openacc_compiler', compiler FROM cases JOIN runs ON runs.id = run_id
  WHERE implementation = 'reference' AND backend IN ('cuda', 'hip') AND harness_version = '0.1.0' AND compiler != '';
-- A sum of imported timers that states no weights counted each part once, however often it was called.
INSERT OR IGNORE INTO case_facts
  SELECT case_id, 'detail', 'method/kinds of sum',
    iif(count(*) > 1, 'weighed by calls', 'each part once; import it again with --replace') FROM case_facts
  WHERE kind = 'detail' AND key IN ('sum_of', 'weights', 'weighed_by_calls')
  GROUP BY case_id HAVING max(key = 'sum_of');
-- Only the command line said that a run was an ablation, or which files it was imported from.
INSERT OR IGNORE INTO run_settings
  SELECT id, 'ablation', 'true' FROM runs WHERE command_line GLOB '* --ablate*' AND command_line NOT GLOB 'import *';
INSERT OR IGNORE INTO run_settings
  SELECT id, 'imported_file', replace(substr(command_line, 8), ' --pool', '') FROM runs
  WHERE command_line GLOB 'import *';
)sql"};

constexpr auto schema_version = static_cast<std::int64_t>(schema_steps.size());

void refuse_newer_version(const Database& database, std::int64_t version) {
  if (version < 0) database.fail_as_damaged("its schema version is negative");
  if (version <= schema_version) return;
  fail("{}: comes from a newer version of stencilbench (schema {}; this one reads up to {}). Please upgrade.",
       database.path().string(), version, schema_version);
}

/// Judges by the raw header, since even a query could change another program's file by replaying its journal.
void refuse_strange_file(const Database& database) {
  constexpr std::size_t header_size = 100;
  constexpr std::size_t version_offset = 60;
  constexpr std::size_t application_offset = 68;
  const std::string header = database.raw_start(header_size);
  const auto big_endian = [&](std::size_t offset) {
    std::int64_t number = 0;
    for (const char byte : header.substr(offset, 4)) number = number * 256 + static_cast<unsigned char>(byte);
    return number;
  };
  if (header.empty()) return;
  const std::string file = database.path().string();
  if (!header.starts_with("SQLite format 3")) fail("{}: not a stencilbench database: it is not an SQLite file", file);
  if (header.size() < header_size) database.fail_as_damaged("it ends inside its header");
  if (big_endian(application_offset) != application_id) {
    fail("{}: not a stencilbench database: it is another program's SQLite file", file);
  }
  refuse_newer_version(database, big_endian(version_offset));
}

/// SQLite would delete any file of the journal's name.
void refuse_strange_journal(const std::filesystem::path& database) {
  std::error_code unknown;
  const std::string journal = std::filesystem::weakly_canonical(database, unknown).string() + "-journal";
  constexpr std::string_view magic = "\xD9\xD5\x05\xF9\x20\xA1\x63\xD7";
  std::string start(magic.size(), '\0');
  std::ifstream(journal, std::ios::binary).read(start.data(), std::ssize(start));
  // A journal starts with zeros until it has been synced.
  const auto fits = [](char found, char wanted) { return found == wanted || found == 0; };
  if (std::equal(start.begin(), start.end(), magic.begin(), fits)) return;
  fail("{}: has the name of the database's journal, but is none; rename it", journal);
}

/// 0 for an empty file.
std::int64_t checked_version(Database& database) {
  const Transaction snapshot(database, Transaction::reading);
  const std::int64_t version = database.value<std::int64_t>("PRAGMA user_version").value_or(0);
  refuse_newer_version(database, version);
  // SQLite notices missing pages, but reads a missing part of the last one as zeros.
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(database.path(), unknown);
  const auto page_size = database.value<std::uintmax_t>("PRAGMA page_size").value_or(1);
  if (!unknown && size % page_size != 0) database.fail_as_damaged("it ends inside a page");
  return version;
}

void upgrade(Database& database) {
  Transaction transaction(database, Transaction::writing);
  // Read again under the lock: another process may have been first.
  for (std::int64_t step = checked_version(database); step < schema_version; ++step) {
    database.execute_script(schema_steps.at(static_cast<std::size_t>(step)));
  }
  database.execute_script(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, schema_version));
  transaction.commit();
}

enum class Access : std::uint8_t { read, change, create };

std::unique_ptr<Database> open_database(const std::filesystem::path& path, Access access) {
  const bool create = access == Access::create;
  if (path.empty()) fail("the database's file name is empty");
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (!std::filesystem::status_known(status)) fail("{}: cannot open: {}", path.string(), error.message());
  if (!std::filesystem::exists(status)) {
    if (!create) fail("{}: no such database; `run` or `import` makes one, and --db names another", path.string());
    if (path.has_parent_path()) make_folder(path.parent_path());
  } else if (!std::filesystem::is_regular_file(status)) {
    fail("{}: not a stencilbench database: it is a folder or a special file", path.string());
  }
  refuse_strange_journal(path);
  auto database = std::make_unique<Database>(path, create);
  refuse_strange_file(*database);
  database->configure();
  const std::int64_t version = checked_version(*database);
  if (version == 0 && !create) fail("{}: not a stencilbench database: it is empty", path.string());
  if (version < schema_version) {
    // A reader's file may be read-only, or someone else's.
    if (access == Access::read) database->move_to_private_copy();
    upgrade(*database);
  }
  if (access == Access::read) database->execute_script("PRAGMA query_only = ON");
  return database;
}

}  // namespace

Store Store::open_for_reading(const std::filesystem::path& path) { return Store(open_database(path, Access::read)); }

Store Store::open_for_writing(const std::filesystem::path& path) { return Store(open_database(path, Access::create)); }

Store Store::open_existing(const std::filesystem::path& path) { return Store(open_database(path, Access::change)); }

Store::Store(std::unique_ptr<Database> database) : database_(std::move(database)) {}
Store::Store(Store&& other) noexcept = default;
Store& Store::operator=(Store&& other) noexcept = default;
Store::~Store() = default;

const std::filesystem::path& Store::path() const { return database_->path(); }

}  // namespace stencilbench::inline results
