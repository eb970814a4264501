#include "reference/single_pulse/pulses.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace reference {
namespace {

std::vector<Pulse> prune(const std::vector<Pulse>& pulses) {
  std::vector<bool> alive(pulses.size(), true);
  std::vector<Pulse> survivors;
  for (std::size_t i = 0; i < pulses.size(); ++i) {
    const bool has_turn = alive[i];
    for (std::size_t j = i + 1; has_turn && j < pulses.size(); ++j) {
      const int reach = std::max({pulses[i].width / 2, pulses[j].width / 2, 1});
      if (alive[j] && pulses[j].sample - pulses[i].sample <= reach) {
        alive[pulses[i].snr > pulses[j].snr ? j : i] = false;
      }
    }
    if (alive[i]) {
      survivors.push_back(pulses[i]);
    }
  }
  return survivors;
}

}  // namespace

Baseline fit_baseline(const Series& values, bool median) {
  const Index count = std::ssize(values);
  const auto time = [&](Index i) { return static_cast<double>(2 * i - (count - 1)) / 2.0; };
  Baseline baseline;
  Series sorted = values;
  std::ranges::sort(sorted);
  baseline.level =
      median ? sorted[count / 2]
             : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  if (!median && count > 1) {
    double covariance = 0.0;
    double variance = 0.0;
    for (Index i = 0; i < count; ++i) {
      covariance += time(i) * (values[i] - baseline.level);
      variance += time(i) * time(i);
    }
    baseline.slope = covariance / variance;
  }
  for (Index i = 0; i < count; ++i) {
    sorted[i] = values[i] - baseline.level - baseline.slope * time(i);
  }
  std::ranges::sort(sorted);
  const Series kept(sorted.begin() + count / 40, sorted.end() - count / 40);
  baseline.deviation =
      1.148 * std::sqrt(std::inner_product(kept.begin(), kept.end(), kept.begin(), 0.0) /
                        static_cast<double>(kept.size()));
  return baseline;
}

double boxcar_snr(const Series& normalised, Index sample, int width) {
  const auto at = [&](Index i) {
    return normalised.begin() + std::clamp<Index>(i, 0, std::ssize(normalised));
  };
  const Index first = sample - width / 2;
  return std::accumulate(at(first), at(first + width), 0.0) / std::sqrt(width);
}

std::vector<Pulse> find_pulses(const Series& series, const std::vector<int>& widths,
                               double threshold) {
  Series normalised;
  for (auto block = series.begin(); block != series.end(); block += 1000) {
    const Baseline baseline = fit_baseline({block, block + 1000}, false);
    for (int i = 0; i < 1000; ++i) {
      normalised.push_back((block[i] - baseline.level - baseline.slope * (i - 499.5)) /
                           baseline.deviation);
    }
  }
  std::vector<Pulse> all;
  for (const int width : widths) {
    std::vector<Pulse> found;
    for (Index sample = 0; sample < std::ssize(series); ++sample) {
      if (const double snr = boxcar_snr(normalised, sample, width); snr > threshold) {
        found.push_back({sample, width, snr});
      }
    }
    found = width > 1 ? prune(found) : found;
    all.insert(all.end(), found.begin(), found.end());
  }
  std::ranges::sort(all, {},
                    [](const Pulse& pulse) { return std::pair(pulse.sample, pulse.width); });
  return prune(all);
}

}  // namespace reference
