// dedisp: from raw data to one time series for each trial DM.
#include "common/options/dm_options.hpp"
#include "common/options/plan_option.hpp"
#include "common/outputs/dedispersion_job.hpp"

namespace stretto {
namespace {

/// The rest of prepsubband's options.
void refuse_others(CommandLine& command_line) {
  for (const char* name : {"sub", "subdm", "runavg"}) {
    command_line.refuse(name, "prepsubband writes and reads sub-bands");
  }
  for (const char* name : {"wapp", "numwapps", "window"}) {
    command_line.refuse(name, "only SIGPROC and PSRFITS files are read");
  }
}

void run_plan(const SavedDmPlan& plan, DedispersionJob& job) {
  std::vector<DedispersionSettings> ranges;
  ranges.reserve(plan.ranges.size());
  for (const DmRange& row : plan.ranges) {
    ranges.push_back({.dms = row.dms(), .downsample = row.downsample});
  }
  plan.check_suits(job.open().source().shape());
  job.run(std::move(ranges));
}

void run(Tool& tool) {
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, in any order");
  const DmRangeOptions range(tool.command_line());
  const PlanOption plan_option(tool.command_line());
  refuse_others(tool.command_line());
  DedispersionJob job(tool);
  tool.parse();
  // One length, or one set of sub-bands, would not suit all of a plan's rows.
  if (const auto plan =
          plan_option.read({"lodm", "dmstep", "numdms", "downsamp", "numout", "nsub"})) {
    run_plan(*plan, job);
    return;
  }
  job.open();
  job.run({range.settings()});
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "dedisp",
                             "Dedisperse raw data into one time series for each trial DM.",
                             stretto::run);
}
