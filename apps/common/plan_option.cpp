#include "common/plan_option.hpp"

#include <fmt/format.h>

#include "stretto/error.hpp"

namespace stretto {

PlanOption::PlanOption(CommandLine& command_line) : command_line_(command_line) {
  command_line.option("plan", path_, "Take the DMs and their downsampling from ddplan's file");
}

std::optional<SavedDmPlan> PlanOption::read(std::initializer_list<const char*> excluded) const {
  if (!command_line_.given("plan")) {
    return std::nullopt;
  }
  if (path_.empty()) {
    throw UsageError("--plan needs a file's name");
  }
  for (const char* name : excluded) {
    if (command_line_.given(name)) {
      throw UsageError(fmt::format("--plan and -{} exclude each other", name));
    }
  }
  return read_dm_plan(path_);
}

}  // namespace stretto
