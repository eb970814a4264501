#include "stretto/fold/fold_targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "stretto/base/dispersion.hpp"

namespace stretto {
namespace {

constexpr int kDefaultSubbands = 32;
/// The fraction of the progress for reading. The rest is for the searches and the plots.
constexpr double kReadingShare = 0.9;

/// Channels per sub-band. Prefers an exact split into 16 to 64 sub-bands, nearest to 32. Otherwise
/// the lowest sub-band is narrower than the rest.
int choose_subband_channels(int channels) {
  const auto misfit = [](int subbands) {
    return std::abs(std::log2(static_cast<double>(subbands) / kDefaultSubbands));
  };
  int best = 0;
  for (int subbands = kDefaultSubbands / 2; subbands <= 2 * kDefaultSubbands; ++subbands) {
    if (channels % subbands == 0 && (best == 0 || misfit(subbands) < misfit(best))) {
      best = subbands;
    }
  }
  return best > 0 ? channels / best : static_cast<int>(ceil_div(channels, kDefaultSubbands));
}

bool is_barycentric(const FoldData& data, const FoldTarget& target) {
  const bool by_default = data.barycentric || data.track;
  return target.found_in ? target.found_in->barycentric.value_or(by_default) : by_default;
}

/// The track that takes the data to the target's frame; null if they are in it already.
const BarycentricTrack* track_to(const FoldData& data, const FoldTarget& target) {
  const bool wanted = is_barycentric(data, target);
  if (wanted == data.barycentric) {
    return nullptr;
  }
  if (!wanted || !data.track) {
    throw InputError(
        fmt::format("the candidate is {0}centric, and these data are not; fold the raw data, or a "
                    "{0}centric series",
                    wanted ? "bary" : "topo"));
  }
  return &*data.track;
}

/// A target that can be folded.
struct Item {
  Index target;
  const BarycentricTrack* track;
  Spin given;  // In the target's frame, at the first folded sample.
  FoldSpec spec;
  std::optional<FoldGrid> grid;  // None if it is not to be searched.
  std::optional<Orbit> orbit;    // From the same time as `given`.
};

/// The spin that stands for a prediction in the files. Barycentred data get a cubic, since timing
/// programs rebuild their phase from it. Other data get the mean frequency, as they have polycos.
Spin spin_of_prediction(const std::function<double(double)>& turns, double duration_s,
                        bool is_barycentric) {
  const auto at = [&](double fraction) { return turns(fraction * duration_s) - turns(0.0); };
  const double r = at(1.0);
  const double z = 8.0 * (0.5 * r - at(0.5));
  const double w = 64.0 * (at(0.25) - at(0.75) + 0.5 * r);
  const PhaseModel mean{{r / duration_s, z / std::pow(duration_s, 2), w / std::pow(duration_s, 3)}};
  return is_barycentric ? mean.at_start(duration_s) : Spin{r / duration_s};
}

/// Sub-bands are later aligned by shifts that suit the spin's frequency. An orbit changes that
/// frequency from subint to subint, so this moves each profile by the difference.
void allow_for_doppler(const FoldGeometry& geometry, FoldCube& fold) {
  const Index bins = fold.spec.bins;
  for (Index index = 0; index < std::ssize(fold.moments); ++index) {
    const Index subint = index / fold.subbands;
    const double time_s =
        (static_cast<double>(subint) + 0.5) / fold.subints * geometry.duration_s();
    const Range channels = geometry.channels_of(static_cast<int>(index % fold.subbands));
    const double lag_s = fold.spec.dm * geometry.delay_per_dm_s[channels.end - 1];
    const double turns = fold.spec.extra_turns(time_s) - fold.spec.extra_turns(time_s - lag_s);
    const auto profile = std::span(fold.profiles).subspan(index * bins, bins);
    std::ranges::rotate(
        profile,
        profile.begin() + std::llround((turns - std::floor(turns)) * fold.spec.bins) % bins);
  }
}

class FoldJob {
 public:
  using Fail = std::function<void(Index target, const std::exception_ptr& error)>;
  using Take = std::function<void(std::span<const Item> items, FoldedPass& folded)>;

