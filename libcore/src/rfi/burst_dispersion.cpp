// A burst is weighed from the Fourier transform of a window about eight times as long as itself.
// The windows on either side show how much hum or drift there is, which must not count as part of
// it.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "base/profile_harmonics.hpp"
#include "stretto/rfi/bursts.hpp"

namespace stretto {
namespace {

constexpr Index kMinBins = 16;
constexpr Index kMaxBins = 128;
/// The bins that are read, with the burst in the middle. The white noise is measured over them all.
constexpr Index kReadBins = 3 * kMaxBins;

struct Window {
  explicit Window(const Burst& burst)
      : bins(std::clamp<Index>(std::bit_ceil<std::size_t>(8 * burst.samples.size()), kMinBins,
                               kMaxBins)),
        bin_samples(std::max<Index>((burst.samples.size() + 8) / 16, 1)),
        centre((burst.samples.begin + burst.samples.end) / 2) {}

  Index bins;
  Index bin_samples;
  Index centre;
};

/// A subband around a burst, in bins. Those beyond the series repeat the nearest mean.
class Binned {
 public:
  Binned(std::span<const float> row, const Window& window) : bins_(kReadBins) {
    const Index length = window.bin_samples;
    const Index start = window.centre - kReadBins / 2 * length;
    const Range present{ceil_div(std::max<Index>(-start, 0), length),
                        std::min((std::ssize(row) - start) / length, kReadBins)};
    const double origin = row[window.centre];  // This keeps a high baseline out of the floats.
    for (Index bin = present.begin; bin < present.end; ++bin) {
      const float* first = &row[start + bin * length];
      bins_[bin] = static_cast<float>(std::accumulate(first, first + length, 0.0) -
                                      origin * static_cast<double>(length));
    }
    const std::span<float> known = std::span(bins_).subspan(present.begin, present.size());
    noise_ = white_noise_of(known);
    const Index edge = std::min(window.bins / 2, present.size());
    const auto mean = [&](std::span<const float> some) {
      return std::accumulate(some.begin(), some.end(), 0.0F) / static_cast<float>(edge);
    };
    std::fill(bins_.begin(), bins_.begin() + present.begin, mean(known.first(edge)));
    std::fill(bins_.begin() + present.end, bins_.end(), mean(known.last(edge)));
  }

  double noise() const { return noise_; }

  /// The window that is `shift` windows after the burst's, in units of the noise.
  std::vector<double> window(Index bins, Index shift) const {
    const auto first = bins_.begin() + (kReadBins - bins) / 2 + shift * bins;
    std::vector<double> values(first, first + bins);
    std::ranges::transform(values, values.begin(), [this](double value) { return value / noise_; });
    return values;
  }

 private:
  std::vector<float> bins_;
  double noise_ = 0.0;
};

/// Transforms windows. Their ends are tapered, or a drift would wrap round into a sharp step.
class WindowTransform {
 public:
  explicit WindowTransform(Index bins) : harmonics_(static_cast<int>(bins)), taper_(bins) {
    for (Index bin = 0; bin < bins; ++bin) {
      const double from_end =
          (static_cast<double>(std::min(bin, bins - 1 - bin)) + 0.5) / static_cast<double>(bins);
      taper_[bin] = std::pow(std::sin(2.0 * std::numbers::pi * std::min(from_end, 0.25)), 2);
    }
  }

  int count() const { return harmonics_.count(); }

  void run(std::vector<double> values, std::span<std::complex<double>> harmonics) const {
    // The level is that of the ends, where the burst is not.
    double level = 0.0;
    double ends = 0.0;
    for (std::size_t bin = 0; bin < values.size(); ++bin) {
      level += (1.0 - taper_[bin]) * values[bin];
      ends += 1.0 - taper_[bin];
    }
    const double norm =
        std::sqrt(std::inner_product(taper_.begin(), taper_.end(), taper_.begin(), 0.0));
    for (std::size_t bin = 0; bin < values.size(); ++bin) {
      values[bin] = (values[bin] - level / ends) * taper_[bin] / norm;
    }
    harmonics_.first(values, harmonics);
  }

 private:
  ProfileHarmonics harmonics_;
  std::vector<double> taper_;
};

/// [k - 1]: the share of the power in a window of the summed band that is white noise.
std::vector<double> white_shares(std::span<const Binned> subbands, const WindowTransform& transform,
                                 Index bins, Index shift) {
  std::vector<double> sum(bins);
  for (const Binned& subband : subbands) {
    const std::vector<double> own = subband.window(bins, shift);
    for (Index bin = 0; bin < bins; ++bin) {
      sum[bin] += own[bin] / std::sqrt(static_cast<double>(subbands.size()));
    }
  }
  std::vector<std::complex<double>> harmonics(transform.count());
  transform.run(std::move(sum), harmonics);
  std::vector<double> shares = signal_shares(harmonics);
  std::ranges::transform(shares, shares.begin(), [](double share) { return 1.0 - share; });
  return shares;
}

/// A burst that fills little of the band may sweep through a few subbands, and then the noise of
/// all the others hides that. This weighs those around one. `numbers` are those of the signal's.
std::optional<DispersionEvidence> find_local_sweep(const SubbandHarmonics& signal,
                                                   std::span<const int> numbers, Range own) {
  constexpr Index kReach = 2;
  constexpr double kLeastFilled = 2.5;  // Two impulses line up at some DM, whatever their times.
  SubbandHarmonics near{signal.fundamental_hz, signal.harmonics};
  for (int i = 0; i < signal.subbands(); ++i) {
    if (Range{own.begin - kReach, own.end + kReach}.contains(numbers[i])) {
      std::ranges::copy(signal.of(i), near.add_subband(signal.delay_per_dm_s[i]).begin());
    }
  }
  if (2 * near.subbands() > signal.subbands()) {
    return std::nullopt;
  }
  const DispersionEvidence evidence = weigh_dispersion(near);
  return evidence.is_dispersed() && evidence.band_fraction * near.subbands() >= kLeastFilled
             ? std::optional(evidence)
             : std::nullopt;
}

}  // namespace

Range surroundings_of(const Burst& burst) {
  const Window window(burst);
  const Index reach = 3 * window.bins / 2 * window.bin_samples;
  return {window.centre - reach, window.centre + reach};
}

DispersionEvidence weigh_burst(const SubbandSeries& series, const Burst& burst) {
  const Window window(burst);
  const WindowTransform transform(window.bins);
  SubbandHarmonics signal{
      1.0 / (static_cast<double>(window.bins * window.bin_samples) * series.sample_time_s),
      transform.count()};
  std::vector<Binned> subbands;
  std::vector<int> numbers;
  for (int subband = 0; subband < series.subbands(); ++subband) {
    if (Binned own(series.rows[subband], window); own.noise() > 0.0) {
      transform.run(own.window(window.bins, 0), signal.add_subband(series.delay_per_dm_s[subband]));
      subbands.push_back(std::move(own));
      numbers.push_back(subband);
    }
  }
  const std::vector<double> before = white_shares(subbands, transform, window.bins, -1);
  const std::vector<double> after = white_shares(subbands, transform, window.bins, 1);
  for (std::size_t i = 0; i < signal.values.size(); ++i) {
    const std::size_t harmonic = i % before.size();
    signal.values[i] *= std::sqrt(std::max(before[harmonic], after[harmonic]));
  }
  const DispersionEvidence whole = weigh_dispersion(signal);
  return whole.is_dispersed() ? whole
                              : find_local_sweep(signal, numbers, burst.subbands).value_or(whole);
}

}  // namespace stretto
