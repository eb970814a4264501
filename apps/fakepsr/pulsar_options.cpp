#include "fakepsr/pulsar_options.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

constexpr std::array<SettingKey, 10> kKeys = {{
    {"period", {1e-9, 1e9}, "Spin period in s, at the middle of the observation [no pulsar]"},
    {"dm", {0, 1e6}, "Dispersion measure in cm^-3 pc [0]"},
    {"snr", {0, 1e12}, "Matched-filter S/N of the whole observation [20]"},
    {"duty", {1e-6, 0.5}, "Pulse width at half maximum, over the period [0.05]"},
    {"phase", {0, 1}, "Spin phase at the start, in turns; a pulse peaks at 0 [0]"},
    {"accel", {-1e12, 1e12}, "Acceleration in m/s^2, positive for a rising frequency [0]"},
    {"jerk", {-1e12, 1e12}, "Jerk in m/s^3 [0]"},
    {"pb", {1e-9, 1e12}, "Period of a circular orbit, in s [no orbit]"},
    {"asini", {0, 1e9}, "Its projected semi-major axis, in light-seconds"},
    {"orbphase", {0, 1}, "Turns past its ascending node, at the middle of the observation [0]"},
}};

SimulatedPulsar make_pulsar(Settings settings) {
  if (!settings["period"]) {
    throw UsageError("a pulsar needs a period");
  }
  SimulatedPulsar pulsar;
  pulsar.period_s = settings["period"].value_or(0.0);
  pulsar.dm = settings["dm"].value_or(pulsar.dm);
  pulsar.duty_cycle = settings["duty"].value_or(pulsar.duty_cycle);
  pulsar.snr = settings["snr"].value_or(pulsar.snr);
  pulsar.phase_turns = settings["phase"].value_or(0.0);
  pulsar.acceleration_m_s2 = settings["accel"].value_or(0.0);
  pulsar.jerk_m_s3 = settings["jerk"].value_or(0.0);
  if (settings["pb"] && settings["asini"]) {
    pulsar.orbit = {settings["pb"].value_or(0.0), settings["asini"].value_or(0.0),
                    settings["orbphase"].value_or(0.0)};
  } else if (settings["pb"] || settings["asini"] || settings["orbphase"]) {
    throw UsageError("an orbit needs both pb and asini");
  }
  return pulsar;
}

}  // namespace

PulsarOptions::PulsarOptions(CommandLine& command_line) {
  command_line.section("Pulsars");
  for (const SettingKey& key : kKeys) {
    command_line.option(key.name, first_[key.name], key.limits, key.help);
  }
  command_line.custom(
      "pulsar", "KEY=VALUE,...",
      [this](const std::string& text) { others_.push_back(parse_settings(text, kKeys)); },
      "One more pulsar, with the options above as keys; may be repeated");
}

std::vector<SimulatedPulsar> PulsarOptions::pulsars(bool dedispersed) const {
  std::vector<SimulatedPulsar> pulsars;
  const auto describes_pulsar = [&](const auto& setting) {
    return setting.second && !(dedispersed && setting.first == "dm");
  };
  if (std::ranges::any_of(first_, describes_pulsar)) {
    pulsars.push_back(make_pulsar(first_));
  }
  for (Settings settings : others_) {
    if (dedispersed && std::exchange(settings["dm"], dm())) {
      throw UsageError("a time series has one DM: give it with -dm, and not in -pulsar");
    }
    pulsars.push_back(make_pulsar(settings));
  }
  return pulsars;
}

}  // namespace stretto
