// The code that dedisp, prepsubband and prepdata share. Each tool chooses only its DMs and its kind
// of output.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/cli/compute.hpp"
#include "common/cli/tool.hpp"
#include "common/options/barycentre_options.hpp"
#include "common/options/cleaning_options.hpp"
#include "common/options/raw_options.hpp"
#include "common/outputs/dedispersion_input.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"

namespace stretto {

/// The ways in which the three tools differ.
struct DedispersionStyle {
  bool names_have_dms = true;  ///< If false, there is one DM and no -dmprec.
  bool starts_as_presto =
      false;  ///< -start is rounded down to a multiple of presto_work_spectra().
  RedundantInvert redundant_invert = RedundantInvert::reverse_and_warn;
  std::optional<CleaningMode> default_cleaning = {};  ///< If set, there is a --clean.
};

enum class OutputKind { floats, shorts, subbands };

class DedispersionJob : OptionGroup {
 public:
  /// Declares the options that the three tools share.
  explicit DedispersionJob(Tool& tool, DedispersionStyle style = {});

  /// Opens the tool's inputs.
  const DedispersionInput& open(InputKind kind = InputKind::raw);

  /// Writes a time series for each DM of each range. Call it after open(). A range supplies the
  /// DMs, the downsampling and the sub-bands, and the options supply the other settings. No file
  /// gets its final name until all are complete.
  void run(std::vector<DedispersionSettings> ranges, OutputKind kind = OutputKind::floats);

 private:
  struct Options {
    Options(CommandLine& command_line, DedispersionStyle style);

    std::string root;
    std::optional<Index> output_samples;
    std::optional<int> dm_decimals;
    std::optional<double> start_fraction;
    std::optional<Index> offset_spectra;
  };

  int choose_dm_decimals(const std::vector<DedispersionSettings>& ranges) const;
  Index choose_first_spectrum(const std::vector<DedispersionSettings>& ranges) const;
  std::optional<BarycentricTrack> track_from(Index first_spectrum) const;
  std::shared_ptr<const CleaningPlan> make_cleaning();
  std::vector<DedispersionPlan> make_plans(std::vector<DedispersionSettings> ranges);
  std::unique_ptr<DedispersedFiles> create_files(const DedispersionPlan& plan, OutputKind kind,
                                                 int dm_decimals) const;

  Tool& tool_;
  DedispersionStyle style_;
  Options options_;
  CleaningOptions cleaning_options_;
  BarycentreOptions barycentre_options_;
  RawOptions raw_options_;
  Compute compute_;
  std::optional<DedispersionInput> input_;
  std::optional<OutputFile> zaplist_;  // With full cleaning: the tones that it found.
};

}  // namespace stretto
