#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/named.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace stencilbench::inline results {

class Database;

/// The rows of a query. A query's text can be in use only once at a time, since its statement is reused.
class Rows {
 public:
  Rows(const Database& database, sqlite3_stmt* statement) : database_(&database), statement_(statement) {}

  /// Moves to the next row, if there is one.
  bool next();
  /// Reads the row's next columns, in order.
  template <class... Values>
  Rows& read(Values&... values) {
    (read_column(column_++, values), ...);
    return *this;
  }

 private:
  friend class Database;
  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };

  void bind(int index, std::int64_t value);
  void bind(int index, double value);
  void bind(int index, std::string_view value);
  void bind(int index, std::integral auto value) { bind(index, static_cast<std::int64_t>(value)); }
  void bind(int index, Named auto value) { bind(index, std::string_view(name_of(value))); }
  template <class Value>
  void bind(int index, const std::optional<Value>& value) {
    if (value) bind(index, *value);
  }

  bool is_null(int column) const;
  void read_column(int column, std::int64_t& value) const;
  void read_column(int column, double& value) const;
  void read_column(int column, std::string& value) const;
  template <std::integral Value>
  void read_column(int column, Value& value) const {
    std::int64_t wide = 0;
    read_column(column, wide);
    value = static_cast<Value>(wide);
  }
  template <class Value>
  void read_column(int column, std::optional<Value>& value) const {
    value.reset();
    if (!is_null(column)) read_column(column, value.emplace());
  }

  /// Nothing for a word that we do not know.
  template <Named Value>
  void read_column(int column, std::optional<Value>& value) const {
    std::string name;
    read_column(column, name);
    value = find_named<Value>(name);
  }

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, Reset> statement_;
  int column_ = 0;
};

/// The first column of every row.
template <class Value>
std::vector<Value> read_list(Rows rows) {
  std::vector<Value> values;
  while (rows.next()) rows.read(values.emplace_back());
  return values;
}

/// The second column of every row, by the first.
template <class Value>
std::map<std::string, Value> read_pairs(Rows rows) {
  std::map<std::string, Value> pairs;
  for (std::string key; rows.next();) rows.read(key).read(pairs[key]);
  return pairs;
}

/// A connection to an SQLite file. Values reach SQL only as bound parameters, and every failure is a UserError.
class Database {
 public:
  /// Reads and changes nothing yet, apart from making an empty file if `create` is set.
  Database(std::filesystem::path path, bool create);

  const std::filesystem::path& path() const { return path_; }
  /// The first bytes of the file as they are, without the recovery that SQLite performs before any query.
  std::string raw_start(std::size_t size) const;
  /// Call once the file is known to be ours, before any query.
  void configure();
  /// From here on, the file is neither read nor changed.
  void move_to_private_copy();

  template <class... Values>
  Rows query(std::string_view sql, const Values&... values) {
    Rows rows(*this, prepared(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, values), ...);
    return rows;
  }
  /// The first column of the first row, unless there is none or it is NULL.
  template <class Result, class... Values>
  std::optional<Result> value(std::string_view sql, const Values&... values) {
    std::optional<Result> result;
    if (Rows rows = query(sql, values...); rows.next()) rows.read(result);
    return result;
  }
  template <class... Values>
  void execute(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }
  /// Several statements without parameters.
  void execute_script(const std::string& sql);
  std::int64_t last_inserted_id() const;

  [[noreturn]] void fail_as_damaged(std::string_view cause) const;

 private:
  friend class Rows;
  friend class Transaction;
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* prepared(std::string_view sql);
  void check(int code) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, Close> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
};

/// Rolls back unless committed. Inside another transaction it is just a part of that one.
class Transaction {
 public:
  enum Kind : std::uint8_t { reading, writing };

  Transaction(Database& database, Kind kind);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Database& database_;
  bool outermost_;
};

}  // namespace stencilbench::inline results
