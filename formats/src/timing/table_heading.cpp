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
constexpr std::array<std::string_view, 5> kDefaultOrder = {"psr", kSpinKeys, "dm", kRaKeys, "decj"};
constexpr std::size_t kShortRow = 3;

bool is_among(std::string_view keys, const ColumnMeaning& column) {
  return std::ranges::count(split_words(keys), column.key) > 0;
}

bool is_read(const ColumnMeaning& column) {
  return !column.key.empty() && !column.is_doubtful;
}

bool is_blank(const LineField& field) {
  return field.text.empty();
}

bool is_word_of_a_sentence(const LineField& title) {
  return std::ranges::count(split_words("and are by for from is of the with"),
                            lower_case(title.text)) > 0;
}

/// psrcat prints an absolute error as 0, or with two digits, as in 1.4e-12.
bool is_psrcat_error(const LineField& field) {
  const std::string& word = field.text;
  return word == "0" || (word.size() == 7 && word[1] == '.' && word[3] == 'e');
}

std::size_t count_before_last_blanks(const LineFields& fields) {
  return std::find_if_not(fields.rbegin(), fields.rend(), is_blank).base() - fields.begin();
}

/// Replaces the leading '#'s with spaces, so that the titles stay above their columns.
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
      titles_(separator == ' ' ? split_titles(line) : split_csv(line, separator)) {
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
    const Index known = std::ranges::count_if(heading.titles_, [](const LineField& title) {
      return !meaning_of_title(title.text).key.empty();
    });
    const bool has_spin = std::ranges::any_of(
        heading.columns_, [](const auto& column) { return is_among(kSpinKeys, column); });
    // With a name and a DM it is a heading too, whose period has a title that check() refuses.
    if (known > most_known &&
        (has_spin ||
         (meaning_of_title(heading.titles_.front().text).key == "psr" && heading.has("dm")))) {
      most_known = known;
      best = std::move(heading);
    }
  }
  return best;
}

