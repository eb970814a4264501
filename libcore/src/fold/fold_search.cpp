#include "stretto/fold/fold_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "backend/workers.hpp"

namespace stretto {
namespace {

constexpr Index kMaxPlaneTrials = Index{1} << 25;
constexpr Index kMaxDms = Index{1} << 17;

// The coarse scan of the whole grid uses 16 bins, and strides that move a pulse by 1/8 turn.
constexpr int kCoarseBins = 16;
constexpr double kCoarseTurns = 1.0 / 8.0;

// Rounded shifts make a peak's top rough, so the best DMs are tried with all the best trials.
constexpr Index kCrossedDms = 24;
constexpr Index kCrossedTrials = 256;

/// Profiles minus their means, scaled so that a scan's power is chi.
struct Cube {
  std::vector<float> profiles;  // [subint][subband][bin]
  std::vector<SubintDrift> drifts;
  int bins = 0;
};

Cube normalise(const FoldCube& fold, const FoldGridSettings& settings, int bins) {
  const Index profiles = std::ssize(fold.moments);
  double variance = 0.0;
  for (Index index = 0; index < profiles; ++index) {
    variance += fold.bin_variance(index);
  }
  const double scale = variance > 0.0 ? 1.0 / std::sqrt((fold.spec.bins - 1) * variance) : 0.0;
  std::vector<int> new_bin(fold.spec.bins);
  for (int bin = 0; bin < fold.spec.bins; ++bin) {
    new_bin[bin] = bin * bins / fold.spec.bins;
  }
  Cube cube{std::vector<float>(profiles * bins), subint_drifts(fold, settings), bins};
  for (Index index = 0; index < profiles; ++index) {
    const double mean = fold.bin_mean(index);
    const std::span<const double> profile = fold.profile(index);
    for (int bin = 0; bin < fold.spec.bins; ++bin) {
      cube.profiles[index * bins + new_bin[bin]] +=
          static_cast<float>(scale * (profile[bin] - mean));
    }
  }
  return cube;
}

/// Sums the cube's subints into one, with the shifts of a trial.
Cube collapse(const Cube& cube, const FoldTrial& trial) {
  const Index size = std::ssize(cube.profiles) / std::ssize(cube.drifts);
  Cube result{std::vector<float>(size), {SubintDrift{}}, cube.bins};
  for (Index subint = 0; subint < std::ssize(cube.drifts); ++subint) {
    const int shift = cube.drifts[subint].shift(trial, cube.bins);
    for (Index row = 0; row < size; row += cube.bins) {
      const float* from = &cube.profiles[subint * size + row];
      float* to = &result.profiles[row];
      std::transform(from, from + cube.bins - shift, to + shift, to + shift, std::plus<>());
      std::transform(from + cube.bins - shift, from + cube.bins, to, to, std::plus<>());
    }
  }
  return result;
}

/// The steps from centre - radius to centre + radius, `stride` apart, that lie within +-limit.
std::vector<int> steps_around(int centre, int radius, int stride, int limit) {
  std::vector<int> steps;
  for (int step = centre - radius / stride * stride; step <= centre + radius; step += stride) {
    if (std::abs(step) <= limit) {
      steps.push_back(step);
    }
  }
  return steps;
}

std::vector<FoldTrial> cross(const std::vector<int>& freqs, const std::vector<int>& fdots,
                             int fddot) {
  std::vector<FoldTrial> trials;
  trials.reserve(freqs.size() * fdots.size());
  for (const int fdot : fdots) {
    for (const int freq : freqs) {
      trials.push_back({freq, fdot, fddot});
    }
  }
  return trials;
}

/// The `count` of `items` that have the highest values, in any order.
template <class Item>
std::vector<Item> best_of(const std::vector<Item>& items, const std::vector<float>& values,
                          Index count) {
  std::vector<float> ranked = values;
  count = std::min(count, std::ssize(items));
  std::ranges::nth_element(ranked, ranked.begin() + (count - 1), std::greater<>());
  std::vector<Item> best;
  for (Index i = 0; i < std::ssize(items); ++i) {
    if (values[i] > ranked[count - 1]) {
      best.push_back(items[i]);
    }
  }
  for (Index i = 0; i < std::ssize(items) && std::ssize(best) < count; ++i) {
    if (values[i] == ranked[count - 1]) {
      best.push_back(items[i]);
    }
  }
  return best;
}

struct GridPoint {
  float chi = -1.0F;
  double dm = 0.0;
  FoldTrial trial;

  /// A total order. Ties go to the lowest DM, and then to the trial nearest the fold.
  bool beats(const GridPoint& other) const {
    return chi != other.chi ? chi > other.chi : rank() < other.rank();
  }
  std::tuple<double, int, int, int, int> rank() const {
    return {dm, std::abs(trial.freq) + std::abs(trial.fdot) + std::abs(trial.fddot), trial.fddot,
            trial.fdot, trial.freq};
  }
};

class GridSearch {
 public:
  GridSearch(FoldGridSearch& grid_search, const FoldGeometry& geometry, const FoldCube& fold,
             const FoldGrid& grid)
      : grid_search_(grid_search),
        geometry_(geometry),
        fold_(fold),
        grid_(grid),
        cube_(normalise(fold, grid.settings, fold.spec.bins)),
        freq_limit_(grid.settings.search_period ? grid.reach : 0),
        fdot_limit_(grid.settings.search_pdot ? grid.reach : 0),
        dms_(grid.settings.search_dm && !grid.dms.empty() ? grid.dms : std::vector{fold.spec.dm}) {}

