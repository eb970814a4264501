// prepfold: folds candidates, refines their periods and DMs, and draws the page for each.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/cli/compute.hpp"
#include "common/options/barycentre_options.hpp"
#include "common/options/cleaning_options.hpp"
#include "common/options/raw_options.hpp"
#include "common/outputs/dedispersion_input.hpp"
#include "library/preparation/full_cleaning.hpp"
#include "prepfold/ephemeris_options.hpp"
#include "prepfold/fold_options.hpp"
#include "prepfold/target_options.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/raw/running_mean.hpp"

namespace stretto {
namespace {

constexpr std::string_view kTitles =
    "#           P(ms)   P-dot(s/s)        DM  refined_DM     error   red_chi2    sigma  file\n";

class Prepfold {
 public:
  explicit Prepfold(Tool& tool)
      : tool_(tool),
        console_(tool.console()),
        target_options_(tool.command_line()),
        ephemeris_options_(tool),
        fold_options_(tool.command_line()),
        output_(tool.command_line()),
        cleaning_options_(tool.command_line(), CleaningMode::presto),
        barycentre_options_(tool.command_line()),
        topocentric_(tool.command_line()),
        raw_options_(tool.command_line(), RedundantInvert::ignore),
        compute_(tool) {}

  void run() {
    const std::vector<Path>& paths = tool_.inputs();
    settings_ =
        fold_options_.settings(target_options_.is_list(), ephemeris_options_.is_for_timing());
    target_options_.load(paths.front().parent_path(), ephemeris_options_.are_given(), console_);
    ephemeris_options_.load(barycentre_options_.config());
    if (names_subband(paths.front())) {
      fold_subbands(paths);
    } else if (std::ranges::none_of(paths, names_series)) {
      fold_raw(paths);
    } else {
      fold_each_series(paths);
    }
  }

 private:
  struct OutputOption {
    explicit OutputOption(CommandLine& command_line) {
      command_line.option("o", root, "The root of the outputs' names [the input's]");
    }
    std::string root;
  };
  struct TopocentricOption {
    explicit TopocentricOption(CommandLine& command_line) {
      command_line.flag("topo", is_set, "The same as -nobary: the given values are topocentric");
    }
    bool is_set = false;
  };

  /// The frame is that of the candidates' own searches. Only where they do not say do the options.
  std::optional<BarycentricTrack> track_of(const RawShape& shape, const Observation& observation,
                                           const Path& path, const RawOverrides& overrides) {
    if (ephemeris_options_.are_given()) {
      return std::nullopt;  // The prediction includes the site's motion.
    }
    BarycentreConfig config = barycentre_options_.config();
    config.is_off |= topocentric_.is_set;
    const std::vector<NamedFoldTarget>& targets = target_options_.targets();
    const auto is_in = [](bool barycentric) {
      return [=](const FoldTarget& one) {
        return one.found_in && one.found_in->barycentric == barycentric;
      };
    };
    if (std::ranges::any_of(targets, is_in(true))) {
      if (std::exchange(config.is_off, false) && !observation.barycentric) {
        console_.note(
            "the search was barycentric, so the fold is too, in spite of -topo or -nobary");
      }
    } else if (std::ranges::all_of(targets, is_in(false))) {
      config.is_off = true;
    }
    const double duration_s = shape.duration_s();
    return plan_barycentring(config, path, observation, duration_s, overrides, tool_.messages());
  }

  std::string origin_of(const NamedFoldTarget& target, const Path& path) const {
    return target_options_.is_list() ? path.string() + ": " + target.name : path.string();
  }

