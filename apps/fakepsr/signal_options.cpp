#include "fakepsr/signal_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>
#include <sstream>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

struct SettingKey {
  const char* name;
  CommandLine::Limits limits;
  const char* help = "";
};

/// Throws UsageError for a key that is unknown or repeated, and for a value out of its limits.
Settings parse_settings(const std::string& text, std::span<const SettingKey> keys) {
  Settings settings;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) {
    const std::string name = item.substr(0, item.find('='));
    const auto key = std::ranges::find(keys, name, &SettingKey::name);
    if (key == keys.end() || name == item) {
      throw UsageError(fmt::format("'{}' is not KEY=VALUE with a key such as {} or {}", item,
                                   keys[0].name, keys[1].name));
    }
    double value = 0.0;
    const char* end = item.data() + item.size();
    const auto [stop, error] = std::from_chars(item.data() + name.size() + 1, end, value);
    if (error != std::errc() || stop != end ||
        !(key->limits.low <= value && value <= key->limits.high)) {
      throw UsageError(fmt::format("'{}': {} must be a number from {} to {}", item, name,
                                   key->limits.low, key->limits.high));
    }
    if (!settings.emplace(name, value).second) {
      throw UsageError(fmt::format("{} is given twice in '{}'", name, text));
    }
  }
  return settings;
}

constexpr std::array<SettingKey, 10> kPulsarKeys = {{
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

constexpr CommandLine::Limits kAny = {0, 1e12};
constexpr CommandLine::Limits kPositive = {1e-9, 1e9};

constexpr std::array<SettingKey, 6> kPulseKeys = {{{"time", kAny},
                                                   {"snr", kAny},
                                                   {"width", kAny},
                                                   {"low", kAny},
                                                   {"high", kAny},
                                                   {"dm", {0, 1e6}}}};
constexpr std::span kBurstKeys = std::span(kPulseKeys).first(5);
constexpr std::array<SettingKey, 3> kHumKeys = {
    {{"freq", kPositive}, {"snr", kAny}, {"duty", {1e-6, 0.5}}}};
constexpr std::array<SettingKey, 5> kBandKeys = {
    {{"low", kAny}, {"high", kAny}, {"rms", kAny}, {"period", kPositive}, {"cycle", kPositive}}};
constexpr std::array<SettingKey, 2> kDriftKeys = {{{"rms", kAny}, {"timescale", kPositive}}};

double needed(Settings& settings, const char* key) {
  if (const std::optional<double> value = settings[key]) {
    return *value;
  }
  throw UsageError(fmt::format("needs {}=VALUE", key));
}

SimulatedPulse make_pulse(Settings settings) {
  const SimulatedPulse defaults;
  return {needed(settings, "time"),
          settings["dm"].value_or(defaults.dm),
          settings["width"].value_or(defaults.width_s),
          settings["snr"].value_or(defaults.snr),
          settings["low"].value_or(defaults.low_mhz),
          settings["high"].value_or(defaults.high_mhz)};
}

SimulatedPulsar make_hum(Settings settings) {
  SimulatedPulsar hum;
  hum.period_s = 1.0 / needed(settings, "freq");
  hum.duty_cycle = settings["duty"].value_or(0.3);
  hum.snr = settings["snr"].value_or(hum.snr);
  return hum;
}

BadBand make_bad_band(Settings settings) {
  return {needed(settings, "low"), needed(settings, "high"),
          settings["rms"].value_or(BadBand{}.rms), settings["period"], settings["cycle"]};
}

BaselineDrift make_drift(Settings settings) {
  return {needed(settings, "rms"), settings["timescale"].value_or(BaselineDrift{}.timescale_s)};
}

}  // namespace

PulsarOptions::PulsarOptions(CommandLine& command_line) {
  command_line.section("Pulsars");
  for (const SettingKey& key : kPulsarKeys) {
    command_line.option(key.name, first_[key.name], key.limits, key.help);
  }
  command_line.custom(
      "pulsar", "KEY=VALUE,...",
      [this](const std::string& text) { others_.push_back(parse_settings(text, kPulsarKeys)); },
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

InterferenceOptions::InterferenceOptions(CommandLine& command_line) {
  const auto declare = [&](const char* name, const char* form, std::span<const SettingKey> keys,
                           auto make, auto& list, const char* help) {
    const auto add = [keys, make, &list](const std::string& text) {
      list.push_back(make(parse_settings(text, keys)));
    };
    command_line.custom(name, form, add, help);
  };
  command_line.section("Single pulses and interference");
  declare("pulse", "time=S,dm=,width=,snr=,low=,high=", kPulseKeys, make_pulse, given_.pulses,
          "One dispersed pulse; may be repeated");
  declare("burst", "time=S,width=,snr=,low=,high=", kBurstKeys, make_pulse, given_.pulses,
          "One burst, at DM 0; may be repeated");
  declare("hum", "freq=HZ,snr=,duty=", kHumKeys, make_hum, given_.pulsars,
          "Periodic interference, at DM 0; may be repeated");
  declare("badband", "low=MHZ,high=MHZ,rms=,period=,cycle=", kBandKeys, make_bad_band,
          given_.bad_bands, "Extra noise, or a sine wave, in some channels; may be repeated");
  command_line.custom(
      "drift", "rms=RATIO,timescale=",
      [this](const std::string& text) {
        if (std::exchange(has_drift_, true)) {
          throw UsageError("may be given only once");
        }
        given_.drift = make_drift(parse_settings(text, kDriftKeys));
      },
      "A smooth random baseline");
}

void InterferenceOptions::add_to(Simulation& simulation, bool dedispersed) const {
  const auto is_dispersed = [](const SimulatedPulse& pulse) { return pulse.dm > 0.0; };
  if (dedispersed && std::ranges::any_of(given_.pulses, is_dispersed)) {
    throw UsageError("a time series has one DM: give it with -dm, and not in -pulse");
  }
  const auto has_band = [](const SimulatedPulse& pulse) {
    return pulse.low_mhz > 0.0 || std::isfinite(pulse.high_mhz);
  };
  if (dedispersed && std::ranges::any_of(given_.pulses, has_band)) {
    throw UsageError("a time series has no channels for the band of a pulse");
  }
  simulation.pulsars.insert(simulation.pulsars.end(), given_.pulsars.begin(), given_.pulsars.end());
  simulation.pulses = given_.pulses;
  simulation.bad_bands = given_.bad_bands;
  simulation.drift = given_.drift;
}

}  // namespace stretto
