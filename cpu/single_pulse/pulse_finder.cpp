// Each thread fits a block, or searches a tile, within its own cache. A boxcar is the sum of two or
// three narrower ones, so its rounding depends neither on samples outside it nor on the tiling.
#include "stretto/single_pulse/pulse_finder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "backend/parallel.hpp"
#include "backend/stages.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kBlocksPerTask = 16;
constexpr int kTile = 2048;  // A tile has the boxcars that start at this many samples.
constexpr int kTileRow = kTile + 304;
constexpr int kTilesPerThread = 32;  // Per batch of tiles.
static_assert(kTileRow >= kTile + kPulseWidths.back());

// ---- Fitting

BlockFit fit_line(const float* values, int count) {
  // Subtracting the first sample makes a constant's sums exactly 0.
  const double origin = values[0];
  const double middle = 0.5 * (count - 1);
  double sum = 0.0;
  double moment = 0.0;
#pragma omp simd reduction(+ : sum, moment)
  for (int i = 0; i < count; ++i) {
    sum += values[i] - origin;
    moment += (values[i] - origin) * (i - middle);
  }
  const double n = count;
  return {origin + sum / n, count > 1 ? static_cast<float>(12.0 * moment / (n * (n * n - 1))) : 0};
}

/// Returns the value at `rank` in the order `before`. It is fastest when just over `rank` values
/// come before `guess`, because only those are then partitioned.
template <class Order>
float select(std::span<const float> values, Index rank, float guess, Order before, float* work) {
  Index count = 0;
  for (const float value : values) {
    work[count] = value;
    count += before(value, guess) ? 1 : 0;
  }
  if (count <= rank) {
    count = std::ranges::copy(values, work).out - work;
  }
  std::nth_element(work, work + rank, work + count, before);
  return work[rank];
}

/// Returns infinity if the residuals overflow.
float trimmed_deviation(std::span<const float> residuals, Index trimmed, float* work) {
  const float* values = residuals.data();
  const int count = static_cast<int>(residuals.size());
  double squares = 0.0;
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < count; ++i) {
    squares += double{values[i]} * values[i];
  }
  if (!std::isfinite(squares)) {
    return std::numeric_limits<float>::infinity();
  }
  // 4.5% of Gaussian noise lies beyond 1.7 sigma on each side.
  const auto guess = static_cast<float>(1.7 * std::sqrt(squares / count));
  const float low = select(residuals, trimmed, -guess, std::less(), work);
  const float high = select(residuals, trimmed, guess, std::greater(), work);
  // Clamping to [low, high] turns each trimmed value into low or high, which is then subtracted.
  squares = 0.0;
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < count; ++i) {
    const float raised = values[i] > low ? values[i] : low;
    const double value = raised < high ? raised : high;
    squares += value * value;
  }
  squares -= static_cast<double>(trimmed) * (double{low} * low + double{high} * high);
  return static_cast<float>(
      PulseFinder::kTrimCorrection *
      std::sqrt(std::max(squares, 0.0) / static_cast<double>(count - 2 * trimmed)));
}

/// `scratch` holds 2 * block.window.size() floats.
BlockFit fit_block(const float* series, const PulseBlock& block, bool flat, float* scratch) {
  const float* values = series + block.window.begin;
  const int count = static_cast<int>(block.window.size());
  float* work = scratch + count;
  BlockFit fit;
  if (flat) {
    std::copy_n(values, count, work);
    std::nth_element(work, work + count / 2, work + count);
    fit.level = work[count / 2];
  } else {
    fit = fit_line(values, count);
  }
  const Detrender detrend(fit);
  const float start = block.time_of(block.window.begin);
  for (int i = 0; i < count; ++i) {
    scratch[i] = detrend(values[i], start + static_cast<float>(i));
  }
  fit.deviation = trimmed_deviation({scratch, work}, block.trimmed(), work);
  return fit;
}

PartMoments measure_part(const float* series, Range part) {
  const double origin = series[part.begin];
  double sum = 0.0;
  double squares = 0.0;
  for (Index i = part.begin; i < part.end; ++i) {
    sum += series[i] - origin;
    squares += (series[i] - origin) * (series[i] - origin);
  }
  const auto count = static_cast<double>(part.size());
  return {origin + sum / count, std::max(squares - sum * sum / count, 0.0) / (count - 1.0)};
}

// ---- Searching

/// The indices in kPulseWidths of two or three boxcars that, end to end, make up a wider one.
struct Recipe {
  int first = 0;
  int second = 0;
  int third = -1;  // -1 if two are enough.
};

constexpr Recipe find_recipe(int index) {
  Recipe recipe;
  for (int a = 0; a < index; ++a) {
    for (int b = 0; b <= a; ++b) {
      const int rest = kPulseWidths[index] - kPulseWidths[a] - kPulseWidths[b];
      if (rest == 0) {
        return {a, b};
      }
      for (int c = 0; c <= b; ++c) {
        recipe = kPulseWidths[c] == rest ? Recipe{a, b, c} : recipe;
      }
    }
  }
  return recipe;
}

constexpr auto kRecipes = [] {
  std::array<Recipe, kPulseWidths.size()> recipes;
  for (int index = 1; index < std::ssize(recipes); ++index) {
    recipes[index] = find_recipe(index);
  }
  return recipes;
}();

