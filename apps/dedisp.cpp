// dedisp: from raw data to one time series for each trial DM.
#include "common/dedispersion_job.hpp"

namespace stretto {
namespace {

/// The rest of prepsubband's options.
void refuse_others(CommandLine& command_line) {
  for (const char* name : {"nsub", "sub", "subdm", "runavg"}) {
    command_line.refuse(name, "each channel is shifted by its own delay, with no sub-bands");
  }
  for (const char* name : {"start", "offset"}) {
    command_line.refuse(name, "the output starts with the first spectrum");
  }
  for (const char* name : {"wapp", "numwapps", "window"}) {
    command_line.refuse(name, "only SIGPROC and PSRFITS files are read");
  }
}

void run(Tool& tool) {
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, in any order");
  const DmRangeOptions range(tool.command_line());
  refuse_others(tool.command_line());
  DedispersionJob job(tool);
  tool.parse();
  job.run({range.settings()});
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "dedisp",
                             "Dedisperse raw data into one time series for each trial DM.",
                             stretto::run);
}
