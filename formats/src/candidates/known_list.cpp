#include "stretto/formats/candidates/known_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr Index kMaxListBytes = 64 * kMebibyte;
constexpr std::size_t kShortRow = 3;
constexpr std::size_t kFullRow = 5;

using Cells = std::vector<std::string>;

/// The cells between separators, as a spreadsheet saves them: one in quotes may hold a separator,
/// and a quote that is doubled.
Cells split_cells(std::string_view line, char separator) {
  Cells cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && !(quoted && line.substr(i).starts_with("\"\""))) {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
      i += line[i] == '"' ? 1 : 0;
    }
  }
  for (std::string& cell : cells) {
    cell = std::string(trim(cell));
  }
  return cells;
}

Cells split_row(std::string_view line) {
  for (const char separator : {';', ',', '\t'}) {
    Cells cells = split_cells(line, separator);
    while (cells.size() > kFullRow && cells.back().empty()) {
      cells.pop_back();
    }
    if (cells.size() == kShortRow || cells.size() == kFullRow) {
      return cells;
    }
  }
  const std::vector<std::string_view> words = split_words(line);
  return {words.begin(), words.end()};
}

bool is_unknown(std::string_view cell) {
  return cell.empty() || cell == "*";
}

/// A plain number is in degrees.
std::optional<double> parse_angle_deg(std::string_view text, double limit_deg, double unit_deg) {
  if (const std::optional<double> degrees = parse_real(text)) {
    return std::abs(*degrees) <= limit_deg ? degrees : std::nullopt;
  }
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  const std::optional<double> units = parse_sexagesimal(text, limit_deg / unit_deg);
  return units ? std::optional(*units * unit_deg) : std::nullopt;
}

/// Throws InputError with the cause alone. A pulsar whose period is not known cannot be recognised.
std::optional<KnownPulsar> parse_row(const Cells& cells) {
  if (cells.size() != kShortRow && cells.size() != kFullRow) {
    throw InputError("a row is a name, a period and a DM, and may go on with an RA and a Dec");
  }
  const auto checked = [&](std::size_t index, const char* what, std::optional<double> value,
                           double least) {
    if (!value || *value < least) {
      throw InputError(fmt::format("'{}' is not {}", printable(cells[index]), what));
    }
    return *value;
  };
  if (is_unknown(cells[1])) {
    return std::nullopt;
  }
  KnownPulsar pulsar{printable(cells[0]),
                     checked(1, "a period in seconds", parse_real(cells[1]), 1e-9)};
  if (!is_unknown(cells[2])) {
    pulsar.dm = checked(2, "a DM", parse_real(cells[2]), 0.0);
  }
  if (cells.size() == kFullRow && !is_unknown(cells[3]) && !is_unknown(cells[4])) {
    pulsar.position = {checked(3, "a right ascension", parse_angle_deg(cells[3], 360.0, 15.0), 0.0),
                       checked(4, "a declination", parse_angle_deg(cells[4], 90.0, 1.0), -90.0)};
  }
  return pulsar;
}

/// The place in a full row of what a title such as "P0 (s)" or "RAJ" names.
std::optional<std::size_t> field_of(const std::string& title) {
  constexpr std::array<std::string_view, kFullRow> kTitles = {
      "name psrj psr pulsar", "period p0 p", "dm", "ra raj rajd", "dec decj decjd"};
  const std::string word = lower_case(title.substr(0, title.find_first_of(" _([")));
  for (std::size_t field = 0; field < kFullRow; ++field) {
    if (std::ranges::count(split_words(kTitles.at(field)), word) > 0) {
      return field;
    }
  }
  return std::nullopt;
}

/// Words, with any unit in brackets joined to the title before it.
Cells split_titles(std::string_view line) {
  Cells titles;
  for (const std::string_view word : split_words(line)) {
    if (titles.empty() || word.find_first_of("([") != 0) {
      titles.emplace_back();
    }
    titles.back() += word;
  }
  return titles;
}

/// Where a table keeps each field, as its titles say.
class Heading {
 public:
  /// None unless the line has titles for the name and the period.
  static std::optional<Heading> parse(std::string_view line) {
    for (const char separator : {';', ',', '\t', ' '}) {
      Heading heading(separator,
                      separator == ' ' ? split_titles(line) : split_cells(line, separator));
      if (heading.columns_[0] && heading.columns_[1]) {
        return heading;
      }
    }
    return std::nullopt;
  }

  double period_unit_s() const {
    return lower_case(titles_[*columns_[1]]).find("ms") == std::string::npos ? 1.0 : 1e-3;
  }

  /// In the usual order. Throws InputError with the cause alone.
  Cells split(std::string_view line) const {
    if (is_usual()) {
      return split_row(line);
    }
    const std::vector<std::string_view> words = split_words(line);
    const Cells cells =
        separator_ == ' ' ? Cells(words.begin(), words.end()) : split_cells(line, separator_);
    if (cells.size() != titles_.size()) {
      throw InputError(
          fmt::format("the row has {} columns, and the heading {}", cells.size(), titles_.size()));
    }
    Cells row;
    for (const std::optional<std::size_t>& column : columns_) {
      row.push_back(column ? cells[*column] : "");
    }
    return row;
  }

 private:
  Heading(char separator, Cells titles) : separator_(separator), titles_(std::move(titles)) {
    for (std::size_t column = titles_.size(); column-- > 0;) {
      if (const std::optional<std::size_t> field = field_of(titles_[column])) {
        columns_.at(*field) = column;
      }
    }
  }

  /// Then a row may leave out the position, as without a heading.
  bool is_usual() const {
    for (std::size_t column = 0; column < titles_.size(); ++column) {
      if (field_of(titles_[column]) != column) {
        return false;
      }
    }
    return titles_.size() == kShortRow || titles_.size() == kFullRow;
  }

  char separator_;
  Cells titles_;
  std::array<std::optional<std::size_t>, kFullRow> columns_;  // [field]
};

}  // namespace

std::vector<KnownPulsar> parse_known_pulsars(std::string_view text, const Path& origin) {
  std::vector<KnownPulsar> pulsars;
  std::optional<Heading> heading;
  Index number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    if (line.find_first_not_of(" \t,;") == std::string_view::npos || trim(line).empty() ||
        trim(line).starts_with('#')) {
      continue;
    }
    if (std::optional<Heading> found = Heading::parse(line)) {
      heading = std::move(found);
      continue;
    }
    try {
      if (std::optional<KnownPulsar> pulsar =
              parse_row(heading ? heading->split(line) : split_row(line))) {
        pulsar->period_s *= heading ? heading->period_unit_s() : 1.0;
        pulsars.push_back(std::move(*pulsar));
      }
    } catch (const InputError& error) {
      throw InputError(origin, fmt::format("line {}: {}", number, error.what()));
    }
  }
  return pulsars;
}

std::vector<KnownPulsar> read_known_pulsars(const Path& path) {
  return parse_known_pulsars(read_text(path, kMaxListBytes), path);
}

}  // namespace stretto
