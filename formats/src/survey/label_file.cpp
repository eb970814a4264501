#include "stretto/formats/survey/label_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/line_cursor.hpp"
#include "stretto/formats/base/text.hpp"
#include "timing/line_fields.hpp"

namespace stretto {
namespace {

/// CandyJar's, and the viewer's mark for a label that was taken away.
constexpr std::array kClasses = {"T1_CAND", "T2_CAND", "KNOWN_PSR", "NB_PSR",
                                 "RFI",     "NOISE",   "UNCAT",     "CLEARED"};

SurveyLabel label_of_picture(const LineCursor& line, std::string_view picture) {
  const std::string name = Path(picture).stem();
  const std::vector<std::string_view> parts = split_at(name, '_');
  std::vector<double> numbers;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (const std::optional<double> number = parse_real(part)) {
      numbers.push_back(*number);
    }
  }
  if ((parts[0] != "P" && parts[0] != "B") || parts.size() != 6 || numbers.size() != 5) {
    line.fail(fmt::format("'{}' is not a picture that Stretto named", printable(picture)));
  }
  return {parts[0] == "B", numbers[0], {numbers[1], numbers[2]}, numbers[3], numbers[4]};
}

std::string class_named(const LineCursor& line, std::string_view typed) {
  const auto* const found = std::ranges::find(kClasses, lower_case(typed), lower_case);
  if (found == kClasses.end()) {
    line.fail(fmt::format("'{}' is not one of {}", printable(typed), fmt::join(kClasses, ", ")));
  }
  return *found;
}

}  // namespace

std::string picture_name(const SurveyBeam& beam, const SignalRecord& signal) {
  const double value = signal.is_burst
                           ? (signal.row.number("start_mjd") - beam.start_mjd) * kSecondsPerDay
                           : signal.row.number("frequency_hz");
  return fmt::format("{}_{:.6f}_{:.5f}_{:.5f}_{:.7f}_{:.2f}.png", signal.is_burst ? 'B' : 'P',
                     beam.start_mjd, beam.position.ra_deg, beam.position.dec_deg, value,
                     signal.row.number("dm"));
}

std::vector<SurveyLabel> parse_labels(std::string_view text, const Path& origin) {
  const std::string plain = with_plain_spaces(text);
  LineCursor line(plain, origin);
  if (!line.at_end() && line.line().starts_with("sep=")) {
    line.advance();
  }
  const std::size_t first_separator = line.line().find_first_of(",;\t");
  if (line.at_end() || first_separator == std::string_view::npos) {
    throw InputError(origin, "is not a table of labels, with the columns png and classification");
  }
  const char separator = line.line()[first_separator];
  const LineFields titles = split_csv(line.line(), separator);
  const auto column_of = [&](std::string_view title) {
    const auto found = std::ranges::find(
        titles, title, [](const LineField& one) { return lower_case(trim(one.text)); });
    if (found == titles.end()) {
      line.fail(fmt::format("the heading has no column '{}'", title));
    }
    return static_cast<std::size_t>(found - titles.begin());
  };
  const std::size_t picture = column_of("png");
  const std::size_t classification = column_of("classification");

  std::vector<SurveyLabel> labels;
  for (line.advance(); !line.at_end(); line.advance()) {
    LineFields fields = split_csv(line.line(), separator);
    if (fields.size() == 1 && !trim(fields.front().text).empty() &&
        line.line().find_first_of(",;\t") != std::string_view::npos) {
      line.fail("its columns are not separated as the heading's are");
    }
    fields.resize(std::max(fields.size(), titles.size()));
    // A row with no class says nothing.
    if (const std::string_view typed = trim(fields[classification].text); !typed.empty()) {
      labels.emplace_back(label_of_picture(line, trim(fields[picture].text))).label =
          class_named(line, typed);
    }
  }
  return labels;
}

}  // namespace stretto
