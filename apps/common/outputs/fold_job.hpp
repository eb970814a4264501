// Folds candidates, searches around each and writes its files: prepfold, and the end of psrsearch.
#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stretto/fold/fold_summary.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/formats/series/inf.hpp"

namespace stretto {

/// The data, and the frame in which the targets are given.
struct FoldInput {
  /// `cleaning` may be null. With a track, which starts at the first spectrum, the targets are
  /// barycentric; without one they are in the data's own time.
  FoldInput(const RawData& raw, const CleaningPlan* cleaning,
            std::optional<BarycentricTrack> barycentre);
  /// A series, which is folded in its own time.
  FoldInput(const RawSource& series, Inf series_inf, const Path& path);

  FoldSource source;
  Inf inf;
  std::string file_name;
  std::optional<BarycentricTrack> track;
};

/// Its files are pfd_name(), and that with .bestprof, .png and .ps added.
struct FoldTarget {
  std::string root;
  std::string name;
  double dm = 0.0;
  Spin spin;  ///< At the first sample of the data, or see FoldSettings.

  std::string pfd_name() const { return root + "_" + name + ".pfd"; }

  /// From a search's means over a series of `duration_s`, padding included. Derivatives that would
  /// all but stop the rotation, as those of red noise can, are dropped.
  static FoldTarget from_search(std::string root, std::string name, double dm, double r, double z,
                                double w, double duration_s);
};

/// What is left empty is chosen to suit the data and each target. The defaults are for candidates
/// of a search, whose periods are known to a fraction of a Fourier bin.
struct FoldSettings {
  std::optional<int> bins = {};
  std::optional<int> subints = {};
  std::optional<int> subbands = {};  ///< It must divide the channels.
  double start = 0.0;                ///< The fractions of the data between which to fold.
  double end = 1.0;
  bool spins_are_at_start = false;  ///< The targets' spins hold at `start`.
  double phase_turns = 0.0;
  FoldGridSettings grid = {.period_reach = 1};
  bool calibrate_chi = false;  ///< See calibrate_variances().
  bool png = true;
  bool postscript = false;
};

struct FoldOutcome {
  /// If it is set, the target has no files and the rest means nothing.
  std::exception_ptr failure;

  Path pfd;
  Path png;  ///< A plot's path is empty unless it was written.
  Path postscript;

  /// The best of the grid, in the targets' frame and at the first folded sample.
  SpinPeriod period;
  double dm = 0.0;
  double reduced_chi = 0.0;
  double sigma = 0.0;  ///< In one trial. The best of a grid of noise has up to about 6.
  /// From fractional shifts, so it is not held to the grid, which is coarse for a slow pulsar.
  /// It means nothing unless sigma is above that of noise.
  DmEstimate refined_dm;
};

struct FoldReport {
  std::vector<FoldOutcome> outcomes;  ///< [target]
  int readings = 0;                   ///< Of the data: 1, unless memory was short.
  RemovedSamples removed;
};

/// Advances the monitor from 0 to 1. A target that cannot be folded or written has its `failure`
/// set, and a plot that fails goes to `warn`; the rest still run. What would stop them all is
/// thrown: settings that do not suit the data, unreadable data, or a fault of the device.
FoldReport fold_targets(const Resources& resources, const FoldInput& input,
                        std::span<const FoldTarget> targets, const FoldSettings& settings,
                        const WarningHandler& warn);

/// About the most that the files of one target take.
Index fold_output_bytes(const RawShape& shape, const FoldSettings& settings);

}  // namespace stretto
