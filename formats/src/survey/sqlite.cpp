#include "survey/sqlite.hpp"

#include <sqlite3.h>

#include <string_view>
#include <utility>

namespace stretto {
namespace {

struct Binder {
  int operator()(std::monostate /*blank*/) const { return sqlite3_bind_null(statement, place); }
  int operator()(bool value) const { return sqlite3_bind_int(statement, place, value ? 1 : 0); }
  int operator()(Index value) const { return sqlite3_bind_int64(statement, place, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, place, value); }
  int operator()(const std::string& value) const {
    return value.empty() ? sqlite3_bind_null(statement, place)
                         : sqlite3_bind_text64(statement, place, value.data(), value.size(),
                                               SQLITE_TRANSIENT, SQLITE_UTF8);
  }

  sqlite3_stmt* statement;
  int place;
};

}  // namespace

SqlConnection::SqlConnection(Path path, bool may_create, int wait_ms)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  // SQLite gives names such as ":memory:" a meaning of their own, but not an absolute path.
  const int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create ? SQLITE_OPEN_CREATE : 0);
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(entry_name(path_).c_str(), &opened, flags, nullptr);
  handle_.reset(opened);
  check(status);
  sqlite3_busy_timeout(opened, wait_ms);
}

void SqlConnection::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) {
    return;
  }
  const std::string cause = sqlite3_errmsg(handle_.get());
  if (status == SQLITE_BUSY) {
    throw DatabaseBusy(path_, "is held by another program; try again once that has finished");
  }
  if (status == SQLITE_NOTADB || status == SQLITE_CORRUPT || status == SQLITE_ERROR) {
    throw InputError(path_, "is not a whole survey: " + cause);
  }
  throw OutputError(path_, cause);
}

void SqlConnection::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Index SqlConnection::integer(const std::string& sql) const {
  SqlStatement query(*this, sql);
  return query.next() ? query.integer(0) : 0;
}

Index SqlConnection::last_row_id() const {
  return sqlite3_last_insert_rowid(handle_.get());
}

SqlStatement::SqlStatement(const SqlConnection& connection, const std::string& sql)
    : connection_(connection), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  connection.check(
      sqlite3_prepare_v2(connection.handle_.get(), sql.c_str(), -1, &prepared, nullptr));
  handle_.reset(prepared);
}

SqlStatement& SqlStatement::with(std::span<const TableCell> parameters) {
  sqlite3_reset(handle_.get());
  int place = 0;
  for (const TableCell& parameter : parameters) {
    connection_.check(std::visit(Binder{handle_.get(), ++place}, parameter));
  }
  return *this;
}

bool SqlStatement::next() {
  const int status = sqlite3_step(handle_.get());
  connection_.check(status);
  return status == SQLITE_ROW;
}

TableCell SqlStatement::cell(int column) const {
  switch (sqlite3_column_type(handle_.get(), column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_FLOAT:
      return number(column);
    case SQLITE_INTEGER: {
      const char* declared = sqlite3_column_decltype(handle_.get(), column);
      return declared != nullptr && std::string_view(declared) == "BOOLEAN"
                 ? TableCell(integer(column) != 0)
                 : TableCell(integer(column));
    }
    default:
      return text(column);
  }
}

Index SqlStatement::integer(int column) const {
  return sqlite3_column_int64(handle_.get(), column);
}

double SqlStatement::number(int column) const {
  return sqlite3_column_double(handle_.get(), column);
}

std::string SqlStatement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return bytes != nullptr ? std::string(bytes, sqlite3_column_bytes(handle_.get(), column)) : "";
}

}  // namespace stretto
