#include "common/options/sift_options.hpp"

#include <fmt/format.h>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

CommandLine::Parser add_birdie_to(std::vector<Birdie>& birdies) {
  return [&birdies](const std::string& text) {
    const std::size_t colon = text.find(':');
    const double centre = parse_real(text.substr(0, colon)).value_or(0.0);
    const double half_width = parse_real(text.substr(colon + 1)).value_or(0.0);
    if (colon == std::string::npos || centre <= 0.0 || half_width <= 0.0) {
      throw UsageError(fmt::format("'{}' is not a centre and a half-width, such as 50:0.1", text));
    }
    birdies.push_back({centre, half_width});
  };
}

}  // namespace

SiftOptions::SiftOptions(Tool& tool) : command_line_(tool.command_line()), catalogue_(tool) {
  constexpr CommandLine::Limits kAny = {0, 1e15};
  CommandLine& line = command_line_;
  line.section("Tests of each candidate");
  line.option("sigma-threshold", settings_.min_sigma, kAny, "Least sigma, in a single trial");
  line.option("c-pow-threshold", settings_.min_coherent_power, kAny,
              "Coherent power that excuses one harmonic from that");
  line.option("harm-pow-cutoff", settings_.min_harmonic_power, kAny,
              "Least power of the strongest harmonic");
  line.option("short-period", settings_.min_period_s, kAny, "Shortest period, in seconds");
  line.option("long-period", settings_.max_period_s, kAny, "Longest period, in seconds");
  line.custom("known-birds-f", "HZ:HZ", add_birdie_to(settings_.birdies_hz),
              "A frequency to reject, and the half-width; may be repeated");
  line.custom("known-birds-p", "MS:MS", add_birdie_to(settings_.birdies_ms),
              "A period to reject, and the half-width; may be repeated");

  line.section("Tests across DMs");
  line.option("r-err", settings_.r_tolerance, {1e-6, 1e3},
              "Fourier bins within which frequencies are the same");
  line.option("min-search-sigma", settings_.min_search_sigma, kAny,
              "Least sigma of the best hit, as the search gave it");
  line.option("min-num-dms", settings_.min_hits, {1, 1e9}, "Least number of hits");
  line.option("low-dm-cutoff", settings_.low_dm, {-1e9, 1e9},
              "Reject what is strongest at or below this DM");
  line.option("low-dm-reach", settings_.low_dm_reach, kAny,
              "Keep it if the search cannot tell it from a DM this much higher");
  line.flag("strict-low-dm", settings_.is_strict,
            "Follow PRESTO's rules for low DMs and for harmonics, and so give its list");
  line.off_flag("keep-harmonics", settings_.remove_harmonics,
                "Keep the harmonics of stronger candidates");

  line.section("Known pulsars");
  catalogue_.declare();
  line.option("known-radius", known_.radius_deg, {0, 180}, "Degrees from the beam to look");
  line.option("known-tolerance", known_.period_tolerance, {0, 0.1},
              "The fraction by which a period may differ");
}

SiftSettings SiftOptions::settings() const {
  if (command_line_.given("strict-low-dm") && command_line_.given("low-dm-reach")) {
    throw UsageError("--low-dm-reach has no meaning with --strict-low-dm");
  }
  SiftSettings settings = settings_;
  if (command_line_.given("long-period")) {
    settings.max_coherent_period_s = settings.max_period_s;
  }
  if (command_line_.given("min-num-dms")) {
    settings.min_coherent_hits = settings.min_hits;
  }
  settings.validate();
  return settings;
}

KnownPulsars SiftOptions::known_pulsars() const {
  KnownPulsars known = known_;
  if (command_line_.given("known")) {
    known.pulsars = catalogue_.get().pulsars;
  } else if (command_line_.given("known-radius") || command_line_.given("known-tolerance")) {
    throw UsageError("--known-radius and --known-tolerance need --known");
  }
  return known;
}

}  // namespace stretto
