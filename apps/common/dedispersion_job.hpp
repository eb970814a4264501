// What dedisp, prepsubband and prepdata share: all but their choice of DMs and of outputs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/barycentre_options.hpp"
#include "common/cleaning_options.hpp"
#include "common/compute.hpp"
#include "common/raw_options.hpp"
#include "common/tool.hpp"
#include "stretto/dedispersion_plan.hpp"

namespace stretto {

inline constexpr double kMaxDm = 1e7;

/// `count` DMs from `low_dm` on, each as a person would write it: 0.3, and not 3 * 0.1.
std::vector<double> evenly_spaced_dms(double low_dm, double dm_step, Index count);

/// -lodm, -dmstep, -numdms and -downsamp.
class DmRangeOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit DmRangeOptions(CommandLine& command_line);
  DmRangeOptions(const DmRangeOptions&) = delete;
  DmRangeOptions& operator=(const DmRangeOptions&) = delete;

  /// After parsing.
  DedispersionSettings settings() const;

 private:
  double low_dm_ = 0.0;
  double dm_step_ = 1.0;
  Index dm_count_ = 10;
  int downsample_ = 1;
};

class DedispersionJob {
 public:
  /// Declares the options that the three tools share, which stay bound to this object.
  explicit DedispersionJob(Tool& tool);
  DedispersionJob(const DedispersionJob&) = delete;
  DedispersionJob& operator=(const DedispersionJob&) = delete;

  /// After Tool::parse(): writes a series for each DM of each range. A range gives its DMs and its
  /// downsampling, and the options give the rest. No file takes its name until all are complete.
  /// `check_data`, if given, sees the data once they are open, and may throw.
  void run(std::vector<DedispersionSettings> ranges,
           const std::function<void(const RawShape&)>& check_data = {});

 private:
  struct Options {
    explicit Options(CommandLine& command_line);

    std::string root;
    std::optional<Index> output_samples;
    std::optional<int> dm_decimals;
  };

  int choose_dm_decimals(const std::vector<DedispersionSettings>& ranges) const;

  Tool& tool_;
  Options options_;
  CleaningOptions cleaning_options_;
  BarycentreOptions barycentre_options_;
  RawOptions raw_options_;
  Compute compute_;
};

}  // namespace stretto
