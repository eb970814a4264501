#include "fakepsr/interference_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "fakepsr/settings.hpp"
#include "stretto/base/error.hpp"

namespace stretto {
namespace {

constexpr CommandLine::Limits kAny = {0, 1e12};
constexpr CommandLine::Limits kPositive = {1e-9, 1e9};

constexpr std::array<SettingKey, 4> kPulseKeys = {
    {{"time", kAny}, {"snr", kAny}, {"width", kAny}, {"dm", {0, 1e6}}}};
constexpr std::span kBurstKeys = std::span(kPulseKeys).first(3);
constexpr std::array<SettingKey, 3> kHumKeys = {
    {{"freq", kPositive}, {"snr", kAny}, {"duty", {1e-6, 0.5}}}};
constexpr std::array<SettingKey, 4> kBandKeys = {
    {{"low", kAny}, {"high", kAny}, {"rms", kAny}, {"period", kPositive}}};
constexpr std::array<SettingKey, 2> kDriftKeys = {{{"rms", kAny}, {"timescale", kPositive}}};

double needed(Settings& settings, const char* key) {
  if (const std::optional<double> value = settings[key]) {
    return *value;
  }
  throw UsageError(fmt::format("needs {}=VALUE", key));
}

SimulatedPulse make_pulse(Settings settings) {
  const SimulatedPulse usual;
  return {needed(settings, "time"), settings["dm"].value_or(usual.dm),
          settings["width"].value_or(usual.width_s), settings["snr"].value_or(usual.snr)};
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
          settings["rms"].value_or(BadBand{}.rms), settings["period"]};
}

BaselineDrift make_drift(Settings settings) {
  return {needed(settings, "rms"), settings["timescale"].value_or(BaselineDrift{}.timescale_s)};
}

}  // namespace

InterferenceOptions::InterferenceOptions(CommandLine& command_line) {
  const auto declare = [&](const char* name, const char* form, std::span<const SettingKey> keys,
                           auto make, auto& list, const char* help) {
    const auto add = [keys, make, &list](const std::string& text) {
      list.push_back(make(parse_settings(text, keys)));
    };
    command_line.custom(name, form, add, help);
  };
  command_line.section("Single pulses and interference");
  declare("pulse", "time=S,dm=,width=,snr=", kPulseKeys, make_pulse, given_.pulses,
          "One dispersed pulse; may be repeated");
  declare("burst", "time=S,width=,snr=", kBurstKeys, make_pulse, given_.pulses,
          "One broadband burst, at DM 0; may be repeated");
  declare("hum", "freq=HZ,snr=,duty=", kHumKeys, make_hum, given_.pulsars,
          "Periodic interference, at DM 0; may be repeated");
  declare("badband", "low=MHZ,high=MHZ,rms=,period=", kBandKeys, make_bad_band, given_.bad_bands,
          "Extra noise, or a sine wave, in some channels; may be repeated");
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
  simulation.pulsars.insert(simulation.pulsars.end(), given_.pulsars.begin(), given_.pulsars.end());
  simulation.pulses = given_.pulses;
  simulation.bad_bands = given_.bad_bands;
  simulation.drift = given_.drift;
}

}  // namespace stretto
