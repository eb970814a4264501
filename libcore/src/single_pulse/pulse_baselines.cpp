#include "single_pulse/pulse_baselines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "base/order_statistics.hpp"

namespace stretto {
namespace {

constexpr int kParts = PulseBlock::kParts;
constexpr double kOutlierSpreads = 4.0;
/// With fewer normal blocks, their spread is too uncertain to mark another block as bad.
constexpr Index kMinNormalBlocks = 8;
constexpr Index kMinSamplesInPart = 4;

/// A radix sort. std::sort of the blocks' deviations would take longer than a GPU's whole search.
void sort_positive(std::vector<float>& values) {
  constexpr int kDigitBits = 11;
  const auto key = [](float value) { return std::bit_cast<std::int32_t>(value); };
  std::int32_t least = key(values.front());
  std::int32_t greatest = least;
  for (const float value : values) {
    least = std::min(least, key(value));
    greatest = std::max(greatest, key(value));
  }
  std::vector<float> sorted(values.size());
  // Similar values share their leading bits, which then need no pass.
  for (int shift = 0; Index{greatest - least} >> shift != 0; shift += kDigitBits) {
    const auto digit = [=](float value) {
      return (key(value) - least) >> shift & ((1 << kDigitBits) - 1);
    };
    std::array<std::uint32_t, 1 << kDigitBits> offsets{};
    for (const float value : values) {
      ++offsets[digit(value)];
    }
    std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0U);
    for (const float value : values) {
      sorted[offsets[digit(value)]++] = value;
    }
    values.swap(sorted);
  }
}

/// The first i of `among` for which sorted[i + 1] - sorted[i] is greatest.
Index widest_gap(const std::vector<float>& sorted, Range among) {
  Index index = among.begin;
  float widest = 0.0F;
  for (Index i = among.begin; i < among.end; ++i) {
    if (const float gap = sorted[i + 1] - sorted[i]; gap > widest) {
      widest = gap;
      index = i;
    }
  }
  return index;
}

double population_deviation(std::span<const float> values) {
  const auto count = static_cast<double>(values.size());
  const double origin = values[values.size() / 2];
  double sum = 0.0;
  double squares = 0.0;
  for (const float value : values) {
    sum += value - origin;
    squares += (value - origin) * (value - origin);
  }
  return std::sqrt(std::max(squares - sum * sum / count, 0.0) / count);
}

/// The range of the deviations of a series' normal blocks.
struct NoiseLimits {
  double typical = 0.0;
  double loud = 0.0;  ///< A block above this may hold a pulse that spoils its fit.
  // A block outside these is bad, unless a pulse explains it.
  double lowest = 0.0;
  double highest = HUGE_VAL;
};

/// As in PRESTO, the normal blocks lie between the widest gap in the lower half of the sorted
/// deviations and the widest in the upper half. Bright pulses can stretch that range, so the limit
/// for a loud block also follows the quartiles.
NoiseLimits find_noise_limits(std::vector<float> deviations, Index window) {
  constexpr double kQuartilesApart = 1.349;
  sort_positive(deviations);
  const Index count = std::ssize(deviations);
  const double middle = deviations[(count - 1) / 2];
  // A few deviations may be close by chance, so the spread is at least that of white noise.
  const auto tolerance = [&](double spread) {
    return kOutlierSpreads *
           std::max(spread, middle / std::sqrt(2.0 * static_cast<double>(window)));
  };
  const double quartile_spread =
      (deviations[(count - 1) * 3 / 4] - deviations[(count - 1) / 4]) / kQuartilesApart;
  NoiseLimits limits{middle, middle + tolerance(quartile_spread)};
  const Range core{widest_gap(deviations, {0, count / 2}) + 1,
                   widest_gap(deviations, {count / 2, count - 1}) - 2};
  if (core.size() >= kMinNormalBlocks) {
    const double centre = deviations[(core.begin + core.end) / 2];
    const double reach =
        tolerance(population_deviation(std::span(deviations).subspan(core.begin, core.size())));
    limits.lowest = centre - reach;
    limits.highest = centre + reach;
    limits.loud = std::min(limits.loud, limits.highest);
  }
  return limits;
}

double quiet_deviation(std::span<const PartMoments> parts) {
  std::array<double, kParts> variances{};
  std::ranges::transform(parts, variances.begin(), &PartMoments::variance);
  return std::sqrt(median(variances));
}

/// Fits a line that is robust to outliers in nearly half of the parts: Siegel's repeated median.
BlockFit fit_quiet_line(const PulseBlock& block, std::span<const PartMoments> parts, bool flat) {
  std::array<double, kParts> times{};
  for (int i = 0; i < kParts; ++i) {
    times[i] = 0.5 * (block.time_of(block.part(i).begin) + block.time_of(block.part(i).end - 1));
  }
  std::array<double, kParts> values{};
  for (int i = 0; i < kParts && !flat; ++i) {
    std::array<double, kParts - 1> slopes{};
    for (int step = 1; step < kParts; ++step) {
      const int j = (i + step) % kParts;
      slopes[step - 1] = (parts[j].mean - parts[i].mean) / (times[j] - times[i]);
    }
    values[i] = median(slopes);
  }
  const double slope = median(values);
  for (int i = 0; i < kParts; ++i) {
    values[i] = parts[i].mean - slope * times[i];
  }
  return {median(values), static_cast<float>(slope)};
}

/// Whether the median part is loud, and its variance explains over half of the block's excess.
bool is_noisy_throughout(double deviation, double quiet, const NoiseLimits& limits) {
  const auto excess = [&](double of) { return of * of - limits.typical * limits.typical; };
  return quiet > limits.loud && excess(quiet) > 0.5 * excess(deviation);
}

class BadBlockDetector {
 public:
  BadBlockDetector(const PulsePlan& plan, const NoiseLimits& limits, Baselines& baselines)
      : plan_(plan), limits_(limits), baselines_(baselines) {}

