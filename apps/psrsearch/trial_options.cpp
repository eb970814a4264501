#include "psrsearch/trial_options.hpp"

#include <fmt/format.h>

#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

TrialOptions::TrialOptions(Tool& tool)
    : command_line_(tool.command_line()), plan_(tool.command_line()) {
  CommandLine& line = tool.command_line();
  line.option("lodm", settings_.low_dm, {0.0, kMaxPlannedDm}, "The lowest DM (cm^-3 pc)");
  line.option("hidm", settings_.high_dm, {0.0, kMaxPlannedDm},
              "The highest DM [1000, or less if the data are too short]");
  line.option("cohdm", settings_.coherent_dm, {0.0, kMaxPlannedDm},
              "The DM at which each channel was coherently dedispersed [a PSRFITS header's, or 0]");
  line.option("dmstep", settings_.step, {1e-9, kMaxPlannedDm},
              "A fixed step [the steps of ddplan]");
  line.option("numdms", settings_.count, {1, kMaxTrials}, "With -dmstep, in place of -hidm");
  line.option("downsamp", settings_.downsample, {1, kMaxDownsample},
              "With -dmstep: average this many spectra into each sample");
  line.option("numout", settings_.samples, {2, kMaxSpectra},
              "With -dmstep: cut or pad to this many samples");
  line.refuse("nsub", "dedispersion here is always exact");
}

TrialDmSettings TrialOptions::settings() const {
  for (const char* name : {"numdms", "downsamp", "numout"}) {
    if (command_line_.given(name) && !settings_.step && !command_line_.given("plan")) {
      throw UsageError(fmt::format("-{} needs -dmstep", name));
    }
  }
  if (settings_.coherent_dm && settings_.step) {
    throw UsageError("-cohdm is for planning the DMs, and -dmstep fixes them");
  }
  return settings_;
}

std::optional<SavedDmPlan> TrialOptions::saved_plan() const {
  return plan_.read({"lodm", "hidm", "cohdm", "dmstep", "numdms", "downsamp", "numout"});
}

}  // namespace stretto
