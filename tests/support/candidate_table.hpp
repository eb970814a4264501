#pragma once

#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace stretto::test {

using Row = std::map<std::string, std::string>;

/// The rows of a CSV table. Only their last cells may hold commas.
inline std::vector<Row> parse_rows(const std::string& table) {
  std::istringstream text(table);
  std::string heading;
  std::getline(text, heading);
  std::vector<Row> rows;
  for (std::string line; std::getline(text, line);) {
    std::istringstream names(heading);
    std::istringstream cells(line);
    Row& row = rows.emplace_back();
    for (std::string name; std::getline(names, name, ',');) {
      std::getline(cells, row[name], ',');
    }
  }
  return rows;
}

inline std::vector<Row> read_rows(const std::filesystem::path& results) {
  return parse_rows(read_file(results / "candidates.csv"));
}

inline double number(const Row& row, const char* column) {
  return std::stod(row.at(column));
}

}  // namespace stretto::test
