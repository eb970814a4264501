#include <cmath>

#include "fuzzing.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/formats/dedisp/dm_plan_files.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view text) {
  const SavedDmPlan plan = parse_dm_plan(text, "x.json");
  require(!plan.ranges.empty(), "a plan has rows");
  Index trials = 0;
  double last_dm = -1.0;
  for (const DmRange& row : plan.ranges) {
    require(row.trials > 0 && row.downsample >= 1 && row.downsample <= kMaxDownsample,
            "a row can be run");
    trials += row.trials;
    require(trials <= kMaxTrials, "the trials are bounded");
    for (const double dm : row.dms()) {
      require(std::isfinite(dm) && dm >= 0.0 && dm > last_dm, "the DMs rise from 0 or more");
      last_dm = dm;
    }
  }
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
