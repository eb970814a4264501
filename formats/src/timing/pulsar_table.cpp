#include "timing/pulsar_table.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "base/line_cursor.hpp"
#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"
#include "timing/table_heading.hpp"

namespace stretto {
namespace {

constexpr std::size_t kMaxLineLength = 100'000;

bool holds_only(std::string_view line, std::string_view characters) {
  return line.find_first_not_of(characters) == std::string_view::npos;
}

bool is_digit_at(std::string_view text, std::size_t i) {
  return i < text.size() && std::isdigit(static_cast<unsigned char>(text[i])) != 0;
}

/// A line with a decimal number is a data row, even if its remarks mention a period and a DM.
bool has_decimal(std::string_view line) {
  return is_digit_at(line, std::min(line.find('.'), line.size()) + 1);
}

/// A '#' starts a comment after white space and outside quotes, but "Candidate #7" is a name.
std::string_view without_comment(std::string_view row) {
  bool quoted = false;
  for (std::size_t i = 0; i < row.size(); ++i) {
    quoted = quoted != (row[i] == '"');
    if (row[i] == '#' && !quoted && !is_digit_at(row, i + 1) && i > 0 &&
        holds_only(row.substr(i - 1, 1), " \t")) {
      return row.substr(0, i);
    }
  }
  return row;
}

class TableParser {
 public:
  /// Throws InputError without the file and line, which the caller adds.
  void parse_line(std::string_view line, Index number) {
    const bool follows_rule = std::exchange(follows_rule_, false);
    const bool follows_titles = std::exchange(follows_titles_, false);
    const bool is_comment = trim(line).starts_with('#');
    line = is_comment ? line : without_comment(line);
    if (line.size() > kMaxLineLength) {
      throw InputError("is too long for a table of pulsars");
    }
    if (holds_only(line, " \t,;\"-=")) {
      follows_rule_ = line.find("---") != std::string_view::npos;
      follows_titles_ = follows_titles;
    } else if (follows_titles && proposed_.back().take_units(line)) {
      return;
    } else if (std::optional<TableHeading> found = is_comment || !has_decimal(line)
                                                       ? TableHeading::parse(line, follows_rule)
                                                       : std::nullopt) {
      propose(std::move(*found), is_comment);
    } else if (!is_comment) {
      adopt_heading(line);
      pulsars_.push_back(heading_.read_row(line, number));
    }
  }

  std::vector<PulsarParameters> pulsars() && { return std::move(pulsars_); }

 private:
  /// Records a possible heading. One in a comment never replaces an uncommented one.
  void propose(TableHeading heading, bool is_comment) {
    if (is_comment && has_plain_heading_) {
      return;
    }
    proposed_.push_back(std::move(heading));
    has_plain_heading_ = !is_comment;
    follows_titles_ = true;
  }

  /// Adopts the latest proposed heading that suits this row.
  void adopt_heading(std::string_view row) {
    const auto found = std::find_if(
        proposed_.rbegin(), proposed_.rend(),
        [&](const TableHeading& line) { return has_plain_heading_ || line.is_heading_of(row); });
    if (found != proposed_.rend()) {
      heading_ = std::move(*found);
      heading_.check();
    }
    proposed_.clear();
  }

  TableHeading heading_;
  std::vector<TableHeading> proposed_;  // The lines of titles since the last row.
  bool has_plain_heading_ = false;
  bool follows_rule_ = false;
  bool follows_titles_ = false;
  std::vector<PulsarParameters> pulsars_;
};

}  // namespace

std::vector<PulsarParameters> parse_pulsar_table(std::string_view text, const Path& origin) {
  TableParser parser;
  for (LineCursor cursor(text, origin); !cursor.at_end(); cursor.advance()) {
    try {
      parser.parse_line(cursor.line(), cursor.line_number());
    } catch (const InputError& error) {
      cursor.fail(error.what());
    }
  }
  return std::move(parser).pulsars();
}

}  // namespace stretto