  FoldJob(const Resources& resources, const FoldData& data, const FoldSettings& settings)
      : resources_(resources),
        data_(data),
        settings_(settings),
        velocity_(data.track ? data.track->velocity : 0.0),
        geometry_(choose_geometry(data.source.raw.shape(), settings, velocity_)),
        start_s_(static_cast<double>(geometry_.spectra.begin) * geometry_.sample_time_s) {}

  /// Passes the folds of each reading to `take`.
  void run(std::span<const FoldTarget> targets, bool searches, const Fail& fail,
           const Take& take) const {
    std::vector<Item> items;
    for (Index i = 0; i < std::ssize(targets); ++i) {
      try {
        Item item = plan(i, targets[i]);
        if (searches) {
          item.grid.emplace(geometry_, item.spec, settings_.grid);
        }
        items.push_back(std::move(item));
      } catch (const Error&) {
        fail(i, std::current_exception());
      }
    }
    std::ranges::stable_sort(items, {}, [](const Item& item) { return item.spec.dm; });
    for (std::span<const Item> left = items; !left.empty();) {
      left = left.subspan(run_pass(left, 1.0 / static_cast<double>(items.size()), fail, take));
    }
  }

  void search_and_write(std::span<const Item> items, FoldedPass& folded, FoldSink& sink) const {
    for_each_grid_search(resources_, std::ssize(items), [&](Index i, FoldGridSearch& grid_search) {
      try {
        search_and_write(items[i], std::move(folded.folds[i]), grid_search, sink);
      } catch (const OutputError&) {
        sink.fail(items[i].target, std::current_exception());
      }
    });
    sink.finish_reading(folded.removed);
  }

 private:
  /// The time from the data's first sample to the first folded one; barycentric with a `track`.
  double start_s(const BarycentricTrack* track) const {
    return track != nullptr ? barycentric_time_s(*track, start_s_) : start_s_;
  }

  /// Sets the phase of a target that has a spin, and perhaps an orbit.
  void follow_spin(const FoldTarget& target, Item& item) const {
    const BarycentricTrack* track = item.track = track_to(data_, target);
    double since_s =
        target.found_in ? start_s(track) - search_offset_s(data_, target).value_or(0.0) : 0.0;
    if (target.orbit) {
      since_s = target.orbit->pulsar_time_s(since_s);
      item.orbit = target.orbit->from(since_s);
    }
    const Spin given = item.given = target.spin.at(since_s);
    item.spec.spin =
        track != nullptr ? seen_from_site(given, *track, start_s_, geometry_.duration_s()) : given;
    if (const std::optional<Orbit>& orbit = item.orbit) {
      item.spec.extra_turns = [given, track, orbit = *orbit, first_s = start_s_,
                               origin_s = start_s(track)](double time_s) {
        const double seen_s =
            track != nullptr ? barycentric_time_s(*track, first_s + time_s) - origin_s : time_s;
        return given.turns(orbit.pulsar_time_s(seen_s)) - given.turns(seen_s);
      };
    }
  }

  void follow_prediction(const FoldTarget& target, Item& item) const {
    require(!data_.track, "a prediction includes the site's motion");
    const double first_turns = target.predicted_turns(start_s_);
    const auto turns = [predicted = target.predicted_turns, first_turns, first_s = start_s_](
                           double time_s) { return predicted(first_s + time_s) - first_turns; };
    item.given = item.spec.spin =
        spin_of_prediction(turns, geometry_.duration_s(), data_.barycentric);
    item.spec.extra_turns = [turns, spin = item.given](double time_s) {
      return turns(time_s) - spin.turns(time_s);
    };
    item.spec.phase_turns += target.keeps_predicted_phase ? first_turns : 0.0;
  }

  Item plan(Index number, const FoldTarget& target) const {
    const double duration_s = geometry_.duration_s();
    Item item{number, nullptr,
              {},     {{}, settings_.phase_turns, target.dm, FoldSettings::kDefaultBins},
              {},     {}};
    if (target.predicted_turns) {
      follow_prediction(target, item);
    } else {
      follow_spin(target, item);
    }
    FoldSpec& spec = item.spec;
    spec.validate(geometry_);
    const double period_samples = 1.0 / (spec.spin.freq_hz * geometry_.sample_time_s);
    const auto bins =
        static_cast<unsigned>(std::clamp<double>(std::round(period_samples), 2, spec.bins));
    spec.bins = target.bins.value_or(
        settings_.bins.value_or(settings_.rounds_bins_up ? std::bit_ceil(bins) : bins));
    // Merge subints shorter than a turn, or subtracting their mean would remove the pulse.
    while (!settings_.subints && spec.merged_subints < geometry_.subints &&
           spec.spin.turns(duration_s) * spec.merged_subints < geometry_.subints) {
      spec.merged_subints *= 2;
    }
    return item;
  }

