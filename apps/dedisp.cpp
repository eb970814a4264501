// dedisp: dedisperses raw data into one time series for each trial DM.
#include "common/options/dm_options.hpp"
#include "common/outputs/dedispersion_job.hpp"

namespace stretto {
namespace {

/// Refuses the prepsubband options that dedisp lacks.
void refuse_unsupported(CommandLine& command_line) {
  command_line.refuse({"sub", "subdm", "runavg"}, "prepsubband writes and reads sub-bands");
  command_line.refuse({"wapp", "numwapps", "window"}, "only SIGPROC and PSRFITS files are read");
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
  refuse_unsupported(tool.command_line());
  DedispersionJob job(tool, {.default_cleaning = CleaningMode::presto});
  tool.parse();
  // -numout and -nsub are excluded too, because no single value suits all the DM ranges of a plan.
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
