#include "common/options/flagging_options.hpp"

namespace stretto {

FlaggingOptions::FlaggingOptions(CommandLine& command_line, double default_interval_s)
    : command_line_(command_line), config_{.interval_s = default_interval_s} {
  command_line.option("time", config_.interval_s, {0.0, 1e6},
                      "Seconds in an interval, rounded to whole blocks");
  command_line.option("blocks", config_.blocks, {1, 1e9},
                      "Blocks in an interval: PSRFITS rows, or 2400 spectra each");
  command_line.option("timesig", config_.flagging.time_sigma, {0.0, 1e9},
                      "Mask a cell whose mean or deviation strays by this many sigma");
  command_line.option("freqsig", config_.flagging.freq_sigma, {0.01, 1e4},
                      "Mask a cell with a Fourier power of this many sigma");
  command_line.option("chanfrac", config_.flagging.channel_fraction, {0.0, 1.0},
                      "Mask an interval whole if more than this fraction of it is bad");
  command_line.option("intfrac", config_.flagging.interval_fraction, {0.0, 1.0},
                      "Mask a channel whole if more than this fraction of it is bad");
  command_line.option("zapchan", config_.channels, "Mask these channels, such as 0:15,300");
  command_line.option("zapints", config_.intervals, "Mask these intervals");
}

MaskConfig FlaggingOptions::config() const {
  MaskConfig config = config_;
  if (has_interval()) {
    config.min_intervals = 0;
  }
  return config;
}

}  // namespace stretto
