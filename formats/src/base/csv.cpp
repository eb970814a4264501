#include "stretto/formats/base/csv.hpp"

#include <fmt/compile.h>

#include <algorithm>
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
    const bool needs_quotes = std::ranges::any_of(
        value, [](char c) { return c == ',' || c == ';' || c == '"' || c == '\n' || c == '\r'; });
    const std::string_view quote = needs_quotes ? "\"" : "";
    text += quote;
    text += value.substr(0, 1).find_first_of("=+-@\t\r") == 0 ? "'" : "";
    std::string_view rest = value;
    for (std::size_t mark = 0; (mark = rest.find('"')) != std::string_view::npos;
         rest.remove_prefix(mark + 1)) {
      text.append(rest.substr(0, mark + 1)) += '"';
    }
    text.append(rest) += quote;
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
