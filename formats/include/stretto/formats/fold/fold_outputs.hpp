// Folds targets into prepfold's files.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "stretto/formats/fold/fold_files.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/formats/series/inf.hpp"

namespace stretto {

/// The data to fold, and how the files describe them.
struct FoldInput {
  /// `cleaning` may be null. A track starts at the first spectrum.
  FoldInput(const RawData& raw, const CleaningPlan* cleaning,
            std::optional<BarycentricTrack> track);
  /// For a time series or sub-bands.
  FoldInput(const RawSource& series, Inf series_inf, const Path& path,
            std::optional<BarycentricTrack> track = {});

  Inf inf;
  FoldData data;
  std::string file_name;
};

/// A target's files are pfd_name(), and that with .bestprof, .polycos, .png and .ps added.
struct NamedFoldTarget : FoldTarget {
  std::string name;
  std::string root = {};
  FoldPage page = {};
  std::string polycos = {};  ///< The text of that file, if it has one.

  std::string pfd_name() const { return root + "_" + name + ".pfd"; }
};

struct FoldPlots {
  bool png = true;
  bool postscript = false;
};

struct FoldedFiles {
  /// [target]: its result, or why it has none and no files. The result's `plot` is the PNG.
  std::vector<std::variant<FoldResult, std::exception_ptr>> results;
  int readings = 0;  ///< How often the data were read: once, unless memory was short.
  RemovedSamples removed;
};

/// Runs fold_targets(), and throws as it does, or OutputError before the work if a file cannot be
/// created. A plot that fails goes to `warn`.
FoldedFiles fold_to_files(const Resources& resources, const FoldInput& input,
                          std::span<const NamedFoldTarget> targets, const FoldSettings& settings,
                          FoldPlots plots, const WarningHandler& warn);

/// An approximate upper bound on one target's files, with the default settings and a PNG.
Index fold_output_bytes(const RawShape& shape);

}  // namespace stretto