  /// Classifies the blocks that are not loud, and returns the loud ones.
  std::vector<Index> screen(Index full_window) {
    std::vector<Index> loud;
    for (Index block = 0; block < std::ssize(plan_.blocks); ++block) {
      float& deviation = baselines_.fits[block].deviation;
      const Index window = plan_.blocks[block].window.size();
      if (deviation > limits_.loud && window >= kParts * kMinSamplesInPart) {
        loud.push_back(block);
      } else if (deviation > 0.0F && window < full_window) {
        // A short window can underestimate the noise.
        deviation = std::max(deviation, static_cast<float>(limits_.typical));
      } else if (deviation < limits_.lowest) {
        mark_bad(block);
      }
    }
    return loud;
  }

  void check_loud(Index block, std::span<const PartMoments> parts) {
    BlockFit& fit = baselines_.fits[block];
    const double quiet = quiet_deviation(parts);
    if (!is_noisy_throughout(fit.deviation, quiet, limits_)) {
      fit = fit_quiet_line(plan_.blocks[block], parts, plan_.settings.subtract_median);
      fit.deviation = static_cast<float>(std::max(quiet, limits_.typical));
      ++baselines_.refitted_blocks;
    } else if (fit.deviation > limits_.highest) {
      mark_bad(block);
    }
  }

 private:
  void mark_bad(Index block) {
    if (plan_.settings.skip_bad_blocks && !plan_.settings.wide) {
      baselines_.fits[block].deviation = 0.0F;
      ++baselines_.bad_blocks;
    }
  }

  const PulsePlan& plan_;
  NoiseLimits limits_;
  Baselines& baselines_;
};

}  // namespace

Baselines choose_baselines(const PulsePlan& plan, PulseFinder& finder,
                           DeviceRows<const float> series, double white_deviation) {
  Baselines baselines{std::vector<BlockFit>(plan.blocks.size())};
  finder.fit_blocks(series, baselines.fits);

  Index full_window = 0;
  for (const PulseBlock& block : plan.blocks) {
    full_window = std::max(full_window, block.window.size());
  }
  std::vector<float> deviations;
  deviations.reserve(plan.blocks.size());
  for (std::size_t block = 0; block < plan.blocks.size(); ++block) {
    const float deviation = baselines.fits[block].deviation;
    if (!std::isfinite(deviation)) {
      throw InputError("its samples are so large that they overflow; is its byte order wrong?");
    }
    if (deviation > 0.0F && 2 * plan.blocks[block].window.size() > full_window) {
      deviations.push_back(deviation);
    }
  }
  if (deviations.empty()) {
    return baselines;
  }

  const bool has_few_blocks = std::ssize(deviations) < kMinNormalBlocks;
  NoiseLimits limits = find_noise_limits(std::move(deviations), full_window);
  // A wide pulse can raise every block of a short series.
  if (has_few_blocks && white_deviation > 0.0 && white_deviation < limits.typical) {
    limits.loud *= white_deviation / limits.typical;
    limits.typical = white_deviation;
  }
  baselines.typical_deviation = limits.typical;
  BadBlockDetector detector(plan, limits, baselines);
  const std::vector<Index> loud = detector.screen(full_window);
  std::vector<PartMoments> moments;
  for (std::span<const Index> rest = loud; !rest.empty();) {
    const auto some = rest.first(std::min(std::ssize(rest), PulseFinder::kMaxBlocksInParts));
    moments.resize(some.size() * kParts);
    finder.measure_parts(series, some, moments);
    for (std::size_t i = 0; i < some.size(); ++i) {
      detector.check_loud(some[i], std::span(moments).subspan(i * kParts, kParts));
    }
    rest = rest.subspan(some.size());
  }
  return baselines;
}

}  // namespace stretto