  /// Folds as many of the first items as fit one reading. Returns how many are done or have failed.
  std::size_t run_pass(std::span<const Item> items, double progress_each, const Fail& fail,
                       const Take& take) const {
    std::vector<FoldSpec> specs(items.size());
    std::ranges::transform(items, specs.begin(), &Item::spec);
    std::optional<FoldPass> pass;
    try {
      pass.emplace(schedule_folds(resources_, data_.source, geometry_, specs));
    } catch (const DeviceError&) {
      fail(items.front().target, std::current_exception());
      return 1;
    }
    items = items.first(pass->batch.folds());
    const double progress = progress_each * pass->batch.folds();
    FoldedPass folded = fold(resources_, data_.source, *pass, kReadingShare * progress);
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i].orbit) {
        allow_for_doppler(geometry_, folded.folds[i]);
      }
    }
    take(items, folded);
    resources_.monitor.advance((1.0 - kReadingShare) * progress);
    return items.size();
  }

  void search_and_write(const Item& item, FoldCube fold, FoldGridSearch& grid_search,
                        FoldSink& sink) const {
    const FoldGrid& grid = item.grid.value();
    Monitor& monitor = resources_.monitor;
    if (settings_.calibrate_chi) {
      calibrate_variances(fold, geometry_.sample_time_s);
    }
    const FoldSearch search =
        monitor.time("optimise", [&] { return search_fold(grid_search, geometry_, fold, grid); });
    const FoldSummary summary =
        monitor.time("optimise", [&] { return summarise_fold(geometry_, fold, grid, search); });
    SearchedFold searched{velocity_, {}, {}, geometry_, fold, grid, search, summary, item.orbit};
    const Spin best = grid.spin_of(search.trial);
    (data_.barycentric ? searched.barycentric : searched.topocentric) =
        FramedSpin{data_.start.plus_seconds(start_s_), best};
    if (item.track != nullptr) {
      searched.barycentric = to_barycentre(item, best);
    }
    sink.write(item.target, searched);
  }

  /// The search moves the spin so little that only the Doppler factor of its offsets matters.
  FramedSpin to_barycentre(const Item& item, const Spin& best) const {
    const Spin& folded = item.spec.spin;
    const double doppler = item.given.freq_hz / folded.freq_hz;
    return {item.track->start.plus_seconds(start_s(item.track) -
                                           item.spec.dm * geometry_.top_delay_per_dm_s),
            {item.given.freq_hz + doppler * (best.freq_hz - folded.freq_hz),
             item.given.fdot_hz_s + doppler * doppler * (best.fdot_hz_s - folded.fdot_hz_s),
             item.given.fddot_hz_s2 + (best.fddot_hz_s2 - folded.fddot_hz_s2)}};
  }

  const Resources& resources_;
  const FoldData& data_;
  const FoldSettings& settings_;
  double velocity_;
  FoldGeometry geometry_;
  double start_s_;  // From the first sample of the data to the first that is folded.
};

}  // namespace

FoldTarget FoldTarget::of(const Candidate& candidate) {
  constexpr double kMinShareOfMean = 0.1;
  const double duration_s = candidate.stretch.duration_s();
  const double mean_hz = candidate.phase.mean.freq_hz;
  const Spin spin = candidate.phase.at_start(duration_s);
  const bool keeps_turning = spin.lowest_freq_hz(duration_s) > kMinShareOfMean * mean_hz;
  return {.spin = keeps_turning ? spin : Spin{mean_hz},
          .dm = candidate.dm,
          .found_in = candidate.stretch,
          .found_dm = candidate.dm,
          .orbit = candidate.phase.orbit};
}

