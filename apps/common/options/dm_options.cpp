#include "common/options/dm_options.hpp"

#include <fmt/format.h>

#include "stretto/formats/base/text.hpp"

namespace stretto {

std::vector<double> evenly_spaced_dms(double low_dm, double dm_step, Index count) {
  std::vector<double> dms;
  for (Index trial = 0; trial < count; ++trial) {
    const double dm = low_dm + static_cast<double>(trial) * dm_step;
    dms.push_back(parse_real(fmt::format("{:.14g}", dm)).value_or(dm));
  }
  return dms;
}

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

}  // namespace stretto
