#include "stretto/formats/timing/polyco_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/line_cursor.hpp"
#include "stretto/formats/base/text.hpp"
#include "timing/parameter_reader.hpp"

namespace stretto {
namespace {

constexpr Index kMaxCoefficients = 100;
/// What the files have for an infinite frequency.
constexpr double kInfinite_mhz = 99999.999;

/// The date and the time of day, as 7-Mar-19 and 75514.00.
std::string date_and_time(const Mjd& mjd) {
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const std::string date = format_date(Mjd{mjd.day});  // 2019-03-07T00:00:00
  const double seconds = mjd.fraction * kSecondsPerDay;
  const double minutes = std::floor(seconds / 60.0);
  return fmt::format("{:2}-{}-{} {:10.2f}", parse_integer(date.substr(8, 2)).value(),
                     kMonths.substr(3 * (parse_integer(date.substr(5, 2)).value() - 1), 3),
                     date.substr(2, 2),
                     1e4 * std::floor(minutes / 60.0) + 100.0 * std::fmod(minutes, 60.0) + seconds -
                         60.0 * minutes);
}

long double value_at(const LineCursor& line, std::size_t index, std::string_view name) {
  const std::optional<long double> value =
      index < line.words().size() ? parse_value(line.words()[index]) : std::nullopt;
  if (!value || std::abs(*value) > 1e15L) {
    line.fail(fmt::format("a polyco needs {} as its word {}", name, index + 1));
  }
  return *value;
}

Polyco read_polyco(LineCursor& line, const Path& origin) {
  const auto advance = [&] {
    line.advance();
    if (line.at_end()) {
      throw InputError(origin, "ends in the middle of a polyco");
    }
  };
  Polyco polyco{std::string(line.words().front()), {}};
  const long double middle = value_at(line, 3, "its MJD");
  if (middle < 0.0L || middle > 1e6L) {
    line.fail("a polyco needs its MJD as its word 4");
  }
  polyco.middle =
      Mjd{static_cast<Index>(middle)}.plus_days(static_cast<double>(middle - std::trunc(middle)));
  polyco.dm = static_cast<double>(value_at(line, 4, "its DM"));
  advance();
  polyco.turns = value_at(line, 0, "its phase");
  polyco.freq_hz = static_cast<double>(value_at(line, 1, "its spin frequency"));
  polyco.span_min = static_cast<double>(value_at(line, 3, "its span"));
  polyco.site = line.words()[2];
  const Index count = line.integer(4, "the number of coefficients", {1, kMaxCoefficients});
  polyco.radio_mhz = static_cast<double>(value_at(line, 5, "its radio frequency"));
  if (polyco.radio_mhz >= std::floor(kInfinite_mhz)) {
    polyco.radio_mhz = 0.0;
  }
  while (std::ssize(polyco.coefficients) < count) {
    advance();
    for (std::size_t i = 0; i < line.words().size(); ++i) {
      polyco.coefficients.push_back(static_cast<double>(value_at(line, i, "a coefficient")));
    }
  }
  if (std::ssize(polyco.coefficients) > count) {
    line.fail(fmt::format("the polyco has more than its {} coefficients", count));
  }
  return polyco;
}

}  // namespace

std::string format_polycos(std::span<const Polyco> polycos) {
  constexpr double kLeastError_turns = 1e-9;
  std::string text;
  for (const Polyco& one : polycos) {
    text +=
        fmt::format("{:<10} {}{:>20}{:21.6f} {:6.3f} {:6.3f}\n", one.name,
                    date_and_time(one.middle), format_mjd(one.middle, 11), one.dm,
                    1e4 * one.velocity, std::log10(std::max(one.error_turns, kLeastError_turns)));
    // Readers take the phase as a double, so its whole turns are kept few.
    constexpr long double kWrap = 1e8L;
    text += fmt::format("{:20.6f} {:17.12f} {:>4} {:4.0f} {:4} {:9.3f}\n",
                        static_cast<double>(one.turns - kWrap * std::floor(one.turns / kWrap)),
                        one.freq_hz, one.site, one.span_min, one.coefficients.size(),
                        one.radio_mhz > 0.0 ? one.radio_mhz : kInfinite_mhz);
    for (std::size_t i = 0; i < one.coefficients.size(); ++i) {
      text += fmt::format("{:25.17e}{}", one.coefficients[i],
                          i % 3 == 2 || i + 1 == one.coefficients.size() ? "\n" : "");
    }
  }
  return text;
}

std::vector<Polyco> parse_polycos(std::string_view text, const Path& origin) {
  std::vector<Polyco> polycos;
  for (LineCursor line(text, origin); !line.at_end(); line.advance()) {
    if (!line.words().front().starts_with('#')) {
      polycos.push_back(read_polyco(line, origin));
    }
  }
  return polycos;
}

}  // namespace stretto
