#include "common/outputs/fold_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "stretto/fold/fold_stages.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"
#include "stretto/formats/fold/fold_files.hpp"

namespace stretto {
namespace {

constexpr int kDefaultBins = 64;
constexpr int kDefaultSubints = 64;
constexpr int kDefaultSubbands = 32;
/// Of a run's progress; the rest is for the searches and the plots.
constexpr double kReadingShare = 0.9;

/// The width that divides the band into nearest the usual number, or failing any within a factor of
/// two, one that leaves the lowest sub-band short.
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

FoldGeometry choose_cuts(const RawShape& shape, const FoldSettings& settings, double velocity) {
  constexpr Index kMinSubintSamples = 64;
  const auto sample_at = [&](double fraction) {
    return static_cast<Index>(std::llround(fraction * static_cast<double>(shape.spectra)));
  };
  const Range spectra{sample_at(settings.start), sample_at(settings.end)};
  const auto max_subints = static_cast<unsigned>(
      std::clamp<Index>(spectra.size() / kMinSubintSamples, 1, kDefaultSubints));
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

void write_fold_files(const FoldRecord& record) {
  OutputFile pfd(record.pfd_name, FileKind::other_output);
  OutputFile bestprof(record.pfd_name + ".bestprof", FileKind::other_output);
  pfd.write(format_pfd(record));
  bestprof.write(format_bestprof(record));
  discard_plot(record.pfd_name + ".png");
  discard_plot(record.pfd_name + ".ps");
  OutputFile::commit_together({&pfd, &bestprof});
}

/// A target that can be folded.
struct Item {
  const FoldTarget* target;
  FoldOutcome* outcome;
  Spin given;  // In the target's frame, at the first folded sample.
  FoldSpec spec;
  FoldGrid grid;
};

class FoldJob {
 public:
  FoldJob(const Resources& resources, const FoldInput& input, const FoldSettings& settings,
          const WarningHandler& warn)
      : resources_(resources),
        input_(input),
        settings_(settings),
        warn_(warn),
        velocity_(input.track ? input.track->velocity : 0.0),
        geometry_(choose_cuts(input.source.raw.shape(), settings, velocity_)),
        start_s_(static_cast<double>(geometry_.spectra.begin) * geometry_.sample_time_s),
        given_start_s_(input.track ? barycentric_time_s(*input.track, start_s_) : start_s_) {}

  FoldReport run(std::span<const FoldTarget> targets) const {
    FoldReport report{std::vector<FoldOutcome>(targets.size()), 0, {}};
    std::vector<Item> items;
    for (std::size_t i = 0; i < targets.size(); ++i) {
      try {
        items.push_back(plan(targets[i], report.outcomes[i]));
      } catch (const Error&) {
        report.outcomes[i].failure = std::current_exception();
      }
    }
    std::ranges::stable_sort(items, {}, [](const Item& item) { return item.spec.dm; });
    for (std::span<const Item> left = items; !left.empty();) {
      left = left.subspan(run_pass(left, 1.0 / static_cast<double>(items.size()), report));
    }
    return report;
  }

 private:
  Item plan(const FoldTarget& target, FoldOutcome& outcome) const {
    const double duration_s = geometry_.duration_s();
    const Spin given = settings_.spins_are_at_start ? target.spin : target.spin.at(given_start_s_);
    FoldSpec spec{
        .spin = input_.track ? seen_from_site(given, *input_.track, start_s_, duration_s) : given,
        .phase_turns = settings_.phase_turns,
        .dm = target.dm,
        .bins = kDefaultBins};
    spec.validate(geometry_);
    const double period_samples = 1.0 / (spec.spin.freq_hz * geometry_.sample_time_s);
    spec.bins = settings_.bins.value_or(
        static_cast<int>(std::clamp<double>(std::round(period_samples), 2, kDefaultBins)));
    // A subint that is shorter than a turn would lose the pulse with its mean.
    while (!settings_.subints && spec.merged_subints < geometry_.subints &&
           spec.spin.turns(duration_s) * spec.merged_subints < geometry_.subints) {
      spec.merged_subints *= 2;
    }
    return {&target, &outcome, given, spec, FoldGrid(geometry_, spec, settings_.grid)};
  }

  /// Deals with some of the items, from the first, and returns how many.
  std::size_t run_pass(std::span<const Item> items, double progress_each,
                       FoldReport& report) const {
    std::vector<FoldSpec> specs;
    for (const Item& item : items) {
      specs.push_back(item.spec);
    }
    std::optional<FoldPass> pass;
    try {
      pass.emplace(schedule_folds(resources_, input_.source, geometry_, specs));
    } catch (const DeviceError&) {
      items.front().outcome->failure = std::current_exception();
      return 1;
    }
    items = items.first(pass->batch.folds());
    const double progress = progress_each * pass->batch.folds();
    FoldedPass folded = fold(resources_, input_.source, *pass, kReadingShare * progress);
    ++report.readings;
    report.removed = folded.removed;

    std::vector<Figure> figures(items.size());
    for_each_grid_search(resources_, std::ssize(items), [&](Index i, FoldGridSearch& grid_search) {
      try {
        figures[i] = finish(items[i], std::move(folded.folds[i]), grid_search);
      } catch (const OutputError&) {
        items[i].outcome->failure = std::current_exception();
      }
    });
    resources_.monitor.time("plot", [&] { plot(items, figures); });
    resources_.monitor.advance((1.0 - kReadingShare) * progress);
    return items.size();
  }

  /// Searches, writes the results, and returns the page that is still to be drawn.
  Figure finish(const Item& item, FoldCube fold, FoldGridSearch& grid_search) const {
    Monitor& monitor = resources_.monitor;
    if (settings_.calibrate_chi) {
      calibrate_variances(fold, geometry_.sample_time_s);
    }
    const FoldSearch search = monitor.time(
        "optimise", [&] { return search_fold(grid_search, geometry_, fold, item.grid); });
    const FoldSummary summary = monitor.time(
        "optimise", [&] { return summarise_fold(geometry_, fold, item.grid, search); });
    FoldRecord record{input_.file_name,
                      item.target->name,
                      item.target->pfd_name(),
                      input_.inf,
                      velocity_,
                      {},
                      {},
                      geometry_,
                      fold,
                      item.grid,
                      search,
                      summary};
    set_frames(item, record);

    FoldOutcome& outcome = *item.outcome;
    monitor.time("write", [&] { write_fold_files(record); });
    outcome.pfd = record.pfd_name;
    outcome.period = record.preferred_frame().spin.period();
    outcome.dm = search.dm;
    outcome.reduced_chi = summary.reduced_chi;
    outcome.sigma = summary.sigma;
    outcome.refined_dm = summary.refined_dm;
    return settings_.png || settings_.postscript ? fold_figure(record) : Figure{};
  }

  void set_frames(const Item& item, FoldRecord& record) const {
    const Observation& observation = input_.inf.observation;
    const Spin best = item.grid.spin_of(record.search.trial);
    (observation.barycentric ? record.barycentric : record.topocentric) =
        FramedSpin{observation.start.plus_seconds(start_s_), best};
    if (input_.track) {
      // The search's offsets are so small that only their Doppler factor matters.
      const Spin& folded = item.spec.spin;
      const double doppler = item.given.freq_hz / folded.freq_hz;
      record.barycentric = FramedSpin{
          input_.track->start.plus_seconds(given_start_s_ -
                                           item.spec.dm * geometry_.top_delay_per_dm_s),
          {item.given.freq_hz + doppler * (best.freq_hz - folded.freq_hz),
           item.given.fdot_hz_s + doppler * doppler * (best.fdot_hz_s - folded.fdot_hz_s),
           item.given.fddot_hz_s2 + (best.fddot_hz_s2 - folded.fddot_hz_s2)}};
    }
  }

  void plot(std::span<const Item> items, const std::vector<Figure>& figures) const {
    std::vector<FigureFile> files;
    std::vector<Path*> places;
    const auto add = [&](const char* suffix, Path FoldOutcome::*place) {
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (FoldOutcome& outcome = *items[i].outcome; !outcome.failure) {
          files.push_back({figures[i], outcome.pfd.string() + suffix});
          places.push_back(&(outcome.*place));
        }
      }
    };
    if (settings_.png) {
      add(".png", &FoldOutcome::png);
    }
    if (settings_.postscript) {
      add(".ps", &FoldOutcome::postscript);
    }
    const std::vector<bool> saved = save_figures(files, resources_.threads, warn_);
    for (std::size_t i = 0; i < files.size(); ++i) {
      *places[i] = saved[i] ? files[i].path : Path();
    }
  }

  const Resources& resources_;
  const FoldInput& input_;
  const FoldSettings& settings_;
  const WarningHandler& warn_;
  double velocity_;
  FoldGeometry geometry_;
  // From the first sample of the data to the first that is folded, here and in the targets' frame.
  double start_s_;
  double given_start_s_;
};

}  // namespace

FoldInput::FoldInput(const RawData& raw, const CleaningPlan* cleaning,
                     std::optional<BarycentricTrack> barycentre)
    : source{raw, cleaning},
      inf(describe_raw(raw)),
      file_name(raw.path().filename()),
      track(std::move(barycentre)) {}

FoldInput::FoldInput(const RawSource& series, Inf series_inf, const Path& path)
    : source{series}, inf(std::move(series_inf)), file_name(path.filename()) {
  inf.samples = series.shape().spectra;
}

FoldTarget FoldTarget::from_search(std::string root, std::string name, double dm, double r,
                                   double z, double w, double duration_s) {
  constexpr double kMinShareOfMean = 0.1;
  const Spin spin = Spin::from_search(r, z, w, duration_s);
  const bool keeps_turning = spin.lowest_freq_hz(duration_s) * duration_s > kMinShareOfMean * r;
  return {std::move(root), std::move(name), dm, keeps_turning ? spin : Spin{r / duration_s}};
}

FoldReport fold_targets(const Resources& resources, const FoldInput& input,
                        std::span<const FoldTarget> targets, const FoldSettings& settings,
                        const WarningHandler& warn) {
  return FoldJob(resources, input, settings, warn).run(targets);
}

Index fold_output_bytes(const RawShape& shape, const FoldSettings& settings) {
  constexpr Index kTextBytes = 2048;  // The names, and the head of the .bestprof.
  constexpr Index kBinLineBytes = 20;
  constexpr Index kPngBytes = 300'000;
  constexpr Index kPostscriptBytes = 2'000'000;
  const FoldGeometry geometry = choose_cuts(shape, settings, 0.0);
  const FoldSpec spec{.spin = {1.0}, .bins = settings.bins.value_or(kDefaultBins)};
  return pfd_bytes(geometry.subints, geometry.subbands, spec.bins,
                   FoldGrid(geometry, spec, settings.grid)) +
         kTextBytes + spec.bins * kBinLineBytes + (settings.png ? kPngBytes : 0) +
         (settings.postscript ? kPostscriptBytes : 0);
}

}  // namespace stretto
