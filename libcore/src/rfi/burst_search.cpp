// The series is searched at its own resolution, then with pairs of samples summed, and so on. Each
// level has its own baseline and noise, so a drift or a hum hides only what is as slow as itself.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <numeric>

#include "base/order_statistics.hpp"
#include "stretto/base/huge_pages.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/rfi/bursts.hpp"

namespace stretto {
namespace {

constexpr double kWidestBoxcar_s = 0.5;
constexpr Index kMinLevelSamples = 64;
/// The noise is measured in pieces of about this many samples.
constexpr Index kPieceSamples = 1024;
/// The baseline is the median of five neighbouring means, each of this many samples.
constexpr Index kMeanSamples = 8;

float median_of_five(float a, float b, float c, float d, float e) {
  const float low = std::max(std::min(a, b), std::min(c, d));
  const float high = std::min(std::max(a, b), std::max(c, d));
  return std::max(std::min(low, high), std::min(std::max(low, high), e));
}

/// The samples of a piece of one subband, minus their baseline and times `scale`.
std::vector<float> flatten(std::span<const float> row, Range piece, float scale) {
  const Index first = piece.begin / kMeanSamples - 2;
  const Index last = std::ssize(row) / kMeanSamples - 1;
  const Index runs = ceil_div(piece.size(), kMeanSamples);
  std::vector<float> means(runs + 4);
  for (Index i = first; i < first + runs + 4; ++i) {
    // Beyond its ends, the series is mirrored.
    const Index mirrored = i < 0 ? -i : (i > last ? 2 * last - i : i);
    const float* own = &row[mirrored * kMeanSamples];
    means[i - first] = std::accumulate(own, own + kMeanSamples, 0.0F) / kMeanSamples;
  }
  for (Index i = 0; i < runs; ++i) {
    means[i] = median_of_five(means[i], means[i + 1], means[i + 2], means[i + 3], means[i + 4]);
  }
  std::vector<float> flat(&row[piece.begin], &row[piece.begin] + piece.size());
  flat.resize(runs * kMeanSamples);
  for (Index i = 0; i < runs; ++i) {
    const float baseline = means[i];
    for (float& sample : std::span(flat).subspan(i * kMeanSamples).first<kMeanSamples>()) {
      sample = scale * (sample - baseline);
    }
  }
  flat.resize(piece.size());
  return flat;
}

/// The sum over some subbands of one piece, where white noise has a variance of `variance`.
struct Band {
  Range subbands;
  std::vector<float> sums;
  float variance;
};

/// Records in best[t] the samples of a band that stand out from the piece's own scatter.
void keep_outliers(const Band& band, double min_snr, std::vector<Burst>& best) {
  const float white = std::sqrt(band.variance);
  const float limit = static_cast<float>(min_snr) * white;
  int outliers = 0;  // With an int, the loop vectorises best.
  for (const float sum : band.sums) {
    outliers += std::abs(sum) > limit ? 1 : 0;
  }
  if (outliers == 0) {
    return;
  }
  constexpr float kDeviationsPerMedian = 1.4826F;
  std::vector<float> sizes(band.sums.size());
  std::ranges::transform(band.sums, sizes.begin(), [](float sum) { return std::abs(sum); });
  const float noise = std::max(white, kDeviationsPerMedian * upper_median(sizes));
  best.resize(band.sums.size());
  for (std::size_t t = 0; t < best.size(); ++t) {
    if (const double snr = std::abs(band.sums[t]) / noise; snr > std::max(min_snr, best[t].snr)) {
      best[t] = {{}, band.subbands, snr};
    }
  }
}

std::vector<Band> join_pairs(std::vector<Band> bands) {
  std::vector<Band> joined;
  for (std::size_t i = 0; i < bands.size(); i += 2) {
    Band& band = joined.emplace_back(std::move(bands[i]));
    if (i + 1 < bands.size()) {
      band.subbands.end = bands[i + 1].subbands.end;
      band.variance += bands[i + 1].variance;
      std::ranges::transform(band.sums, bands[i + 1].sums, band.sums.begin(), std::plus<>());
    }
  }
  return joined;
}

/// The series at one resolution.
struct Level {
  HostRows<float> rows;
  Index width = 1;  // The samples of the series in one of these.
};

/// The boxcars of a piece that exceed `min_snr` and both their neighbours.
std::vector<Burst> search_piece(const Level& level, Range piece, std::span<const double> noise,
                                double min_snr) {
  std::vector<Band> bands;
  for (int subband = 0; subband < level.rows.rows(); ++subband) {
    const double own = noise[subband] * std::sqrt(static_cast<double>(level.width));
    const float scale = own > 0.0 ? static_cast<float>(1.0 / own) : 0.0F;
    bands.push_back({{subband, subband + 1},
                     flatten(level.rows[subband], piece, scale),
                     own > 0.0 ? 1.0F : 0.0F});
  }
  std::vector<Burst> best;  // [t]
  for (std::size_t before = 0; bands.size() != before; bands = join_pairs(std::move(bands))) {
    before = bands.size();
    for (const Band& band : bands) {
      keep_outliers(band, min_snr, best);
    }
  }
  std::vector<Burst> peaks;
  for (Index t = 0; t < std::ssize(best); ++t) {
    if (best[t].snr > (t > 0 ? best[t - 1].snr : 0.0) &&
        (t + 1 == std::ssize(best) || best[t].snr >= best[t + 1].snr)) {
      peaks.push_back(best[t]);
      peaks.back().samples = {(piece.begin + t) * level.width, (piece.begin + t + 1) * level.width};
    }
  }
  return peaks;
}

std::vector<Burst> find_boxcars(const SubbandSeries& series, std::span<const double> noise,
                                double min_snr, int threads) {
  const Index halved = series.samples() / 2;
  const auto memory = make_large_array<float>(series.subbands() * halved);
  const HostRows<float> coarse(memory.get(), series.subbands(), halved);
  std::vector<Burst> boxcars;
  for (Level level{series.rows};
       level.rows.columns() >= kMinLevelSamples &&
       static_cast<double>(level.width) * series.sample_time_s <= kWidestBoxcar_s;) {
    const Index samples = level.rows.columns();
    std::vector<std::vector<Burst>> found(std::max<Index>(samples / kPieceSamples, 1));
    parallel_for(std::ssize(found), threads, [&](Index i) {
      const Index end = i + 1 < std::ssize(found) ? (i + 1) * kPieceSamples : samples;
      found[i] = search_piece(level, {i * kPieceSamples, end}, noise, min_snr);
    });
    for (const std::vector<Burst>& some : found) {
      boxcars.insert(boxcars.end(), some.begin(), some.end());
    }
    parallel_for(series.subbands(), threads, [&](Index subband) {
      const float* from = level.rows.row_data(subband);
      float* to = coarse.row_data(subband);
      for (Index t = 0; t < samples / 2; ++t) {
        to[t] = from[2 * t] + from[2 * t + 1];
      }
    });
    level = {coarse.take_columns({0, samples / 2}), 2 * level.width};
  }
  return boxcars;
}

double mean_of(std::span<const float> row, Range samples) {
  return std::accumulate(row.begin() + samples.begin, row.begin() + samples.end, 0.0) /
         static_cast<double>(samples.size());
}

/// The median of the means of `count` stretches on each side of `samples`.
double median_beside(std::span<const float> row, Range samples, Index length, Index count) {
  std::vector<double> means;
  for (Index i = 0; i < count; ++i) {
    for (const Index start : {samples.begin - (i + 1) * length, samples.end + i * length}) {
      if (const Range own = intersect({start, start + length}, {0, std::ssize(row)});
          !own.empty()) {
        means.push_back(mean_of(row, own));
      }
    }
  }
  return means.empty() ? mean_of(row, samples) : median(means);
}

/// Extends a boxcar over the neighbouring samples and subbands that clearly share its excess.
class BurstGrower {
 public:
  BurstGrower(const SubbandSeries& series, std::span<const double> noise, const Burst& boxcar)
      : series_(series), noise_(noise), burst_(boxcar) {
    for (int subband = 0; subband < series.subbands(); ++subband) {
      baselines_.push_back(
          median_beside(series.rows[subband], boxcar.samples, 4 * boxcar.samples.size(), 4));
    }
    height_ = height_of(boxcar.samples, boxcar.subbands);
  }