  /// Says where in the data a candidate's search lay, unless it covered them. Throws InputError if
  /// that is not known and decides the period.
  void check_epoch(const FoldData& data, const NamedFoldTarget& target, const Path& path) {
    constexpr double kNearlyAll = 0.9;
    if (!target.found_in) {
      return;
    }
    const RawShape& shape = data.source.raw.shape();
    const double data_s = shape.duration_s();
    const double share = target.found_in->duration_s() / data_s;
    const std::optional<double> offset_s = search_offset_s(data, target);
    if (target.found_in->epoch && !offset_s) {
      console_.warn(origin_of(target, path) +
                    ": the search was at another time, so its period is taken to hold at the start "
                    "of these data");
    } else if (!offset_s && !target_options_.is_list_of_whole_beam()) {
      if (share < kNearlyAll && target.spin.fdot_hz_s != 0.0) {
        throw InputError(fmt::format(
            "its search covered {:.0f}% of these data, and the list does not say which part; put "
            "its ACCEL file beside the list, or fold from the JSON of sift --json",
            100.0 * share));
      }
      if (!std::exchange(has_warned_of_epoch_, true)) {
        console_.warn(fmt::format(
            "{}: its ACCEL file was not found, so its search is taken to be {}centric and to start "
            "with these data; put the ACCEL files beside the list, or fold from the JSON of sift "
            "--json",
            origin_of(target, path),
            target.found_in->barycentric.value_or(data.track || data.barycentric) ? "bary"
                                                                                  : "topo"));
      }
    } else if (offset_s && share < kNearlyAll * (settings_.end - settings_.start)) {
      console_.note(
          fmt::format("{}: its search covered only -start {:.3f} -end {:.3f} of these data",
                      origin_of(target, path), std::clamp(*offset_s / data_s, 0.0, 1.0),
                      std::clamp(*offset_s / data_s + share, 0.0, 1.0)));
    }
  }

  void fold_raw(const std::vector<Path>& paths) {
    const RawOverrides overrides = raw_options_.overrides();
    const RawData raw(paths, overrides, console_.warning_handler());
    const Path& path = raw.path();
    CleaningSettings settings = cleaning_options_.settings(raw, console_);
    std::optional<BarycentricTrack> track =
        track_of(raw.shape(), raw.observation(), path, overrides);
    tool_.warn_if_given({"runavg"}, "has no effect on raw data");
    if (settings.is_full) {
      prepare_full_cleaning(compute_.resources(), raw, settings);
      tool_.monitor().expect_pipelines(1);
    }
    const auto cleaning = plan_cleaning(raw, settings);
    const FoldInput input(raw, cleaning.get(), std::move(track));
    if (!settings_.subbands && !target_options_.is_list()) {
      settings_.subbands = presto_subbands(raw.shape().layout.channels);
    }
    try {
      const RemovedSamples removed =
          fold_all(input, path, targets_for({input, path, overrides, false}));
      raw.report_replacements(console_.warning_handler());
      report_removed(removed, tool_.messages());
    } catch (const InputError&) {
      tool_.report(std::current_exception(), path);
    }
  }

  std::vector<NamedFoldTarget> targets_for(const PredictedData& data) const {
    return ephemeris_options_.are_given()
               ? std::vector{ephemeris_options_.target(data, target_options_.dm())}
               : target_options_.targets();
  }

  /// PRESTO's -runavg takes each block's own mean from sub-bands, and a slower one from a series.
  const RawSource& levelled(const DedispersionInput& input,
                            std::optional<RunningMeanRemoved>& storage) const {
    constexpr Index kSeriesReach = 20;
    return fold_options_.subtracts_mean()
               ? storage.emplace(input.source(),
                                 input.kind() == InputKind::series ? kSeriesReach : 0)
               : input.source();
  }

  void fold_subbands(const std::vector<Path>& paths) {
    tool_.warn_if_given({"clean", "mask", "clip", "zerodm", "ignorechan"},
                        "has no effect on sub-bands");
    const RawOverrides overrides = raw_options_.overrides();
    const DedispersionInput subbands(InputKind::subbands, paths, overrides,
                                     console_.warning_handler());
    const RawShape& shape = subbands.source().shape();
    // ROOT.sub00 and ROOT.sub.inf both give ROOT.
    const Path path = paths.front().extension() == ".inf" ? Path(paths.front()).replace_extension()
                                                          : paths.front();
    std::optional<RunningMeanRemoved> storage;
    const FoldInput input(levelled(subbands, storage), subbands.inf(), path,
                          track_of(shape, subbands.inf().observation, path, overrides));
    settings_.subbands = settings_.subbands.value_or(shape.layout.channels);
    std::vector<NamedFoldTarget> targets = targets_for({input, path, overrides, false});
    if (!target_options_.is_list() && !ephemeris_options_.are_given()) {
      targets.front().dm = target_options_.dm().value_or(subbands.inf().dm());
    }
    with_file_context(path, [&] { fold_all(input, path, std::move(targets)); });
  }

