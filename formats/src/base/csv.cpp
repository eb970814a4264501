#include "stretto/formats/base/csv.hpp"

#include <fmt/compile.h>

#include <array>
#include <cmath>

namespace stretto {
namespace {

struct CellWriter {
  void operator()(std::monostate /*blank*/) const {}
  void operator()(const auto& value) const {
    std::array<char, 32> digits{};
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  }
  void operator()(const std::string& value) const {
    const std::string_view quote = value.find_first_of(",;\"\n\r") == std::string::npos ? "" : "\"";
    text += quote;
    text += value.find_first_of("=+-@\t\r") == 0 ? "'" : "";
    for (const char c : value) {
      text.append(c == '"' ? 2 : 1, c);
    }
    text += quote;
  }

  std::string& text;
};

}  // namespace

TableCell number_cell(double value) {
  return std::isfinite(value) ? TableCell(value + 0.0) : TableCell();
}

void append_csv_row(std::string& text, std::span<const TableCell> cells) {
  for (const TableCell& cell : cells) {
    std::visit(CellWriter{text}, cell);
    text += &cell == &cells.back() ? '\n' : ',';
  }
}

}  // namespace stretto
