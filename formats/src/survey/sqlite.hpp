// SQLite, with destructors and with errors that name the file.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stretto/formats/base/csv.hpp"
#include "stretto/formats/base/file.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace stretto {

/// Another process holds the database, and did not let go in time.
class DatabaseBusy : public OutputError {
  using OutputError::OutputError;
};

/// One thread uses it at a time. It throws InputError for a damaged file, and otherwise
/// OutputError.
class SqlConnection {
 public:
  SqlConnection(Path path, bool may_create, int wait_ms);

  const Path& path() const { return path_; }
  void execute(const std::string& sql) const;
  /// The first value of the first row.
  Index integer(const std::string& sql) const;
  Index last_row_id() const;

 private:
  friend class SqlStatement;
  void check(int status) const;

  Path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class SqlStatement {
 public:
  SqlStatement(const SqlConnection& connection, const std::string& sql);

  /// Starts again with these parameters.
  SqlStatement& with(std::span<const TableCell> parameters);
  SqlStatement& with(std::initializer_list<TableCell> parameters) {
    return with(std::span(parameters.begin(), parameters.size()));
  }
  /// Runs on to the next row, and returns whether there is one.
  bool next();

  // The columns of that row. NULL gives 0 or "". A column declared BOOLEAN gives a bool cell.
  TableCell cell(int column) const;
  Index integer(int column) const;
  double number(int column) const;
  std::string text(int column) const;

 private:
  const SqlConnection& connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

}  // namespace stretto