  void fold_each_series(const std::vector<Path>& paths) {
    if (paths.size() > 1 && !output_.root.empty()) {
      throw UsageError("-o names the results of one series; without it each has its own");
    }
    tool_.warn_if_given({"clean", "mask", "clip", "zerodm", "ignorechan", "nsub"},
                        "has no effect on a series");
    if (!ephemeris_options_.are_given()) {
      tool_.warn_if_given({"sites"}, "has no effect on a series");
    }
    settings_.subbands.reset();
    const RawOverrides overrides = raw_options_.overrides();
    compute_.resources();         // A fault of the device is said once, not for each series.
    std::map<Path, Path> owners;  // Of the roots.
    for (const Path& path : paths) {
      try {
        const auto [owner, is_first] = owners.emplace(entry_name(root_for(path)), path);
        if (!is_first && owner->second.filename() != path.filename()) {
          throw InputError(
              path, "not folded: its results would replace those of " + owner->second.string());
        }
        fold_series(path, overrides);
      } catch (const Error&) {
        tool_.report(std::current_exception(), path);
      }
    }
  }

  void fold_series(const Path& path, const RawOverrides& overrides) {
    constexpr double kRoundingOfNames = 0.005;
    const DedispersionInput series(InputKind::series, {path}, overrides,
                                   console_.warning_handler());
    const double dm = series.inf().dm();
    if (std::abs(target_options_.dm().value_or(dm) - dm) > kRoundingOfNames) {
      console_.warn(
          fmt::format("{}: -dm has no effect on a series; its DM stays {}", path.string(), dm));
    }
    std::optional<RunningMeanRemoved> storage;
    const FoldInput input(levelled(series, storage), series.inf(), path);
    std::vector<NamedFoldTarget> targets = targets_for({input, path, overrides, true});
    for (FoldTarget& target : targets) {
      target.dm = dm;
    }
    fold_all(input, path, std::move(targets));
  }

  std::string root_for(Path path) const {
    if (!output_.root.empty()) {
      return output_.root;
    }
    const bool is_whole = settings_.start == 0.0 && settings_.end == 1.0;
    return path.replace_extension().string() +
           (is_whole ? "" : fmt::format("_{:4.2f}-{:4.2f}", settings_.start, settings_.end));
  }

  RemovedSamples fold_all(const FoldInput& input, const Path& path,
                          std::vector<NamedFoldTarget> targets) {
    for (NamedFoldTarget& target : targets) {
      target.root = root_for(path);
      target.page.scales_parts = fold_options_.scales_parts();
      if (!target.orbit) {
        target.orbit =
            target_options_.orbit_from(first_folded_time(input.data, settings_, target.dm));
      }
    }
    std::erase_if(targets, [&](const NamedFoldTarget& target) {
      return !tool_.attempt([&] {
        with_file_context(origin_of(target, path), [&] { check_epoch(input.data, target, path); });
      });
    });
    const FoldedFiles report =
        fold_to_files(compute_.resources(), input, targets, settings_,
                      fold_options_.plots(target_options_.is_list()), console_.warning_handler());
    if (report.readings > 1) {
      console_.note(
          fmt::format("the memory budget made it read the data {} times", report.readings));
    }
    if (!std::exchange(has_titles_, true)) {
      console_.print(kTitles);
    }
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (const auto* result = std::get_if<FoldResult>(&report.results[i])) {
        print(*result);
      } else {
        tool_.report(std::get<std::exception_ptr>(report.results[i]), origin_of(targets[i], path));
      }
    }
    return report.removed;
  }

  void print(const FoldResult& result) {
    console_.print(fmt::format(
        "{:17.10f} {:12.4e} {:9.3f} {:11.3f} {:>9.3f} {:10.3f} {:8.1f}  {}\n",
        1e3 * result.period.period_s, result.period.pdot, result.grid_dm, result.dm,
        result.dm_error, result.reduced_chi_squared, result.sigma, printable(result.pfd)));
  }

  Tool& tool_;
  Console& console_;
  // They declare their options in this order.
  TargetOptions target_options_;
  EphemerisOptions ephemeris_options_;
  FoldOptions fold_options_;
  OutputOption output_;
  CleaningOptions cleaning_options_;
  BarycentreOptions barycentre_options_;
  TopocentricOption topocentric_;
  RawOptions raw_options_;
  Compute compute_;

  FoldSettings settings_;
  bool has_titles_ = false;
  bool has_warned_of_epoch_ = false;
};

void run(Tool& tool) {
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, its sub-bands, or time series");
  Prepfold prepfold(tool);
  tool.parse();
  prepfold.run();
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  stretto::rename_timing_option({argv, argv + argc});
  return stretto::Tool::main(argc, argv, "prepfold",
                             "Fold candidates, refine their periods and DMs, and plot them.",
                             stretto::run);
}
