#include "common/options/dm_options.hpp"

#include "stretto/dedisp/dm_plan.hpp"

namespace stretto {

DmRangeOptions::DmRangeOptions(CommandLine& command_line, int default_subbands)
    : subbands_(default_subbands) {
  command_line.option("lodm", low_dm_, {0.0, kMaxDm}, "The lowest DM (cm^-3 pc)");
  command_line.option("dmstep", dm_step_, {0.0, kMaxDm}, "The step between DMs");
  command_line.option("numdms", dm_count_, {1, kMaxTrials}, "The number of DMs");
  command_line.option("downsamp", downsample_, {1, kMaxDownsample},
                      "Average this many spectra into each sample");
  command_line.option("nsub", subbands_, {0, kMaxChannels},
                      "Dedisperse by way of this many sub-bands; 0 is exact");
}

DedispersionSettings DmRangeOptions::settings() const {
  return {.dms = evenly_spaced_dms(low_dm_, dm_step_, dm_count_),
          .downsample = downsample_,
          .subbands = subbands_};
}

PlanOption::PlanOption(CommandLine& command_line) : command_line_(command_line) {
  command_line.file("plan", path_, "Take the DMs and their downsampling from ddplan's file");
}

std::optional<SavedDmPlan> PlanOption::read(std::initializer_list<const char*> excluded) const {
  if (!command_line_.given("plan")) {
    return std::nullopt;
  }
  for (const char* name : excluded) {
    command_line_.check_exclusive("--plan", std::string("-") + name);
  }
  return read_dm_plan(path_);
}

}  // namespace stretto
