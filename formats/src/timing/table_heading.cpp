#include "timing/table_heading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr std::array kSeparators = {';', ',', '\t', ' '};
constexpr std::string_view kSpinKeys = "p0 f0 freq";
constexpr std::string_view kRaKeys = "ra raj rajd";
constexpr std::array<std::string_view, 5> kUsualOrder = {"psr", kSpinKeys, "dm", kRaKeys, "decj"};
constexpr std::size_t kShortRow = 3;

bool is_among(std::string_view keys, const ColumnMeaning& column) {
  return std::ranges::count(split_words(keys), column.key) > 0;
}

bool is_read(const ColumnMeaning& column) {
  return !column.key.empty() && !column.is_doubtful;
}

bool is_blank(const TableCell& cell) {
  return cell.text.empty();
}

bool is_word_of_a_sentence(const TableCell& title) {
  return std::ranges::count(split_words("and are by for from is of the with"),
                            lower_case(title.text)) > 0;
}

/// psrcat prints an absolute error as 0, or with two digits, as in 1.4e-12.
bool is_psrcat_error(const TableCell& cell) {
  const std::string& word = cell.text;
  return word == "0" || (word.size() == 7 && word[1] == '.' && word[3] == 'e');
}

std::size_t count_before_last_blanks(const Cells& cells) {
  return std::find_if_not(cells.rbegin(), cells.rend(), is_blank).base() - cells.begin();
}

/// A space takes the place of a comment's sign, so that the titles stay above their columns.
std::string uncommented(std::string_view line) {
  std::string text(line);
  const std::size_t end = std::min(text.find_first_not_of("# \t"), text.size());
  std::replace(text.begin(), text.begin() + static_cast<Index>(end), '#', ' ');
  return text;
}

}  // namespace

TableHeading::TableHeading() : TableHeading("name period dm", ' ', false) {}

TableHeading::TableHeading(std::string_view line, char separator, bool is_ruled)
    : separator_(separator),
      is_ruled_(is_ruled),
      titles_(separator == ' ' ? split_titles(line) : split_at(line, separator)) {
  interpret_titles();
}

std::optional<TableHeading> TableHeading::parse(std::string_view line, bool is_ruled) {
  const std::string text = uncommented(line);
  std::optional<TableHeading> best;
  Index most_known = 1;
  for (const char separator : kSeparators) {
    if (text.find(separator) == std::string::npos) {
      continue;
    }
    TableHeading heading(text, separator, is_ruled);
    const Index known = std::ranges::count_if(heading.titles_, [](const TableCell& title) {
      return !meaning_of_title(title.text).key.empty();
    });
    if (known > most_known && std::ranges::any_of(heading.columns_, [](const auto& column) {
          return is_among(kSpinKeys, column);
        })) {
      most_known = known;
      best = std::move(heading);
    }
  }
  return best;
}

void TableHeading::interpret_titles() {
  columns_.clear();
  for (const TableCell& title : titles_) {
    columns_.push_back(meaning_of_title(title.text));
  }
  // Beside a period, a plain "frequency" is the telescope's.
  if (has("p0 f0")) {
    std::ranges::replace(columns_, ColumnMeaning{"freq"}, ColumnMeaning{});
  }
  // Names that come first may have any title, such as "Source", or none, as in "# P0 DM".
  if (has("psr") || columns_.empty()) {
    return;
  }
  if (!is_read(columns_.front())) {
    columns_.front() = {"psr"};
  } else if (separator_ == ' ') {
    titles_.insert(titles_.begin(), {"name"});
    columns_.insert(columns_.begin(), {"psr"});
  }
}

bool TableHeading::has(std::string_view keys) const {
  return std::ranges::any_of(columns_, [keys](const ColumnMeaning& column) {
    return is_read(column) && is_among(keys, column);
  });
}

bool TableHeading::has_usual_order() const {
  return (columns_.size() == kShortRow || columns_.size() == kUsualOrder.size()) &&
         std::equal(columns_.begin(), columns_.end(), kUsualOrder.begin(),
                    [](const ColumnMeaning& column, std::string_view keys) {
                      return is_read(column) && is_among(keys, column);
                    });
}

bool TableHeading::take_units(std::string_view line) {
  const std::string text = uncommented(line);
  const Cells units = separator_ == ' ' ? split_outside_brackets(text) : split_at(text, separator_);
  const auto is_value = [](const TableCell& cell) {
    return std::isdigit(static_cast<unsigned char>(cell.text[0])) != 0;
  };
  if (std::ranges::none_of(units, is_unit) || std::ranges::any_of(units, is_value) ||
      (trim(line).starts_with('#') && !is_unit(*std::ranges::find_if_not(units, is_blank)))) {
    return false;
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto is_above = [&](const TableCell& title) {
      return !intersect(title.place, units[i].place).empty();
    };
    const std::size_t column =
        separator_ == ' ' ? std::ranges::find_if(titles_, is_above) - titles_.begin() : i;
    if (column < titles_.size() && !is_blank(units[i])) {
      titles_[column].text += ' ' + units[i].text;
    } else if (is_unit(units[i])) {
      throw InputError(fmt::format("the unit '{}' is under no title", printable(units[i].text)));
    }
  }
  interpret_titles();
  return true;
}

