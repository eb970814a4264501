#include "timing/table_cells.hpp"

#include "stretto/formats/base/text.hpp"

namespace stretto {

bool is_unit(const TableCell& cell) {
  return cell.text.starts_with('(') || cell.text.starts_with('[');
}

Cells split_at(std::string_view line, char separator) {
  Cells cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && !(quoted && line.substr(i).starts_with("\"\""))) {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back().text += line[i];
      i += line[i] == '"' ? 1 : 0;
    }
  }
  for (TableCell& cell : cells) {
    cell.text = std::string(trim(cell.text));
  }
  return cells;
}

Cells split_at_spaces(std::string_view line) {
  Cells cells;
  for (const std::string_view word : split_words(line)) {
    const Index begin = word.data() - line.data();
    cells.push_back({std::string(word), {begin, begin + std::ssize(word)}});
  }
  return cells;
}

Cells split_outside_brackets(std::string_view line) {
  Cells cells;
  bool in_brackets = false;
  for (const TableCell& word : split_at_spaces(line)) {
    if (in_brackets) {
      cells.back().text += ' ' + word.text;
      cells.back().place.end = word.place.end;
    } else {
      cells.push_back(word);
    }
    in_brackets = (in_brackets || word.text.find_first_of("([") != std::string::npos) &&
                  word.text.find_first_of(")]") == std::string::npos;
  }
  return cells;
}

Cells split_cells(std::string_view line, char separator) {
  return separator == ' ' ? split_at_spaces(line) : split_at(line, separator);
}

Cells split_titles(std::string_view line) {
  Cells titles;
  for (const TableCell& word : split_outside_brackets(line)) {
    if (!titles.empty() && is_unit(word)) {
      titles.back().text += ' ' + word.text;
    } else {
      titles.push_back(word);
    }
  }
  return titles;
}

}  // namespace stretto