  /// The burst stays within `room`.
  Burst grow(Range room) {
    constexpr Index kMaxWidths = 8;
    const Index width = burst_.samples.size();
    const Index step = std::max<Index>(width / 2, 1);
    Range& samples = burst_.samples;
    Range& subbands = burst_.subbands;
    room = intersect(room, {samples.begin - kMaxWidths * width, samples.end + kMaxWidths * width});
    while (samples.begin - step >= room.begin &&
           belongs({samples.begin - step, samples.begin}, subbands)) {
      samples.begin -= step;
    }
    while (samples.end + step <= room.end && belongs({samples.end, samples.end + step}, subbands)) {
      samples.end += step;
    }
    while (subbands.begin > 0 && belongs(samples, {subbands.begin - 1, subbands.begin})) {
      --subbands.begin;
    }
    while (subbands.end < series_.subbands() &&
           belongs(samples, {subbands.end, subbands.end + 1})) {
      ++subbands.end;
    }
    return burst_;
  }

 private:
  /// The mean excess over the baseline, in units of the noise of one sample.
  double height_of(Range samples, Range subbands) const {
    double sum = 0.0;
    for (Index subband = subbands.begin; subband < subbands.end; ++subband) {
      if (noise_[subband] > 0.0) {
        sum += (mean_of(series_.rows[subband], samples) - baselines_[subband]) / noise_[subband];
      }
    }
    return sum / static_cast<double>(subbands.size());
  }

