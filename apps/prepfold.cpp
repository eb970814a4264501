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
#include "prepfold/fold_options.hpp"
#include "prepfold/target_options.hpp"
#include "stretto/formats/base/text.hpp"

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
        fold_options_(tool.command_line()),
        output_(tool.command_line()),
        cleaning_options_(tool.command_line()),
        barycentre_options_(tool.command_line()),
        topocentric_(tool.command_line()),
        raw_options_(tool.command_line(), RedundantInvert::ignore),
        compute_(tool) {}

  void run() {
    const std::vector<Path>& paths = tool_.inputs();
    // PRESTO's -timing takes a file, which our --timing leaves among the inputs.
    if (tool_.command_line().given("timing") &&
        std::ranges::any_of(paths, [](const Path& path) { return path.extension() == ".par"; })) {
      throw UsageError("-timing FILE.par is not supported: there is no folding from an ephemeris");
    }
    settings_ = fold_options_.settings(target_options_.is_list());
    target_options_.load(console_);
    settings_.spins_are_at_start = !target_options_.are_from_search();
    if (names_subband(paths.front())) {
      throw InputError(paths.front(), "sub-band files are not folded; fold the raw data");
    }
    if (std::ranges::none_of(paths, names_series)) {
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

  void fold_raw(const std::vector<Path>& paths) {
    const RawOverrides overrides = raw_options_.overrides();
    const RawData raw(paths, overrides, console_.warning_handler());
    const Path& path = raw.path();
    const RawShape& shape = raw.shape();
    const double duration_s = static_cast<double>(shape.spectra) * shape.sample_time_s;
    const std::shared_ptr<const CleaningPlan> cleaning = cleaning_options_.plan(raw, console_);
    const FoldInput input(
        raw, cleaning.get(),
        topocentric_.is_set
            ? std::nullopt
            : barycentre_options_.track(path, raw.observation(), duration_s, overrides, console_));
    if (!settings_.subbands && !target_options_.is_list()) {
      settings_.subbands = presto_subbands(shape.layout.channels);
    }
    try {
      const RemovedSamples removed = fold_all(input, path, target_options_.targets());
      raw.report_replacements(console_.warning_handler());
      report_removed(removed, console_);
    } catch (const InputError&) {
      tool_.report(std::current_exception(), path);
    }
  }

  void fold_each_series(const std::vector<Path>& paths) {
    if (paths.size() > 1 && !output_.root.empty()) {
      throw UsageError("-o names the results of one series; without it each has its own");
    }
    tool_.warn_if_given({"mask", "clip", "zerodm", "ignorechan", "nsub", "sites"},
                        "has no effect on a series");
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
    std::vector<FoldTarget> targets = target_options_.targets();
    for (FoldTarget& target : targets) {
      target.dm = dm;
    }
    fold_all(FoldInput(series.source(), series.inf(), path), path, std::move(targets));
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
                          std::vector<FoldTarget> targets) {
    const bool is_barycentric = input.track || input.inf.observation.barycentric;
    if (target_options_.are_barycentric().value_or(is_barycentric) != is_barycentric) {
      console_.warn(is_barycentric
                        ? "the candidate is topocentric, and is taken as barycentric; see -topo"
                        : "the candidate is barycentric, and is taken as topocentric");
    }
    for (FoldTarget& target : targets) {
      target.root = root_for(path);
    }
    if (!targets.empty()) {
      // A folder that cannot be written shows before the data are read.
      const OutputFile trial(targets.front().pfd_name());
    }
    const FoldReport report =
        fold_targets(compute_.resources(), input, targets, settings_, console_.warning_handler());
    if (report.readings > 1) {
      console_.note(
          fmt::format("the memory budget made it read the data {} times", report.readings));
    }
    if (!std::exchange(has_titles_, true)) {
      console_.print(kTitles);
    }
    for (std::size_t i = 0; i < targets.size(); ++i) {
      print(report.outcomes[i],
            target_options_.is_list() ? path.string() + ": " + targets[i].name : path.string());
    }
    return report.removed;
  }

  void print(const FoldOutcome& outcome, const std::string& origin) {
    if (outcome.failure) {
      tool_.report(outcome.failure, origin);
      return;
    }
    console_.print(
        fmt::format("{:17.10f} {:12.4e} {:9.3f} {:11.3f} {:>9.3f} {:10.3f} {:8.1f}  {}\n",
                    1e3 * outcome.period.period_s, outcome.period.pdot, outcome.dm,
                    outcome.refined_dm.dm, outcome.refined_dm.error, outcome.reduced_chi,
                    outcome.sigma, printable(outcome.pfd.native())));
  }

  Tool& tool_;
  Console& console_;
  // They declare their options in this order.
  TargetOptions target_options_;
  FoldOptions fold_options_;
  OutputOption output_;
  CleaningOptions cleaning_options_;
  BarycentreOptions barycentre_options_;
  TopocentricOption topocentric_;
  RawOptions raw_options_;
  Compute compute_;

  FoldSettings settings_;
  bool has_titles_ = false;
};

void run(Tool& tool) {
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, or time series");
  Prepfold prepfold(tool);
  tool.parse();
  prepfold.run();
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "prepfold",
                             "Fold candidates, refine their periods and DMs, and plot them.",
                             stretto::run);
}
