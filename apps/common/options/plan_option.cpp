#include "common/options/plan_option.hpp"

#include <fmt/format.h>

#include "stretto/base/error.hpp"

namespace stretto {

PlanOption::PlanOption(CommandLine& command_line) : command_line_(command_line) {
  command_line.file("plan", path_, "Take the DMs and their downsampling from ddplan's file");
}

std::optional<SavedDmPlan> PlanOption::read(std::initializer_list<const char*> excluded) const {
  if (!command_line_.given("plan")) {
    return std::nullopt;
  }
  for (const char* name : excluded) {
    if (command_line_.given(name)) {
      throw UsageError(fmt::format("--plan and -{} exclude each other", name));
    }
  }
  return read_dm_plan(path_);
}

}  // namespace stretto
