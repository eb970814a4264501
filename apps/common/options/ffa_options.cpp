#include "common/options/ffa_options.hpp"

namespace stretto {

FfaOptions::FfaOptions(CommandLine& line, const std::string& prefix) {
  constexpr CommandLine::Limits kPeriods = {1e-4, 1e9};
  line.section("Slow pulsars");
  line.option(prefix + "min-period", settings_.min_period_s, kPeriods,
              "Shortest period, in seconds; at least 16 samples are taken");
  line.option(prefix + "max-period", settings_.max_period_s, kPeriods,
              "Longest period, in seconds; at most an eighth of the data is taken");
  line.option(prefix + "bins", settings_.bins, {kMinFfaBins, kMaxFfaBins},
              "Phase bins, a power of two [256; 512 from 0.5 s, and 1024 from 2 s]");
  line.option(prefix + "drift-step", settings_.drift_step, {1, kMaxFfaDriftStep},
              "Bins by which neighbouring trial periods drift apart");
}

FfaSettings FfaOptions::settings(double sigma) const {
  FfaSettings settings = settings_;
  settings.sigma = sigma;
  settings.validate();
  return settings;
}

}  // namespace stretto
