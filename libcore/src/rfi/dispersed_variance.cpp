#include "rfi/dispersed_variance.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "stretto/base/dispersion.hpp"
#include "stretto/rfi/bursts.hpp"
#include "stretto/rfi/rfi_mask.hpp"

namespace stretto {
namespace {

/// The squared S/N that a pulse can have in one channel.
double channel_energy(const SubbandSeries& series, const Burst& burst, double dm, int channels) {
  constexpr double kScintillation = 16.0;  // A channel can be four times as bright as its subband.
  double highest = 0.0;
  const Range near = intersect(surroundings_of(burst), {0, series.samples()});
  const auto length = static_cast<double>(burst.samples.size());
  for (Index subband = burst.subbands.begin; subband < burst.subbands.end; ++subband) {
    const std::span<const float> row = series.rows[subband];
    const double noise = white_noise_of(row.subspan(near.begin, near.size()));
    const double area = std::accumulate(&row[burst.samples.begin],
                                        &row[burst.samples.begin] + burst.samples.size(), 0.0) -
                        length * baseline_beside(series, burst, static_cast<int>(subband));
    highest = std::max(highest, noise > 0.0 ? area * area / (noise * noise * length) : 0.0);
  }
  // If the sweep within a subband sets the burst's length, the pulse is narrower in one channel.
  const double per_subband = static_cast<double>(channels) / series.subbands();
  const double smear =
      dm * (series.delay_per_dm_s[0] - series.delay_per_dm_s[1]) / series.sample_time_s;
  const double width = std::max(length - 2.0 * smear, length / per_subband);
  return kScintillation * highest / per_subband * length / width;
}

/// Weighs one Fourier bin in up to `count` of some channels, which are evenly picked.
DispersionEvidence weigh_peak(std::span<const IntervalStats> cells, std::span<const int> channels,
                              Index count, const RawShape& shape, double freq_hz) {
  SubbandHarmonics signal{freq_hz, 1};
  for (Index i = 0; i < std::ssize(channels); i += ceil_div(std::ssize(channels), count)) {
    const IntervalStats& cell = cells[channels[i]];
    signal.add_subband(dispersion_delay_s(1.0, shape.freq_mhz[channels[i]]))[0] =
        std::polar<double>(std::sqrt(cell.max_power), cell.peak_phase_rad);
  }
  return weigh_dispersion(signal);
}

/// Whether the channels, ascending, whose highest power is in one bin may hold a pulsar.
bool may_be_pulsar(std::span<const IntervalStats> cells, std::span<const int> channels,
                   const RawShape& shape, double freq_hz) {
  // A few channels peak in any bin by chance, so the outermost are left out.
  const std::size_t outer = 1 + channels.size() / 10;
  channels = channels.subspan(outer, channels.size() - 2 * outer);
  // A fast pulsar's phase wraps many times across the band, but not across neighbouring channels.
  constexpr std::size_t kNeighbours = 16;
  const std::size_t count = std::min(kNeighbours, channels.size());
  if (weigh_peak(cells, channels.subspan((channels.size() - count) / 2, count), kNeighbours, shape,
                 freq_hz)
          .is_dispersed()) {
    return true;
  }
  const DispersionEvidence whole = weigh_peak(cells, channels, 4 * kNeighbours, shape, freq_hz);
  const bool is_broad = 3 * (channels.back() - channels.front()) > shape.layout.channels;
  return whole.is_dispersed() || (is_broad && whole.fits_dm_zero && !whole.is_interference());
}

}  // namespace

double variance_of_pulses(const SubbandSeries& interval, int channels, int threads) {
  // A weaker pulse cannot make any one channel stand out.
  constexpr double kMinSnr = 12.0;
  constexpr Index kMaxBursts = 256;
  constexpr std::size_t kMaxWeighed = 16;
  if (interval.subbands() < 2) {
    return 0.0;
  }
  const std::vector<Burst> bursts = find_bursts(interval, kMinSnr, kMaxBursts, threads);
  const std::size_t weighed = std::min(bursts.size(), kMaxWeighed);
  double energy = 0.0;
  for (const Burst& burst : std::span(bursts).first(weighed)) {
    if (const DispersionEvidence evidence = weigh_burst(interval, burst); evidence.is_dispersed()) {
      energy += channel_energy(interval, burst, evidence.best_dm, channels) *
                static_cast<double>(bursts.size()) / static_cast<double>(weighed);
    }
  }
  return energy / static_cast<double>(interval.samples());
}

double variance_of_periodic_signals(std::span<const IntervalStats> cells, const RawShape& shape,
                                    Index interval_spectra) {
  constexpr int kLowestBin = 8;  // Drifts and wide bursts peak below it.
  constexpr std::size_t kMinChannels = 6;
  std::map<int, std::vector<int>> channels_by_bin;
  for (int channel = 0; channel < std::ssize(cells); ++channel) {
    if (cells[channel].deviation > 0.0F && cells[channel].peak_bin >= kLowestBin) {
      channels_by_bin[cells[channel].peak_bin].push_back(channel);
    }
  }
  const auto spectra = static_cast<double>(interval_spectra);
  const double noise_peak = std::log(spectra) + 8.0;  // Noise exceeds it in 1 cell of 6000.
  double highest = 0.0;
  for (const auto& [bin, channels] : channels_by_bin) {
    const auto power_of = [&](int channel) { return cells[channel].max_power; };
    const double power = power_of(std::ranges::max(channels, {}, power_of));
    if (channels.size() >= kMinChannels && power > std::max(highest, noise_peak) &&
        may_be_pulsar(cells, channels, shape, bin / (spectra * shape.sample_time_s))) {
      highest = power;
    }
  }
  // The factor of 2 allows for the channels in which another harmonic is highest.
  return 2.0 * highest / (CellStatistics::kPowerPerVariance * spectra);
}

}  // namespace stretto
