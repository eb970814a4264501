// The options that choose the trial DMs: a fixed step, or a plan file.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/formats/dedisp/dm_plan_files.hpp"

namespace stretto {

inline constexpr double kMaxDm = 1e7;

/// -lodm, -dmstep, -numdms, -downsamp and -nsub.
class DmRangeOptions : OptionGroup {
 public:
  explicit DmRangeOptions(CommandLine& command_line, int default_subbands = 0);

  DedispersionSettings settings() const;

 private:
  double low_dm_ = 0.0;
  double dm_step_ = 1.0;
  Index dm_count_ = 10;
  int downsample_ = 1;
  int subbands_;
};

/// --plan, for the tools that run a plan file written by ddplan.
class PlanOption : OptionGroup {
 public:
  explicit PlanOption(CommandLine& command_line);

  /// Reads the plan, if --plan was given. Throws UsageError if any option in `excluded` was given
  /// too, and InputError for a bad file.
  std::optional<SavedDmPlan> read(std::initializer_list<const char*> excluded) const;

 private:
  CommandLine& command_line_;
  std::string path_;
};

}  // namespace stretto
