#include "common/options/accel_options.hpp"

#include <fmt/format.h>

#include <utility>

namespace stretto {

AccelOptions::AccelOptions(Tool& tool, Scores scores) : tool_(tool) {
  constexpr CommandLine::Limits kAccelerations = {-1e9, 1e9};
  CommandLine& line = tool.command_line();
  line.section("Search");
  line.option("zmax", settings_.zmax, {0, kMaxZ},
              "Most bins by which the highest harmonic may drift");
  line.option("wmax", settings_.wmax, {0, kMaxW},
              "Most bins by which that drift may change: a jerk search");
  line.option("accel-max", accel_max_m_s2_, kAccelerations,
              "With --method resample: the highest acceleration, in m/s^2");
  line.option("accel-min", accel_min_m_s2_, kAccelerations, "The lowest [minus the highest]");
  line.option("numharm", settings_.harmonics, {1, kMaxHarmonics},
              "Most harmonics to sum: 1, 2, 4, 8, 16 or 32");
  line.option("sigma", settings_.sigma, {1, 30}, "Least significance to report");
  settings_.coherent = scores == Scores::coherent;
  if (settings_.coherent) {
    line.off_flag("no-coherent", settings_.coherent, "Score by sums of powers, as PRESTO does");
  } else {
    line.flag("coherent", settings_.coherent,
              "Score many faint peaks by a matched filter, which finds fainter pulsars");
  }
  line.option("peaks", peaks_, {10, 100000},
              settings_.coherent
                  ? "Peaks of noise to score in a series of survey size [2400, or down to 300 with "
                    "many DMs]"
                  : "With --coherent: peaks of noise to score in a series of survey size [2400]");
  declare_range();
  line.flag("median", "Normalise by the median power nearby (the default)");
  line.flag("locpow", "Normalise by the mean power 6 to 15 bins away");
  line.flag("photon", "Normalise by the number of counts, in bin 0");
  line.flag("harmpolish", "Refine the harmonics as one signal (the default)");
  line.off_flag("noharmpolish", settings_.polish_together, "Refine each harmonic alone");
  line.off_flag("noharmremove", settings_.remove_harmonics,
                "Keep the harmonics of stronger candidates");
  line.section("For PRESTO's scripts");
  line.flag("inmem", "No effect: the result is always that of -inmem");
  line.flag("otheropt", "No effect: there is one way to refine");
}

void AccelOptions::declare_range() {
  constexpr CommandLine::Limits kAny = {0, 1e15};
  CommandLine& line = tool_.command_line();
  line.option("flo", settings_.low_hz, kAny, "Lowest frequency of the highest harmonic, in Hz");
  line.option("fhi", settings_.high_hz, kAny, "Highest frequency of the highest harmonic, in Hz");
  line.option("rlo", settings_.low_bin, kAny, "In place of -flo: the same in Fourier bins");
  line.option("rhi", settings_.high_bin, kAny, "In place of -fhi: the same in Fourier bins");
}

void AccelOptions::warn_of_overrides() const {
  const CommandLine& line = tool_.command_line();
  for (const auto& [winner, loser] : {std::pair{"rlo", "flo"},
                                      {"rhi", "fhi"},
                                      {"photon", "locpow"},
                                      {"photon", "median"},
                                      {"locpow", "median"},
                                      {"noharmpolish", "harmpolish"}}) {
    if (line.given(winner) && line.given(loser)) {
      tool_.console().warn(fmt::format("-{} overrides -{}", winner, loser));
    }
  }
}

std::optional<AccelerationRange> AccelOptions::resample_range(std::string_view method) const {
  const CommandLine& line = tool_.command_line();
  if (method != "resample") {
    if (line.given("accel-max") || line.given("accel-min")) {
      throw UsageError("--accel-max and --accel-min need --method resample; or else use -zmax");
    }
    return std::nullopt;
  }
  if (line.given("zmax")) {
    throw UsageError("-zmax does not apply to --method resample, whose range is --accel-max");
  }
  return AccelerationRange{accel_min_m_s2_.value_or(-accel_max_m_s2_), accel_max_m_s2_};
}

AccelSettings AccelOptions::settings(std::string_view method) const {
  AccelSettings settings = settings_;
  settings.resample = resample_range(method);
  const CommandLine& line = tool_.command_line();
  settings.normalisation = line.given("photon")   ? Normalisation::photon
                           : line.given("locpow") ? Normalisation::local_power
                                                  : Normalisation::median;
  if (settings.normalisation != Normalisation::median && !line.given("coherent")) {
    settings.coherent = false;  // Those normalisations are for sums of powers.
  }
  if (peaks_ && !settings.coherent && !line.given("orbits") && !line.given("bank")) {
    throw UsageError("--peaks is for coherent scores, which are turned off");
  }
  settings.screened_peaks = peaks_.value_or(settings.screened_peaks);
  settings.validate();
  warn_of_overrides();
  return settings;
}

}  // namespace stretto