void TableHeading::interpret_titles() {
  columns_.clear();
  for (const LineField& title : titles_) {
    columns_.push_back(meaning_of_title(title.text));
  }
  // If there is a period or F0 too, a plain "frequency" is the observing frequency.
  if (has("p0 f0")) {
    std::ranges::replace(columns_, ColumnMeaning{"freq"}, ColumnMeaning{});
  }
  // A first column of names may have any title, such as "Source", or none, as in "# P0 DM".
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

bool TableHeading::has_default_order() const {
  return (columns_.size() == kShortRow || columns_.size() == kDefaultOrder.size()) &&
         std::equal(columns_.begin(), columns_.end(), kDefaultOrder.begin(),
                    [](const ColumnMeaning& column, std::string_view keys) {
                      return is_read(column) && is_among(keys, column);
                    });
}

bool TableHeading::take_units(std::string_view line) {
  const std::string text = uncommented(line);
  const LineFields units =
      separator_ == ' ' ? split_outside_brackets(text) : split_csv(text, separator_);
  const auto is_placeholder = [](const LineField& field) {
    return is_blank(field) || field.text == "-";
  };
  const auto is_value = [](const LineField& field) {
    return std::isdigit(static_cast<unsigned char>(field.text[0])) != 0;
  };
  if (std::ranges::none_of(units, is_unit) || std::ranges::any_of(units, is_value) ||
      (trim(line).starts_with('#') && !is_unit(*std::ranges::find_if_not(units, is_placeholder)))) {
    return false;
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto is_above = [&](const LineField& title) {
      return !intersect(title.place, units[i].place).empty();
    };
    const std::size_t column =
        separator_ == ' ' ? std::ranges::find_if(titles_, is_above) - titles_.begin() : i;
    if (column < titles_.size() && !is_placeholder(units[i])) {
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
  // A line that starts "name P(ms)" or "name F0" is always a heading: ignoring it changes the unit.
  if (is_ruled_ ||
      (columns_[0] == usual[0] && is_among(kSpinKeys, columns_[1]) && columns_[1] != usual[1])) {
    return true;
  }
  if (std::ranges::any_of(titles_, is_word_of_a_sentence)) {
    return false;
  }
  // Titles that do not fit the row may be ignored only if they are the default ones.
  std::vector<ColumnMeaning> known = columns_;
  std::erase(known, ColumnMeaning{});
  return fields_of(row) || (2 * known.size() > columns_.size() &&
                            std::ranges::mismatch(known, usual).in1 != known.end());
}

void TableHeading::check() const {
  for (const std::string_view keys : kDefaultOrder) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (is_among(keys, columns_[i]) && !has(keys)) {
        throw InputError(fmt::format(
            "the title '{}' is not understood; sift(1) lists those that are, with their units",
            printable(titles_[i].text)));
      }
    }
  }
  if (!has(kSpinKeys)) {
    throw InputError("the heading has no title for a period or a frequency, such as P0 or F0");
  }
  if (!has("psr")) {
    throw InputError("the heading has no title for the pulsars' names");
  }
}

/// In psrcat's long tables, a value may be followed by an untitled error and reference. If their
/// form does not identify them, the next value is the word that starts nearest its title. A wide
/// column may shift the rest of the row, so the shift is carried along.
std::optional<LineFields> TableHeading::fields_under_titles(const LineFields& words) const {
  constexpr Index kMaxNewShift = 8;
  LineFields fields;
  Index shift = 0;
  bool value_is_next = true;
  auto word = words.begin();
  for (const LineField& title : titles_) {
    const Index start = title.place.begin + shift;
    const auto distance = [start](const LineField& field) {
      return std::abs(field.place.begin - start);
    };
    value_is_next = value_is_next || fields.back().place.end >= start;
    word = value_is_next ? word : std::ranges::min_element(word, words.end(), {}, distance);
    if (word == words.end() || (!value_is_next && distance(*word) > kMaxNewShift)) {
      break;
    }
    shift = word->place.begin - title.place.begin;
    fields.push_back(*word++);
    value_is_next = words.end() - word > 2 && is_psrcat_error(*word) && !parse_real(word[1].text);
    word += value_is_next ? 2 : 0;
  }
  const bool is_whole =
      std::none_of(columns_.begin() + std::ssize(fields), columns_.end(), is_read);
  return is_whole ? std::optional(fields) : std::nullopt;
}

std::optional<LineFields> TableHeading::fields_of_ruled(LineFields words) const {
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
  LineFields values = words;
  std::erase_if(values, is_psrcat_error);
  return values.size() == titles_.size() ? values : fields_under_titles(words);
}

/// Returns a field for each title, or nullopt if the row does not fit. With the default column
/// order, a row may include or omit the position, whatever the titles say.
std::optional<LineFields> TableHeading::fit_to_titles(LineFields fields) const {
  const std::size_t filled = count_before_last_blanks(fields);
  if (fields.size() == titles_.size() || filled == count_before_last_blanks(titles_)) {
    fields.resize(titles_.size());
    return fields;
  }
  if (fields.size() == titles_.size() + 1 && titles_.front().place.begin > 0 &&
      parse_integer(fields.front().text)) {
    return LineFields(fields.begin() + 1, fields.end());  // The rows are numbered, under a #.
  }
  if (has_default_order() && (fields.size() == kShortRow || fields.size() == kDefaultOrder.size() ||
                              filled == kShortRow || filled == kDefaultOrder.size())) {
    fields.resize(kDefaultOrder.size());
    return fields;
  }
  return std::nullopt;
}

std::optional<LineFields> TableHeading::fields_of(std::string_view row) const {
  if (is_ruled_ && separator_ == ' ') {
    return fields_of_ruled(split_at_spaces(row));
  }
  // Tabs that only align the columns make blank titles, and differ in number from row to row.
  if (LineFields words = split_at_spaces(row);
      separator_ == '\t' && std::ranges::any_of(titles_, is_blank) &&
      std::ssize(words) + std::ranges::count_if(titles_, is_blank) == std::ssize(titles_)) {
    for (Index i = 0; i < std::ssize(titles_); ++i) {
      words.insert(words.begin() + i, is_blank(titles_[i]) ? 1 : 0, LineField{});
    }
    return words;
  }
  for (const char separator : kSeparators) {
    if (std::optional<LineFields> fields = fit_to_titles(split_fields(row, separator))) {
      return fields;
    }
  }
  return std::nullopt;
}

PulsarParameters TableHeading::read_row(std::string_view row, Index line_number) const {
  const std::optional<LineFields> fields = fields_of(row);
  if (!fields) {
    throw InputError(has_default_order() && !is_ruled_
                         ? "a row is a name, a period and a DM, and may go on with an RA and a Dec"
                         : fmt::format("the row has {} columns, and the heading {}",
                                       split_fields(row, separator_).size(), titles_.size()));
  }
  std::vector<ColumnMeaning> columns = columns_;
  columns.insert(columns.end(), {{"ra"}, {"decj"}});  // For a row that goes on past the titles.
  PulsarParameters pulsar;
  for (std::size_t i = 0; i < fields->size(); ++i) {
    const std::string& text = (*fields)[i].text;
    if (columns[i] == ColumnMeaning{"psr"}) {
      pulsar.names.push_back(text);
    } else if (is_read(columns[i])) {
      pulsar.values.emplace(columns[i].key, Parameter{text, line_number, columns[i].unit});
    }
  }
  return pulsar;
}

}  // namespace stretto