  FoldSearch run() {
    const auto nearness = [&](double dm) { return std::abs(dm - fold_.spec.dm); };
    scan_plane(std::ranges::min(dms_, {}, nearness), 0);
    if (dms_.size() > 1) {
      scan_coarse_grid();
    }
    climb();
    if (grid_.settings.search_pddot) {
      const double dm = best_.dm;
      for (int fddot = -grid_.reach; fddot <= grid_.reach; ++fddot) {
        scan_plane(dm, fddot);
      }
      climb();
    }
    FoldSearch result{best_.trial, best_.dm, std::move(plane_chi_), {}};
    if (freq_limit_ == 0 || fdot_limit_ == 0) {
      const std::vector<int> all = steps_around(0, grid_.reach, 1, grid_.reach);
      result.chi_plane = measure(cube_, {best_.dm}, cross(all, all, best_.trial.fddot));
    }
    if (!grid_.dms.empty()) {
      result.chi_by_dm = measure(collapse(cube_, best_.trial), grid_.dms, {FoldTrial{}});
    }
    return result;
  }

 private:
  std::vector<float> measure(const Cube& cube, const std::vector<double>& dms,
                             const std::vector<FoldTrial>& trials) {
    FoldSpec spec = fold_.spec;
    spec.bins = cube.bins;
    std::vector<int> shifts;
    for (const double dm : dms) {
      const std::vector<int> own = subband_shifts(geometry_, spec, dm);
      shifts.insert(shifts.end(), own.begin(), own.end());
    }
    std::vector<float> chi(dms.size() * trials.size());
    grid_search_.run({cube.profiles, fold_.subbands, cube.bins, cube.drifts, shifts, trials}, chi);
    return chi;
  }

  static void keep_best(const std::vector<double>& dms, const std::vector<FoldTrial>& trials,
                        const std::vector<float>& chi, GridPoint& best) {
    const float* value = chi.data();
    for (const double dm : dms) {
      for (const FoldTrial& trial : trials) {
        if (const GridPoint point{*value++, dm, trial}; point.beats(best)) {
          best = point;
        }
      }
    }
  }

  void try_all(const std::vector<double>& dms, const std::vector<FoldTrial>& trials) {
    keep_best(dms, trials, measure(cube_, dms, trials), best_);
  }

  void scan_plane(double dm, int fddot) {
    const std::vector<FoldTrial> trials =
        cross(steps_around(0, freq_limit_, 1, freq_limit_),
              steps_around(0, fdot_limit_, 1, fdot_limit_), fddot);
    plane_ = {dm, fddot};
    plane_chi_ = measure(cube_, {dm}, trials);
    plane_best_ = best_of(trials, plane_chi_, kCrossedTrials);
    keep_best({dm}, trials, plane_chi_, best_);
  }

  /// Finds a peak that neither the given DM nor the given period would show.
  void scan_coarse_grid() {
    const auto stride = [&](double turns_per_step, Index steps) {
      return static_cast<int>(
          std::clamp(kCoarseTurns / turns_per_step, 1.0, static_cast<double>(steps)));
    };
    const double bins = fold_.spec.bins;
    const int freq_stride = stride(grid_.settings.period_step / bins, grid_.reach);
    // A change of frequency cancels most of the effect of a change of its derivative.
    const int fdot_stride = stride(grid_.settings.pdot_step / bins / 2.0, grid_.reach);
    const int dm_stride =
        stride((dms_[1] - dms_[0]) * geometry_.delay_per_dm_s.front() * fold_.spec.spin.freq_hz,
               std::ssize(dms_));
    std::vector<double> dms;
    for (Index i = dm_stride / 2; i < std::ssize(dms_); i += dm_stride) {
      dms.push_back(dms_[i]);
    }
    const std::vector<FoldTrial> trials =
        cross(steps_around(0, freq_limit_, freq_stride, freq_limit_),
              steps_around(0, fdot_limit_, fdot_stride, fdot_limit_), 0);
    const Cube coarse = normalise(fold_, grid_.settings, std::min(kCoarseBins, fold_.spec.bins));
    GridPoint found;
    keep_best(dms, trials, measure(coarse, dms, trials), found);

    const std::vector<FoldTrial> nearby =
        cross(steps_around(found.trial.freq, 3 * freq_stride, 1, freq_limit_),
              steps_around(found.trial.fdot, fdot_stride, 1, fdot_limit_), 0);
    try_all(best_dms(found.trial), nearby);
    try_all(best_dms(FoldTrial{}), {FoldTrial{}});
  }

