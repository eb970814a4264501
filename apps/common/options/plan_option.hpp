#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/formats/dedisp/dm_plan_files.hpp"

namespace stretto {

/// --plan, for the tools that run a plan file of ddplan's.
class PlanOption {
 public:
  /// Declares the option, which stays bound to this object.
  explicit PlanOption(CommandLine& command_line);
  PlanOption(const PlanOption&) = delete;
  PlanOption& operator=(const PlanOption&) = delete;

  /// After parsing: the plan, if one was named. Throws UsageError if any of the options `excluded`
  /// was given with it, and InputError.
  std::optional<SavedDmPlan> read(std::initializer_list<const char*> excluded) const;

 private:
  CommandLine& command_line_;
  std::string path_;
};

}  // namespace stretto
