#include "reference/fold/folding.hpp"

#include <algorithm>
#include <numeric>

namespace reference {
namespace {

Index wrap(double bin, Index bins) {
  return (static_cast<Index>(bin) % bins + bins) % bins;
}

}  // namespace

Series align_channels(const std::vector<Series>& channels, const Series& freq_mhz, Interval own,
                      double dm, double sample_time_s, Interval samples) {
  Series sum(samples.end - samples.begin);
  for (Index channel = own.begin; channel < own.end; ++channel) {
    const double delay_s =
        dm / 0.000241 * (std::pow(freq_mhz[channel], -2) - std::pow(freq_mhz[own.end - 1], -2));
    const Index delay = std::llround(delay_s / sample_time_s);
    for (Index t = samples.begin; t < samples.end; ++t) {
      sum[t - samples.begin] += channels[channel].at(t + delay);
    }
  }
  return sum;
}

Series fold_subint(const Series& series, Index first, double sample_time_s,
                   const Rotation& rotation, int bins) {
  const auto bin_at = [&](Index sample) {
    const double t = static_cast<double>(sample) * sample_time_s;
    return bins * (rotation.phase + rotation.f * t + rotation.fdot * t * t / 2.0 +
                   rotation.fddot * t * t * t / 6.0);
  };
  const double total = std::accumulate(series.begin(), series.end(), 0.0);
  const double mean = total / static_cast<double>(series.size());
  Series profile(bins, total / bins);
  for (Index i = 0; i < std::ssize(series); ++i) {
    const double begin = bin_at(first + i);
    const double end = bin_at(first + i + 1);
    for (auto bin = static_cast<Index>(std::floor(begin)); static_cast<double>(bin) < end; ++bin) {
      const auto low = static_cast<double>(bin);
      const double overlap = std::min(end, low + 1.0) - std::max(begin, low);
      profile[wrap(low, bins)] += (series[i] - mean) * overlap / (end - begin);
    }
  }
  return profile;
}

double shifted_power(const std::vector<std::vector<Series>>& profiles, const std::vector<int>& lags,
                     double a, double b, double c) {
  const Index bins = std::ssize(profiles[0][0]);
  Series sum(bins);
  for (std::size_t subint = 0; subint < profiles.size(); ++subint) {
    const double x = static_cast<double>(subint) / static_cast<double>(profiles.size());
    const double shift = std::ceil(x * (a + x * (b + x * c)) - 0.5 - 1e-9);
    for (std::size_t subband = 0; subband < lags.size(); ++subband) {
      const Index offset = wrap(shift - lags[subband], bins);
      for (Index bin = 0; bin < bins; ++bin) {
        sum[(bin + offset) % bins] += profiles[subint][subband][bin];
      }
    }
  }
  return std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0);
}

}  // namespace reference