bool TableHeading::is_heading_of(std::string_view row) const {
  const std::vector<ColumnMeaning> usual = {{"psr"}, {"p0"}, {"dm"}, {"ra"}, {"decj"}};
  // Whatever else it says, a line that starts "name P(ms)" or "name F0" must not be passed over.
  if (is_ruled_ ||
      (columns_[0] == usual[0] && is_among(kSpinKeys, columns_[1]) && columns_[1] != usual[1])) {
    return true;
  }
  if (std::ranges::any_of(titles_, is_word_of_a_sentence)) {
    return false;
  }
  // A line of titles that the row does not fit may be passed over only if they are the usual ones.
  std::vector<ColumnMeaning> known = columns_;
  std::erase(known, ColumnMeaning{});
  return cells_of(row) || (2 * known.size() > columns_.size() &&
                           std::ranges::mismatch(known, usual).in1 != known.end());
}

void TableHeading::check() const {
  for (const std::string_view keys : kUsualOrder) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (is_among(keys, columns_[i]) && !has(keys)) {
        throw InputError(fmt::format(
            "the title '{}' is not understood; sift(1) lists those that are, with their units",
            printable(titles_[i].text)));
      }
    }
  }
  if (!has("psr")) {
    throw InputError("the heading has no title for the pulsars' names");
  }
}

/// In psrcat's long tables, a value may be followed by an error and a reference, which have no
/// titles. Where those cannot be told by their form, the next value is the word that starts where
/// its title does. A column may shift the rest of the row, so the shift is carried along.
std::optional<Cells> TableHeading::cells_under_titles(const Cells& words) const {
  constexpr Index kMaxNewShift = 8;
  Cells cells;
  Index shift = 0;
  bool value_is_next = true;
  auto word = words.begin();
  for (const TableCell& title : titles_) {
    const Index start = title.place.begin + shift;
    const auto distance = [start](const TableCell& cell) {
      return std::abs(cell.place.begin - start);
    };
    value_is_next = value_is_next || cells.back().place.end >= start;
    word = value_is_next ? word : std::ranges::min_element(word, words.end(), {}, distance);
    if (word == words.end() || (!value_is_next && distance(*word) > kMaxNewShift)) {
      break;
    }
    shift = word->place.begin - title.place.begin;
    cells.push_back(*word++);
    value_is_next = words.end() - word > 2 && is_psrcat_error(*word) && !parse_real(word[1].text);
    word += value_is_next ? 2 : 0;
  }
  const bool is_whole = std::none_of(columns_.begin() + std::ssize(cells), columns_.end(), is_read);
  return is_whole ? std::optional(cells) : std::nullopt;
}

std::optional<Cells> TableHeading::cells_of_ruled(Cells words) const {
  if (!words.empty() && words.front().place.end <= titles_.front().place.begin &&
      parse_integer(words.front().text)) {
    words.erase(words.begin());  // The row's number.
  }
  // The style for publication gathers the references after the last value.
  if (words.size() == titles_.size() || titles_.back().text.ends_with("Ref.")) {
    words.resize(titles_.size());
    return words;
  }
  // psrcat's short tables have no references, and align their numbers on the right.
  Cells values = words;
  std::erase_if(values, is_psrcat_error);
  return values.size() == titles_.size() ? values : cells_under_titles(words);
}

/// A cell for each title. In the usual order, a row may have a position or not, whatever the
/// titles.
std::optional<Cells> TableHeading::fit_to_titles(Cells cells) const {
  const std::size_t filled = count_before_last_blanks(cells);
  if (cells.size() == titles_.size() || filled == count_before_last_blanks(titles_)) {
    cells.resize(titles_.size());
    return cells;
  }
  if (cells.size() == titles_.size() + 1 && titles_.front().place.begin > 0 &&
      parse_integer(cells.front().text)) {
    return Cells(cells.begin() + 1, cells.end());  // The rows are numbered, under a #.
  }
  if (has_usual_order() && (cells.size() == kShortRow || cells.size() == kUsualOrder.size() ||
                            filled == kShortRow || filled == kUsualOrder.size())) {
    cells.resize(kUsualOrder.size());
    return cells;
  }
  return std::nullopt;
}

std::optional<Cells> TableHeading::cells_of(std::string_view row) const {
  if (is_ruled_ && separator_ == ' ') {
    return cells_of_ruled(split_at_spaces(row));
  }
  // Tabs that only align the columns make blank titles, and differ in number from row to row.
  if (Cells words = split_at_spaces(row);
      separator_ == '\t' && std::ranges::any_of(titles_, is_blank) &&
      std::ssize(words) + std::ranges::count_if(titles_, is_blank) == std::ssize(titles_)) {
    for (Index i = 0; i < std::ssize(titles_); ++i) {
      words.insert(words.begin() + i, is_blank(titles_[i]) ? 1 : 0, TableCell{});
    }
    return words;
  }
  for (const char separator : kSeparators) {
    if (std::optional<Cells> cells = fit_to_titles(split_cells(row, separator))) {
      return cells;
    }
  }
  return std::nullopt;
}

PulsarParameters TableHeading::read_row(std::string_view row, Index line_number) const {
  const std::optional<Cells> cells = cells_of(row);
  if (!cells) {
    throw InputError(has_usual_order() && !is_ruled_
                         ? "a row is a name, a period and a DM, and may go on with an RA and a Dec"
                         : fmt::format("the row has {} columns, and the heading {}",
                                       split_cells(row, separator_).size(), titles_.size()));
  }
  std::vector<ColumnMeaning> columns = columns_;
  columns.insert(columns.end(), {{"ra"}, {"decj"}});  // For a row that goes on past the titles.
  PulsarParameters pulsar;
  for (std::size_t i = 0; i < cells->size(); ++i) {
    const std::string& text = (*cells)[i].text;
    if (columns[i] == ColumnMeaning{"psr"}) {
      pulsar.names.push_back(text);
    } else if (is_read(columns[i])) {
      pulsar.values.emplace(columns[i].key, Parameter{text, line_number, columns[i].unit});
    }
  }
  return pulsar;
}

}  // namespace stretto