  bool belongs(Range samples, Range subbands) const {
    constexpr double kMinSnr = 2.0;
    constexpr double kMinShareOfHeight = 0.03;
    const double height = height_of(samples, subbands);
    return height / height_ > kMinShareOfHeight &&
           height * height * static_cast<double>(samples.size() * subbands.size()) >
               kMinSnr * kMinSnr;
  }

  const SubbandSeries& series_;
  std::span<const double> noise_;
  Burst burst_;
  std::vector<double> baselines_;  // [subband]
  double height_ = 0.0;
};

/// The typical white noise of up to 32 pieces of a row. Masked pieces have none, and do not count.
double typical_noise(std::span<const float> row) {
  constexpr Index kPieces = 32;
  const Index length = std::min(kPieceSamples, std::ssize(row));
  const Index pieces = std::min(kPieces, std::ssize(row) / length);
  std::vector<double> levels;
  levels.reserve(pieces);
  for (Index i = 0; i < pieces; ++i) {
    levels.push_back(white_noise_of(row.subspan(std::ssize(row) / pieces * i, length)));
  }
  std::erase(levels, 0.0);
  return levels.empty() ? 0.0 : median(levels);
}

}  // namespace

double white_noise_of(std::span<const float> samples) {
  constexpr int kRounds = 3;
  constexpr float kMaxVariances = 12.0F;
  // A run of equal samples was masked, and says nothing of the noise.
  std::vector<float> squares;
  squares.reserve(samples.size());
  for (std::size_t t = 2; t < samples.size(); ++t) {
    if (const float step = samples[t] - samples[t - 1];
        step != 0.0F || samples[t] != samples[t - 2]) {
      squares.push_back(step * step);
    }
  }
  float variance = HUGE_VALF;  // Of a step.
  for (int round = 0; round < kRounds && !squares.empty(); ++round) {
    const float limit = kMaxVariances * variance;
    variance = std::transform_reduce(squares.begin(), squares.end(), 0.0F, std::plus<>(),
                                     [=](float square) { return std::min(square, limit); }) /
               static_cast<float>(squares.size());
  }
  return std::isfinite(variance) ? std::sqrt(0.5 * variance) : 0.0;
}

double baseline_beside(const SubbandSeries& series, const Burst& burst, int subband) {
  return median_beside(series.rows[subband], burst.samples,
                       std::max<Index>(burst.samples.size() / 2, 4), 4);
}

std::vector<Burst> find_bursts(const SubbandSeries& series, double min_snr, Index max_bursts,
                               int threads) {
  if (series.samples() < kMinLevelSamples) {
    return {};
  }
  std::vector<double> noise(series.subbands());
  parallel_for(series.subbands(), threads,
               [&](Index subband) { noise[subband] = typical_noise(series.rows[subband]); });
  std::vector<Burst> boxcars = find_boxcars(series, noise, min_snr, threads);
  std::ranges::stable_sort(boxcars, std::greater<>(), &Burst::snr);

  std::vector<Burst> bursts;
  std::map<Index, Index> taken = {{-1, 0}, {series.samples(), series.samples()}};  // Begin to end.
  for (const Burst& boxcar : boxcars) {
    const auto after = taken.upper_bound(boxcar.samples.begin);
    const Range room{std::prev(after)->second, after->first};
    if (intersect(room, boxcar.samples) == boxcar.samples && std::ssize(bursts) < max_bursts) {
      bursts.push_back(BurstGrower(series, noise, boxcar).grow(room));
      taken[bursts.back().samples.begin] = bursts.back().samples.end;
    }
  }
  return bursts;
}

}  // namespace stretto
