#include "simulate/simulated_transients.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulate/simulation_kernels.hpp"
#include "stretto/base/dispersion.hpp"
#include "stretto/base/error.hpp"

namespace stretto {
namespace {

using std::numbers::pi;

constexpr double kLargestStrength = 1e12;

/// `band` is a BadBand or a SimulatedPulse.
Range band_positions(const auto& band, const RawShape& raw) {
  const Range channels{
      std::ranges::lower_bound(raw.freq_mhz, band.low_mhz) - raw.freq_mhz.begin(),
      std::ranges::upper_bound(raw.freq_mhz, band.high_mhz) - raw.freq_mhz.begin()};
  const Index all = raw.layout.channels;
  return raw.layout.descending ? Range{all - channels.end, all - channels.begin} : channels;
}

bool is_strength(double value) {
  return value >= 0.0 && value <= kLargestStrength;
}

void check_band(const auto& band, const RawShape& raw) {
  if (!(band.low_mhz <= band.high_mhz) || band_positions(band, raw).empty()) {
    throw UsageError(
        fmt::format("no channel lies from {} to {} MHz; they run from {:.6g} to {:.6g}",
                    band.low_mhz, band.high_mhz, raw.freq_mhz.front(), raw.freq_mhz.back()));
  }
}

void check_pulse(const SimulatedPulse& pulse, const RawShape& raw) {
  const double duration_s = raw.duration_s();
  check_band(pulse, raw);
  if (!(pulse.time_s >= 0.0 && pulse.time_s <= duration_s)) {
    throw UsageError(fmt::format("a pulse at {} s is outside the observation, which lasts {:.6g} s",
                                 pulse.time_s, duration_s));
  }
  if (!(pulse.width_s >= 0.0 && pulse.width_s <= duration_s)) {
    throw UsageError(fmt::format("a pulse's width must be 0 to {:.6g} s", duration_s));
  }
  if (!(pulse.dm >= 0.0 && pulse.dm <= 1e6 && is_strength(pulse.snr))) {
    throw UsageError("a DM must be 0 to 1e6, and an S/N 0 to 1e12");
  }
}

void check_bad_band(const BadBand& band, const RawShape& raw) {
  check_band(band, raw);
  if (!is_strength(band.rms) || (band.period_s && !(*band.period_s >= 2.0 * raw.sample_time_s))) {
    throw UsageError("a bad band's rms must be 0 to 1e12, and its period at least two samples");
  }
}

}  // namespace

std::vector<double> position_delays_s(const RawShape& raw, double dm) {
  std::vector<double> delays_s(raw.layout.channels);
  for (int position = 0; position < raw.layout.channels; ++position) {
    delays_s[position] = dispersion_delay_s(dm, raw.freq_mhz[raw.layout.position(position)]) -
                         dispersion_delay_s(dm, raw.freq_mhz.back());
  }
  return delays_s;
}

void check_transients(const Simulation& simulation, const RawShape& raw) {
  for (const SimulatedPulse& pulse : simulation.pulses) {
    check_pulse(pulse, raw);
  }
  for (const BadBand& band : simulation.bad_bands) {
    check_bad_band(band, raw);
  }
  const BaselineDrift& drift = simulation.drift;
  if (!is_strength(drift.rms) || (drift.rms > 0.0 && !(drift.timescale_s >= raw.sample_time_s))) {
    throw UsageError("a drift's rms must be 0 to 1e12, and its timescale at least one sample");
  }
}

SimulatedTransients::SimulatedTransients(const Simulation& simulation, const RawShape& raw,
                                         Index item)
    : simulation_(simulation),
      item_(item),
      channels_(raw.layout.channels),
      sample_time_s_(raw.sample_time_s),
      delays_s_per_dm_(position_delays_s(raw, 1.0)) {
  for (const BadBand& band : simulation.bad_bands) {
    band_positions_.push_back(band_positions(band, raw));
  }
  const double sweep_s_per_dm = std::max(delays_s_per_dm_.front(), delays_s_per_dm_.back());
  for (const SimulatedPulse& pulse : simulation.pulses) {
    pulse_places_.push_back({{reach(pulse, pulse.time_s).begin,
                              reach(pulse, pulse.time_s + pulse.dm * sweep_s_per_dm).end},
                             band_positions(pulse, raw)});
  }
}

void SimulatedTransients::add_to(Range spectra, std::span<float> values) const {
  for (std::size_t i = 0; i < pulse_places_.size(); ++i) {
    if (!intersect(pulse_places_[i].spectra, spectra).empty()) {
      add_pulse(simulation_.pulses[i], pulse_places_[i].positions, spectra, values);
    }
  }
  for (Index band = 0; band < std::ssize(band_positions_); ++band) {
    add_bad_band(band, spectra, values);
  }
  if (simulation_.drift.rms > 0.0 && !spectra.empty()) {
    add_drift(spectra, values);
  }
}

double SimulatedTransients::deviation_s(const SimulatedPulse& pulse) const {
  return std::hypot(pulse.width_s, sample_time_s_) / std::sqrt(8.0 * std::numbers::ln2);
}

Range SimulatedTransients::reach(const SimulatedPulse& pulse, double peak_s) const {
  const auto spectrum_at = [&](double t_s) {
    return static_cast<Index>(std::clamp(t_s / sample_time_s_, -1.0, 0x1p62));
  };
  return {spectrum_at(peak_s - 6.0 * deviation_s(pulse)),
          spectrum_at(peak_s + 6.0 * deviation_s(pulse)) + 1};
}

void SimulatedTransients::add_pulse(const SimulatedPulse& pulse, Range positions, Range spectra,
                                    std::span<float> values) const {
  const double width_s = deviation_s(pulse);
  const double height = pulse.snr / std::sqrt(static_cast<double>(positions.size()) *
                                              std::sqrt(pi) * width_s / sample_time_s_);
  for (Index position = positions.begin; position < positions.end; ++position) {
    const double peak_s = pulse.time_s + pulse.dm * delays_s_per_dm_[position];
    const Range part = intersect(spectra, reach(pulse, peak_s));
    for (Index spectrum = part.begin; spectrum < part.end; ++spectrum) {
      const double offset = (time_s(spectrum) - peak_s) / width_s;
      values[(spectrum - spectra.begin) * channels_ + position] +=
          static_cast<float>(height * std::exp(-0.5 * offset * offset));
    }
  }
}

void SimulatedTransients::add_bad_band(Index band, Range spectra, std::span<float> values) const {
  const BadBand& source = simulation_.bad_bands[band];
  std::vector<float> signal(spectra.size());
  if (source.period_s) {
    for (Index i = 0; i < spectra.size(); ++i) {
      const double turns = time_s(spectra.begin + i) / *source.period_s;
      signal[i] = static_cast<float>(std::numbers::sqrt2 * std::cos(2.0 * pi * turns));
    }
  } else {
    fill_noise(simulation_.seed, kFirstBandStream + band, spectra.begin, signal);
  }
  const Range positions = band_positions_[band];
  for (Index i = 0; i < spectra.size(); ++i) {
    if (source.cycle_s && std::fmod(time_s(spectra.begin + i) / *source.cycle_s, 1.0) >= 0.5) {
      continue;
    }
    for (float& value : values.subspan(i * channels_ + positions.begin, positions.size())) {
      value += static_cast<float>(source.rms) * signal[i];
    }
  }
}

/// A cubic B-spline, whose coefficients are Gaussian and one timescale apart.
void SimulatedTransients::add_drift(Range spectra, std::span<float> values) const {
  constexpr double kSplineVariance = 151.0 / 315.0;
  const double scale = simulation_.drift.rms / std::sqrt(kSplineVariance) / 6.0;
  const auto place = [&](Index spectrum) {
    return time_s(spectrum) / simulation_.drift.timescale_s;
  };
  const auto first = static_cast<Index>(place(spectra.begin));
  std::vector<float> knots(static_cast<Index>(place(spectra.end - 1)) - first + 4);
  fill_noise(simulation_.seed, kFirstDriftStream + item_, first, knots);
  for (Index i = 0; i < spectra.size(); ++i) {
    const double whole = std::floor(place(spectra.begin + i));
    const double u = place(spectra.begin + i) - whole;
    const double v = 1.0 - u;
    const float* knot = &knots[static_cast<Index>(whole) - first];
    const double sum = knot[0] * v * v * v + knot[1] * (4.0 - 3.0 * u * u * (1.0 + v)) +
                       knot[2] * (4.0 - 3.0 * v * v * (1.0 + u)) + knot[3] * u * u * u;
    for (float& value : values.subspan(i * channels_, channels_)) {
      value += static_cast<float>(scale * sum);
    }
  }
}

}  // namespace stretto
