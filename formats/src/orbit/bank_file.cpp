#include "stretto/formats/orbit/bank_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/line_cursor.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr double kHour_s = 3600.0;

OrbitTemplate read_template(const LineCursor& line) {
  constexpr double kSlowest_rad_s = 1e-12;
  constexpr double kMaxAngle_rad = 13.0;
  const auto columns =
      std::ranges::find(line.words(), '#', [](std::string_view word) { return word.front(); }) -
      line.words().begin();
  if (columns != 3 && columns != 5) {
    line.fail(fmt::format("has {} columns, and a template has 3 or 5", columns));
  }
  OrbitTemplate one{line.number(0, "the orbital rate"), line.number(1, "a sin i"),
                    line.number(2, "the phase")};
  if (columns == 5) {
    one.periastron_rad = line.number(3, "the longitude of periastron");
    one.eccentricity = line.number(4, "the eccentricity");
  }
  if (one.radius_s == 0.0) {
    one = {1.0};  // A template for no orbit may have any rate, even 0.
  }
  if (one.rate_rad_s < kSlowest_rad_s || one.radius_s < 0.0 || one.eccentricity < 0.0 ||
      one.eccentricity >= 1.0) {
    line.fail(
        "the rate must be positive, a sin i not negative, and the eccentricity from 0 to under 1");
  }
  if (std::max(std::abs(one.phase_rad), std::abs(one.periastron_rad)) > kMaxAngle_rad) {
    line.fail("its angles are too large to be radians");
  }
  if (one.orbit().top_speed() > kMaxTemplateSpeed) {
    line.fail(
        fmt::format("the orbit reaches over {:g} of the speed of light; is its rate in rad/s?",
                    kMaxTemplateSpeed));
  }
  return one;
}

}  // namespace

std::string format_bank(const OrbitBank& bank) {
  std::string text =
      fmt::format("# Stretto orbit bank\n# TOBS (h): {}\n", bank.duration_s() / kHour_s);
  if (const std::optional<OrbitRange>& range = bank.range()) {
    text += fmt::format(
        "# COVERAGE: {}\n# MISMATCH: {}\n# SPIN PERIOD (ms): {:g}\n# PORB MIN (h): {}\n"
        "# PORB MAX (h): {}\n# MAX COMPANION MASS (Msun): {}\n",
        range->coverage, range->mismatch, 1e3 * range->spin_s, range->shortest_s / kHour_s,
        range->longest_for(bank.duration_s()) / kHour_s, range->companion_msun);
  }
  const bool is_circular = std::ranges::all_of(bank.templates(), [](const OrbitTemplate& one) {
    return one.eccentricity == 0.0 && one.periastron_rad == 0.0;
  });
  for (const OrbitTemplate& one : bank.templates()) {
    text += fmt::format("{} {} {}", one.rate_rad_s, one.radius_s, one.phase_rad);
    text += is_circular ? "\n" : fmt::format(" {} {}\n", one.periastron_rad, one.eccentricity);
  }
  return text;
}

std::vector<OrbitTemplate> parse_bank(std::string_view text, const Path& origin) {
  std::vector<OrbitTemplate> bank;
  for (LineCursor line(text, origin); !line.at_end(); line.advance()) {
    if (line.words().front().starts_with('#')) {
      continue;
    }
    if (std::ssize(bank) == kMaxOrbitTemplates) {
      line.fail(fmt::format("a bank may have at most {} templates", kMaxOrbitTemplates));
    }
    bank.push_back(read_template(line));
  }
  if (bank.empty()) {
    throw InputError(origin, "has no templates");
  }
  return bank;
}

std::vector<OrbitTemplate> read_bank(const Path& path) {
  return parse_bank(with_plain_spaces(read_text(path, 256 * kMebibyte)), path);
}

}  // namespace stretto
