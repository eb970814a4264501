#include "common/options/flagging_options.hpp"

namespace stretto {

FlaggingOptions::FlaggingOptions(CommandLine& command_line, double default_interval_s)
    : command_line_(command_line), interval_s_(default_interval_s) {
  command_line.option("time", interval_s_, {0.0, 1e6},
                      "Seconds in an interval, rounded to whole blocks");
  command_line.option("blocks", blocks_, {1, 1e9},
                      "Blocks in an interval: PSRFITS rows, or 2400 spectra each");
  command_line.option("timesig", settings_.time_sigma, {0.0, 1e9},
                      "Mask a cell whose mean or deviation strays by this many sigma");
  command_line.option("freqsig", settings_.freq_sigma, {0.01, 1e4},
                      "Mask a cell with a Fourier power of this many sigma");
  command_line.option("chanfrac", settings_.channel_fraction, {0.0, 1.0},
                      "Mask an interval whole if more than this fraction of it is bad");
  command_line.option("intfrac", settings_.interval_fraction, {0.0, 1.0},
                      "Mask a channel whole if more than this fraction of it is bad");
  command_line.option("zapchan", channels_, "Mask these channels, such as 0:15,300");
  command_line.option("zapints", intervals_, "Mask these intervals");
}

void FlaggingOptions::validate() const {
  if (blocks_ && command_line_.given("time")) {
    throw UsageError("-time and -blocks exclude each other");
  }
}

MaskConfig FlaggingOptions::config() const {
  MaskConfig config{.interval_s = interval_s_,
                    .blocks = blocks_,
                    .flagging = settings_,
                    .freq_sigma_may_rise = !command_line_.given("freqsig")};
  if (has_interval()) {
    config.min_intervals = 0;
  }
  if (command_line_.given("zapchan")) {
    config.channels = channels_;
  }
  if (command_line_.given("zapints")) {
    config.intervals = intervals_;
  }
  return config;
}

}  // namespace stretto
