#include "stretto/formats/known_list.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "stretto/error.hpp"
#include "stretto/formats/text.hpp"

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

bool is_heading(const Cells& cells) {
  const std::string first = lower_case(cells.front());
  return first == "name" || first == "psrj" || first == "pulsar";
}

}  // namespace

std::vector<KnownPulsar> parse_known_pulsars(std::string_view text, const Path& origin) {
  std::vector<KnownPulsar> pulsars;
  Index number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    const Cells cells = split_row(line);
    if (line.find_first_not_of(" \t,;") == std::string_view::npos || cells.empty() ||
        trim(line).starts_with('#') || is_heading(cells)) {
      continue;
    }
    try {
      if (std::optional<KnownPulsar> pulsar = parse_row(cells)) {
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