/// Fills row `index` with the boxcar sum that starts at each sample and ends within `length`.
void add_boxcars(float* rows, Index index, int length) {
  const auto row = [rows](Index of) { return rows + of * kTileRow; };
  const Recipe recipe = kRecipes[index];
  const float* first = row(recipe.first);
  const float* second = row(recipe.second) + kPulseWidths[recipe.first];
  float* sums = row(index);
  const int count = length - kPulseWidths[index] + 1;
  if (recipe.third < 0) {
    std::transform(first, first + count, second, sums, std::plus());
    return;
  }
  const float* third = row(recipe.third) + kPulseWidths[index] - kPulseWidths[recipe.third];
  for (int i = 0; i < count; ++i) {
    sums[i] = first[i] + second[i] + third[i];
  }
}

void add_crossings(const float* sums, Index first, int width, double threshold,
                   std::vector<Crossing>& crossings) {
  const double root = std::sqrt(width);
  const auto limit = static_cast<float>(threshold * root);
  int count = 0;
  for (int i = 0; i < kTile; ++i) {
    count += sums[i] > limit ? 1 : 0;
  }
  for (int i = 0; count > 0; ++i) {
    if (sums[i] > limit) {
      crossings.push_back({first + i + width / 2, width, static_cast<float>(sums[i] / root)});
      --count;
    }
  }
}

Index scratch_size(const PulsePlan& plan) {
  return std::max(2 * plan.settings.block_samples, plan.widths * kTileRow);
}

class CpuPulseFinder final : public PulseFinder {
 public:
  CpuPulseFinder(const Context& context, const PulsePlan& plan)
      : PulseFinder(plan),
        threads_(context.threads),
        scratch_(context, scratch_size(plan)),
        batch_(Index{kTilesPerThread} * threads_) {}

  void fit_blocks(DeviceRows<const float> series, std::span<BlockFit> fits) override {
    require_fits(series, fits.size());
    parallel_pieces(threads_, {0, std::ssize(fits)}, kBlocksPerTask, [&](Range some, int thread) {
      for (Index block = some.begin; block < some.end; ++block) {
        fits[block] = fit_block(series.data(), plan().blocks[block],
                                plan().settings.subtract_median, scratch_[thread]);
      }
    });
  }

  void average_runs(DeviceRows<const float> series, DeviceRows<float> means) override {
    constexpr Index kMeansPerTask = 8192;
    require_means(series, means);
    parallel_pieces(threads_, {0, means.columns()}, kMeansPerTask, [&](Range some, int) {
      for (Index i = some.begin; i < some.end; ++i) {
        means.data()[i] = mean_of_run(series.data() + i * kRungSamples);
      }
    });
  }

  void measure_parts(DeviceRows<const float> series, std::span<const Index> blocks,
                     std::span<PartMoments> moments) override {
    require_parts(series, blocks, moments.size());
    parallel_items(threads_, std::ssize(blocks), [&](Index i, int) {
      for (int part = 0; part < PulseBlock::kParts; ++part) {
        moments[i * PulseBlock::kParts + part] =
            measure_part(series.data(), plan().blocks.at(blocks[i]).part(part));
      }
    });
  }

  void find(DeviceRows<const float> series, std::span<const BlockFit> fits,
            const CrossingHandler& handle) override {
    require_fits(series, fits.size());
    const Index end = plan().samples;
    for (Index first = -plan().widest(); first < end; first += kTile * std::ssize(batch_)) {
      const Index tiles = std::min(std::ssize(batch_), ceil_div(end - first, kTile));
      parallel_items(threads_, tiles, [&](Index tile, int thread) {
        search_tile(series.data(), fits, first + tile * kTile, scratch_[thread], batch_[tile]);
      });
      std::for_each_n(batch_.begin(), tiles, std::cref(handle));
    }
  }

 private:
  void normalise(const float* series, std::span<const BlockFit> fits, Range range,
                 float* result) const {
    std::fill_n(result, range.size(), 0.0F);
    for (Index number = plan().block_from(range.begin); number < std::ssize(fits); ++number) {
      const PulseBlock& block = plan().blocks[number];
      const Range own = intersect(block.samples, range);
      if (own.empty()) {
        break;
      }
      const float deviation = fits[number].deviation;
      const Detrender detrend(fits[number]);
      const float start = block.time_of(own.begin);
      const float* from = series + own.begin;
      float* to = result + (own.begin - range.begin);
      const int count = deviation > 0.0F ? static_cast<int>(own.size()) : 0;
      for (int i = 0; i < count; ++i) {
        const float value = detrend(from[i], start + static_cast<float>(i)) / deviation;
        to[i] = std::abs(value) < kLoudestSample ? value : std::copysign(kLoudestSample, value);
      }
    }
  }

  void search_tile(const float* series, std::span<const BlockFit> fits, Index first, float* rows,
                   std::vector<Crossing>& crossings) const {
    const int length = kTile + plan().widest() - 1;
    normalise(series, fits, {first, first + length}, rows);
    crossings.clear();
    for (Index index = 0; index < plan().widths; ++index) {
      if (index > 0) {
        add_boxcars(rows, index, length);
      }
      add_crossings(rows + index * kTileRow, first, kPulseWidths[index], plan().settings.threshold,
                    crossings);
    }
  }

  int threads_;
  PerThread<float> scratch_;
  std::vector<std::vector<Crossing>> batch_;  // [tile]
};

}  // namespace

template <>
std::unique_ptr<PulseFinder> Stages::make<PulseFinder>(const Context& context,
                                                       const PulsePlan& plan) {
  return std::make_unique<CpuPulseFinder>(context, plan);
}

template <>
Footprint Stages::footprint<PulseFinder>(int threads, const PulsePlan& plan) {
  return {PerThread<float>::bytes(threads, scratch_size(plan))};
}

}  // namespace stretto::cpu