FoldGeometry choose_geometry(const RawShape& shape, const FoldSettings& settings, double velocity) {
  constexpr Index kMinSubintSamples = 64;
  const auto sample_at = [&](double fraction) {
    return static_cast<Index>(std::llround(fraction * static_cast<double>(shape.spectra)));
  };
  const Range spectra{sample_at(settings.start), sample_at(settings.end)};
  const auto max_subints = static_cast<unsigned>(
      std::clamp<Index>(spectra.size() / kMinSubintSamples, 1, settings.max_subints));
  const int subints = settings.subints.value_or(std::bit_floor(max_subints));
  if (spectra.size() < 2 * Index{subints}) {
    throw InputError(
        fmt::format("{} samples are too few to fold in {} part(s)", spectra.size(), subints));
  }
  const int channels = shape.layout.channels;
  if (settings.subbands && channels % *settings.subbands != 0) {
    throw InputError(
        fmt::format("{} channels do not divide into {} sub-bands", channels, *settings.subbands));
  }
  return {shape, spectra, subints,
          settings.subbands ? channels / *settings.subbands : choose_subband_channels(channels),
          velocity};
}

std::optional<double> search_offset_s(const FoldData& data, const FoldTarget& target) {
  if (!target.found_in || !target.found_in->epoch) {
    return std::nullopt;
  }
  const Stretch& search = *target.found_in;
  const RawShape& shape = data.source.raw.shape();
  Mjd first_sample = data.start;
  if (const BarycentricTrack* track = track_to(data, target)) {
    // A barycentred series is dated at infinite frequency, and raw data at their highest channel.
    first_sample = track->start.plus_seconds(
        -dispersion_delay_s(target.found_dm, shape.freq_mhz.back() * (1.0 + track->velocity)));
  }
  const double offset_s = search.epoch->seconds_since(first_sample) + search.start_s;
  const double data_s = shape.duration_s();
  const double gap_s = std::max(offset_s - data_s, -offset_s - search.duration_s());
  // The search's errors in f-dot grow to a bin or two within its own duration, and on from there.
  if (gap_s > search.duration_s()) {
    return std::nullopt;
  }
  // Files round their epochs, so an offset under half a sample counts as none.
  return std::abs(offset_s) < 0.5 * shape.sample_time_s ? 0.0 : offset_s;
}

Mjd first_folded_time(const FoldData& data, const FoldSettings& settings, double dm) {
  const FoldGeometry geometry =
      choose_geometry(data.source.raw.shape(), settings, data.track ? data.track->velocity : 0.0);
  const double start_s = static_cast<double>(geometry.spectra.begin) * geometry.sample_time_s;
  return data.track ? data.track->start.plus_seconds(barycentric_time_s(*data.track, start_s) -
                                                     dm * geometry.top_delay_per_dm_s)
                    : data.start.plus_seconds(start_s);
}

FoldResult SearchedFold::result() const {
  return {.period = preferred_frame().spin.period(),
          .grid_dm = search.dm,
          .dm = summary.refined_dm.dm,
          .dm_error = summary.refined_dm.error,
          .reduced_chi_squared = summary.reduced_chi,
          .sigma = summary.sigma};
}

void fold_targets(const Resources& resources, const FoldData& data,
                  std::span<const FoldTarget> targets, const FoldSettings& settings,
                  FoldSink& sink) {
  const FoldJob job(resources, data, settings);
  job.run(targets, true, std::bind_front(&FoldSink::fail, &sink),
          [&](std::span<const Item> items, FoldedPass& folded) {
            job.search_and_write(items, folded, sink);
          });
}

std::vector<FoldOutcome> fold_cubes(const Resources& resources, const FoldData& data,
                                    std::span<const FoldTarget> targets,
                                    const FoldSettings& settings) {
  std::vector<FoldOutcome> outcomes(targets.size());
  FoldJob(resources, data, settings)
      .run(
          targets, false,
          [&](Index target, const std::exception_ptr& error) { outcomes[target] = error; },
          [&](std::span<const Item> items, FoldedPass& folded) {
            for (std::size_t i = 0; i < items.size(); ++i) {
              outcomes[items[i].target] = std::move(folded.folds[i]);
            }
          });
  return outcomes;
}

}  // namespace stretto
