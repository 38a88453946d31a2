#include "results/store/database.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "results/store/folder_locking.hpp"
#include "support/error.hpp"
#include "support/folder_lock.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// Long enough to wait for a large merge.
constexpr int busy_timeout_seconds = 300;

bool is_failure_to_lock(int extended_code) {
  return extended_code == SQLITE_IOERR_LOCK || extended_code == SQLITE_IOERR_RDLOCK ||
         extended_code == SQLITE_IOERR_UNLOCK || extended_code == SQLITE_IOERR_CHECKRESERVEDLOCK;
}

}  // namespace

void Rows::Reset::operator()(sqlite3_stmt* statement) const {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

bool Rows::next() {
  column_ = 0;
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_->check(code);
  return code == SQLITE_ROW;
}

void Rows::bind(int index, std::int64_t value) { database_->check(sqlite3_bind_int64(statement_.get(), index, value)); }

void Rows::bind(int index, double value) { database_->check(sqlite3_bind_double(statement_.get(), index, value)); }

void Rows::bind(int index, std::string_view value) {
  const char* text = value.empty() ? "" : value.data();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
  database_->check(sqlite3_bind_text64(statement_.get(), index, text, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Rows::is_null(int column) const { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }

void Rows::read_column(int column, std::int64_t& value) const {
  value = sqlite3_column_int64(statement_.get(), column);
}

void Rows::read_column(int column, double& value) const {
  // SQLite stores NaN as NULL.
  value = is_null(column) ? std::numeric_limits<double>::quiet_NaN() : sqlite3_column_double(statement_.get(), column);
}

void Rows::read_column(int column, std::string& value) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  value.assign(text == nullptr ? "" : text, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column)));
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }

void Database::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(std::filesystem::path path, bool create) : path_(std::move(path)) {
  // Even a reader asks to write, to roll back what a killed writer left; SQLite settles for read-only if it must.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
  // With the dot, SQLite gives no special meaning to ":memory:" or "file:...". An absolute path replaces it.
  const std::filesystem::path plain = "." / path_;
  const auto connect = [&](const char* vfs) {
    sqlite3* connection = nullptr;
    const int code = sqlite3_open_v2(plain.c_str(), &connection, flags, vfs);
    connection_.reset(connection);
    check(code);
  };
  const bool forced = folder_locks_are_forced();
  if (!forced) connect(nullptr);
  connect(folder_locking_vfs(!forced && !lacks_file_locks(connection_.get())));
}

void Database::move_to_private_copy() {
  sqlite3* opened = nullptr;
  // With no name, it lies in memory or in a file that is already unlinked.
  const int code = sqlite3_open_v2("", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  std::unique_ptr<sqlite3, Close> copy(opened);
  check(code);
  sqlite3_backup* backup = sqlite3_backup_init(opened, "main", connection_.get(), "main");
  const int copied = backup == nullptr ? SQLITE_NOMEM : sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (copied != SQLITE_DONE) check(copied);
  statements_.clear();
  connection_ = std::move(copy);
  configure();
}

std::string Database::raw_start(std::size_t size) const {
  // Through SQLite's handle, because closing one of our own would drop every lock that the process has on the file.
  sqlite3_file* file = nullptr;
  check(sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_FILE_POINTER, &file));
  std::error_code error;
  const std::uintmax_t file_size = std::filesystem::file_size(path_, error);
  if (error) fail("{}: cannot read: {}", path_.string(), error.message());
  std::string bytes(std::min(size, static_cast<std::size_t>(file_size)), '\0');
  const int code =
      bytes.empty() ? SQLITE_OK : file->pMethods->xRead(file, bytes.data(), static_cast<int>(bytes.size()), 0);
  if (code != SQLITE_IOERR_SHORT_READ) check(code);
  return bytes;
}

void Database::configure() {
  check(sqlite3_busy_timeout(connection_.get(), busy_timeout_seconds * 1000));
  // Files come from other people. Ours have no triggers or views, so none gets to run.
  for (const int feature :
       {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    check(sqlite3_db_config(connection_.get(), feature, 0, nullptr));
  }
  execute_script("PRAGMA foreign_keys = ON; PRAGMA cell_size_check = ON");
}

void Database::execute_script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::last_inserted_id() const { return sqlite3_last_insert_rowid(connection_.get()); }

void Database::fail_as_damaged(std::string_view cause) const {
  fail("{}: the database is damaged or cut short ({}); restore it from a copy", path_.string(), printable(cause));
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  auto known = statements_.find(sql);
  if (known == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
    known = statements_.emplace(sql, statement).first;
  }
  return known->second.get();
}

void Database::check(int code) const {
  if (code == SQLITE_OK) return;
  const std::string file = path_.string();
  const int cause = sqlite3_extended_errcode(connection_.get());
  const int system_error = sqlite3_system_errno(connection_.get());
  const char* system_cause = system_error == 0 ? sqlite3_errstr(code) : std::strerror(system_error);
  constexpr std::string_view reassurance = "The cases stored so far are safe";
  switch (code & 0xFF) {
    case SQLITE_FULL: fail("{}: the disk is full. {}.", file, reassurance);
    case SQLITE_IOERR:
      if (cause == overtaken_by_writer) {
        fail("{}: another process began to write it during this read, which no lock here could prevent; try again",
             file);
      }
      if (is_failure_to_lock(cause)) {
        fail("{}: cannot lock: {}; STENCILBENCH_LOCKS=folder does without the file system's locks. {}.", file,
             system_cause, reassurance);
      }
      fail("{}: {}; check the disk's space and quota. {}.", file, system_cause, reassurance);
    case SQLITE_BUSY: {
      const std::string holder = describe_folder_lock_holder(connection_.get());
      fail("{}: another process has held it for {} s. {}.{}", file, busy_timeout_seconds, reassurance,
           holder.empty() ? "" : " It is " + holder);
    }
    case SQLITE_CANTOPEN: fail("{}: cannot open the database or its journal: {}", file, system_cause);
    case SQLITE_NOMEM: fail("{}: out of memory. {}.", file, reassurance);
    case SQLITE_READONLY:
      if (cause == SQLITE_READONLY_ROLLBACK)
        fail("{0}: a write was interrupted; open it once with write access, or copy it with {0}-journal", file);
      if (cause == SQLITE_READONLY_DBMOVED)
        fail("{}: another process removed or replaced the database while it was open", file);
      fail("{}: cannot write: the database or its folder is read-only", file);
    default: fail_as_damaged(sqlite3_errmsg(connection_.get()));
  }
}

Transaction::Transaction(Database& database, Kind kind)
    : database_(database), outermost_(sqlite3_get_autocommit(database.connection_.get()) != 0) {
  // A writer locks at once: one that upgraded a read lock would be refused instead of waiting its turn.
  if (outermost_) database_.execute(kind == writing ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (outermost_ && sqlite3_get_autocommit(connection) == 0) {
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Transaction::commit() {
  if (outermost_) database_.execute("COMMIT");
}

}  // namespace stencilbench::inline results
