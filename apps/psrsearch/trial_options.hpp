#pragma once

#include <optional>

#include "common/cli/tool.hpp"
#include "common/options/plan_option.hpp"
#include "stretto/beam/trial_dms.hpp"

namespace stretto {

/// The trial DMs: those that ddplan would choose, a fixed step, or a plan file's.
class TrialOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit TrialOptions(Tool& tool);
  TrialOptions(const TrialOptions&) = delete;
  TrialOptions& operator=(const TrialOptions&) = delete;

  // After parsing. Both throw UsageError, and saved_plan() also InputError.
  TrialDmSettings settings() const;
  std::optional<SavedDmPlan> saved_plan() const;

 private:
  const CommandLine& command_line_;
  TrialDmSettings settings_;
  PlanOption plan_;
};

}  // namespace stretto