  std::vector<double> best_dms(const FoldTrial& trial) {
    return best_of(dms_, measure(collapse(cube_, trial), dms_, {FoldTrial{}}), kCrossedDms);
  }

  /// Scans DM and the period plane in turn, until one point is the best in both.
  void climb() {
    for (bool moved = true; moved;) {
      const GridPoint before = best_;
      if (dms_.size() > 1) {
        plane_best_.push_back(best_.trial);
        try_all(best_dms(best_.trial), plane_best_);
      }
      moved = best_.beats(before);
      if (!moved && plane_ != std::pair(best_.dm, best_.trial.fddot)) {
        scan_plane(best_.dm, best_.trial.fddot);
        moved = true;
      }
    }
  }

  FoldGridSearch& grid_search_;
  const FoldGeometry& geometry_;
  const FoldCube& fold_;
  const FoldGrid& grid_;
  Cube cube_;
  // What is searched.
  int freq_limit_;
  int fdot_limit_;
  std::vector<double> dms_;

  GridPoint best_;
  // The last plane scanned: its DM and fddot, its values and its best trials.
  std::pair<double, int> plane_;
  std::vector<float> plane_chi_;
  std::vector<FoldTrial> plane_best_;
};

}  // namespace

FoldGrid::FoldGrid(const FoldGeometry& geometry, const FoldSpec& spec,
                   const FoldGridSettings& grid_settings)
    : settings(grid_settings), centre(spec.spin) {
  constexpr int kMaxUnsearchedReach = 100;
  const bool searches = settings.search_period || settings.search_pdot || settings.search_pddot;
  reach = searches || spec.bins <= kMaxUnsearchedReach ? settings.period_reach * spec.bins
                                                       : kMaxUnsearchedReach;
  const Index dm_reach = Index{settings.dm_reach} * spec.bins;
  if (Index{side()} * side() > kMaxPlaneTrials || 2 * dm_reach >= kMaxDms) {
    throw UsageError(fmt::format(
        "{} periods by {} p-dots by {} DMs are too many; take fewer bins or a narrower range",
        side(), side(), 2 * dm_reach + 1));
  }
  const double duration_s = geometry.duration_s();
  const double bin_hz = 1.0 / (spec.bins * duration_s);
  step = {settings.period_step * bin_hz, 2.0 * settings.pdot_step * bin_hz / duration_s,
          6.0 * settings.pdot_step * bin_hz / (duration_s * duration_s)};
  if (geometry.subbands > 1) {
    const double delay_per_dm_s = geometry.delay_per_dm_s.front() + geometry.top_delay_per_dm_s;
    const double dm_step = settings.dm_step / (spec.spin.freq_hz * spec.bins * delay_per_dm_s);
    const bool is_centred = spec.dm >= static_cast<double>(dm_reach) * dm_step;
    for (Index i = 0; i <= 2 * dm_reach; ++i) {
      dms.push_back(is_centred ? spec.dm + static_cast<double>(i - dm_reach) * dm_step
                               : static_cast<double>(i) * dm_step);
    }
  }
}

std::vector<SubintDrift> subint_drifts(const FoldCube& fold, const FoldGridSettings& settings) {
  const auto fixed = [&](double bins) {
    return static_cast<std::uint32_t>(std::llround(std::ldexp(bins / fold.spec.bins, 32)));
  };
  std::vector<SubintDrift> drifts;
  for (int subint = 0; subint < fold.subints; ++subint) {
    const double x = static_cast<double>(subint) / fold.subints;
    drifts.push_back({fixed(settings.period_step * x), fixed(settings.pdot_step * x * x),
                      fixed(settings.pdot_step * x * x * x)});
  }
  return drifts;
}

std::vector<int> subband_shifts(const FoldGeometry& geometry, const FoldSpec& spec, double dm) {
  std::vector<int> shifts(geometry.subbands);
  for (int subband = 0; subband < geometry.subbands; ++subband) {
    const double turns =
        spec.spin.freq_hz * dm * geometry.delay_per_dm_s[geometry.channels_of(subband).end - 1];
    shifts[subband] = static_cast<int>(std::llround(turns * spec.bins) % spec.bins);
  }
  return shifts;
}

FoldSearch search_fold(FoldGridSearch& grid_search, const FoldGeometry& geometry,
                       const FoldCube& fold, const FoldGrid& grid) {
  return GridSearch(grid_search, geometry, fold, grid).run();
}

void for_each_grid_search(const Resources& resources, Index count,
                          const std::function<void(Index, FoldGridSearch&)>& work) {
  std::atomic<Index> next = 0;
  const auto workers = static_cast<int>(std::clamp<Index>(count, 1, resources.threads));
  run_workers(resources, workers, [&](const WorkerContext& context) {
    const std::unique_ptr<FoldGridSearch> grid_search = context.worker.make<FoldGridSearch>();
    for (Index i = next++; i < count && !context.should_stop(); i = next++) {
      work(i, *grid_search);
    }
  });
}

}  // namespace stretto
