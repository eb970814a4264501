#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/line_cursor.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr Range kHarmonicCounts = {1, kMaxHarmonics + 1};
constexpr std::size_t kNumberWidth = 4;
constexpr std::size_t kTitleBytes = 400;

bool on_row(const LineCursor& cursor) {
  return !cursor.at_end() && parse_integer(cursor.words().front());
}

/// Moves past the two lines of titles and the rule. Returns whether the table has columns for w.
bool skip_titles(LineCursor& cursor, std::string_view title, std::string_view table) {
  if (cursor.line().find(title) == std::string_view::npos) {
    cursor.fail(fmt::format("expected a row, or the titles of the table of {}", table));
  }
  const bool has_w = cursor.line().find("'w'") != std::string_view::npos;
  cursor.advance();
  cursor.advance();
  if (!trim(cursor.line()).starts_with("---")) {
    cursor.fail(fmt::format("expected the rule under the titles of the table of {}", table));
  }
  cursor.advance();
  return has_w;
}

/// The number is also the index in the .cand, so a gap would make prepfold fold another candidate.
void check_number(const LineCursor& cursor, std::size_t number) {
  const std::string whole = std::to_string(number);
  if (cursor.at_end() ||
      (cursor.words()[0] != whole && cursor.words()[0] != whole.substr(0, kNumberWidth))) {
    cursor.fail(fmt::format("expected candidate {}", number));
  }
}

/// w is read from the second table, because PRESTO's field in this one is too narrow.
FourierCandidate read_candidate(const LineCursor& cursor) {
  FourierCandidate candidate;
  candidate.sigma = cursor.number(1, "sigma");
  candidate.power = cursor.number(2, "the summed power");
  candidate.coherent_power = cursor.number(3, "the coherent power");
  candidate.harmonics =
      static_cast<int>(cursor.integer(4, "the number of harmonics", kHarmonicCounts));
  candidate.r = cursor.number(7, "r");
  candidate.z = cursor.number(9, "z");
  if (candidate.r <= 0.0) {
    cursor.fail("r is not positive");
  }
  if (const std::size_t count = cursor.words().size(); cursor.words()[count - 4] == "S/N") {
    candidate.snr = cursor.number(count - 3, "the S/N");
    candidate.duty_cycle = cursor.number(count - 1, "the duty cycle");
  }
  return candidate;
}

/// PRESTO cuts the exponent off a power of 100000 or more. We recover it from the error, which is
/// sqrt(2 power).
double read_power(const LineCursor& cursor, std::size_t index) {
  const FieldValue field = cursor.field(index, "the power");
  const double error = field.mantissa_error.value_or(0.0);
  const double power =
      !field.exponent && error > 0.0 && field.mantissa > 0.0
          ? field.mantissa *
                std::pow(10.0, std::round(std::log10(2.0 * field.mantissa / (error * error))))
          : cursor.number(index, "the power");
  if (!(power >= 0.0 && power <= kMaxHarmonicPower)) {
    cursor.fail("the power is negative or too large");
  }
  return power;
}

/// Reads a field that only describes a harmonic, or gives NaN. PRESTO prints "nan" for no power.
double read_lenient(const LineCursor& cursor, std::size_t index) {
  if (index >= cursor.words().size()) {
    cursor.fail("the row has too few columns");
  }
  const std::optional<FieldValue> field = parse_field(cursor.words()[index]);
  return field ? field->value() : std::numeric_limits<double>::quiet_NaN();
}

void read_harmonics(LineCursor& cursor, bool has_w, FourierCandidate& candidate) {
  for (int k = 1; k <= candidate.harmonics; ++k, cursor.advance()) {
    const std::size_t first = k == 1 ? 1 : 0;
    const std::size_t phase = first + (has_w ? 10 : 8);
    cursor.integer(first, "the harmonic", {k, k + 1});
    HarmonicFit& fit = candidate.fits.emplace_back();
    fit.power = read_power(cursor, first + 2);
    fit.raw_power = read_lenient(cursor, first + 3);
    fit.local_power = fit.raw_power / fit.power;
    fit.r = read_lenient(cursor, first + 4);
    fit.z = read_lenient(cursor, first + 6);
    fit.w = has_w ? read_lenient(cursor, first + 8) : 0.0;
    fit.phase_rad = read_lenient(cursor, phase);
    fit.centroid = read_lenient(cursor, phase + 1);
    fit.purity = read_lenient(cursor, phase + 2);
    if (has_w && k == 1) {
      candidate.w = cursor.number(first + 9, "w");
    }
  }
}

}  // namespace

bool is_accel_text(std::string_view text) {
  const std::string_view start = text.substr(0, kTitleBytes);
  return start.find("Summed") != std::string_view::npos &&
         start.find("Coherent") != std::string_view::npos;
}

AccelText parse_accel_text(std::string_view text, const Path& origin, const WarningHandler& warn) {
  if (!is_accel_text(text)) {
    throw InputError(origin, text.empty() ? "is empty, so the search that wrote it did not finish"
                                          : "is not an ACCEL file: it lacks the table's titles");
  }
  LineCursor cursor(text, origin);
  AccelText result;
  skip_titles(cursor, "Summed", "candidates");
  for (; on_row(cursor); cursor.advance()) {
    check_number(cursor, result.candidates.size() + 1);
    result.candidates.push_back(read_candidate(cursor));
  }
  const bool has_w = skip_titles(cursor, "Raw", "harmonics");
  for (std::size_t i = 0; i < result.candidates.size(); ++i) {
    check_number(cursor, i + 1);
    read_harmonics(cursor, has_w, result.candidates[i]);
  }
  if (cursor.at_end() || on_row(cursor)) {
    cursor.fail("expected the copy of the .inf, which gives the DM and the duration");
  }
  result.inf = parse_inf(cursor.rest(), origin, warn);
  return result;
}

std::vector<FourierCandidate> parse_txtcand(std::string_view text, const Path& origin) {
  std::vector<FourierCandidate> candidates;
  for (LineCursor cursor(text, origin); !cursor.at_end(); cursor.advance()) {
    FourierCandidate& candidate = candidates.emplace_back();
    candidate.power = cursor.number(0, "the power");
    candidate.sigma = cursor.number(1, "sigma");
    candidate.harmonics =
        static_cast<int>(cursor.integer(2, "the number of harmonics", kHarmonicCounts));
    candidate.r = cursor.number(3, "r");
    candidate.z = cursor.number(5, "z");
    candidate.w = cursor.number(6, "w");
  }
  return candidates;
}

}  // namespace stretto
