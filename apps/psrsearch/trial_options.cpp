#include "psrsearch/trial_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/options/dm_options.hpp"

namespace stretto {
namespace {

constexpr double kDefaultHighDm = 1000.0;
/// Of a step: a DM that rounding puts this far past the highest is still tried.
constexpr double kStepRounding = 1e-6;

}  // namespace

TrialOptions::TrialOptions(Tool& tool) : tool_(tool), plan_(tool.command_line()) {
  CommandLine& line = tool.command_line();
  line.option("lodm", low_dm_, {0.0, kMaxPlannedDm}, "The lowest DM (cm^-3 pc)");
  line.option("hidm", high_dm_, {0.0, kMaxPlannedDm},
              "The highest DM [1000, or less if the data are too short]");
  line.option("dmstep", dm_step_, {1e-9, kMaxPlannedDm}, "A fixed step [the steps of ddplan]");
  line.option("numdms", dm_count_, {1, kMaxTrials}, "With -dmstep, in place of -hidm");
  line.option("downsamp", downsample_, {1, kMaxDownsample},
              "With -dmstep: average this many spectra into each sample");
  line.option("numout", output_samples_, {2, kMaxSpectra},
              "With -dmstep: cut or pad to this many samples");
  line.refuse("nsub", "dedispersion here is always exact");
}

double TrialOptions::high_dm(const RawShape& shape) const {
  if (high_dm_) {
    if (*high_dm_ < low_dm_) {
      throw UsageError(fmt::format("-hidm {} is below -lodm {}", *high_dm_, low_dm_));
    }
    return *high_dm_;
  }
  if (low_dm_ > kDefaultHighDm) {
    throw UsageError(fmt::format("-lodm is above {}, so give -hidm too", kDefaultHighDm));
  }
  const double unit_sweep_s = sweep_s_per_dm(shape.freq_mhz.front(), shape.freq_mhz.back());
  const double half_s = 0.5 * static_cast<double>(shape.spectra) * shape.sample_time_s;
  if (kDefaultHighDm * unit_sweep_s <= half_s) {
    return kDefaultHighDm;
  }
  const double highest = std::max(low_dm_, std::floor(half_s / unit_sweep_s));
  tool_.console().warn(fmt::format(
      "DMs end at {}, whose sweep takes half of the data; -hidm sets another limit", highest));
  return highest;
}

DedispersionSettings TrialOptions::stepped_row(const RawShape& shape) const {
  if (dm_count_ && high_dm_) {
    throw UsageError("-numdms and -hidm exclude each other");
  }
  if (output_samples_.value_or(0) % 2 != 0) {
    throw UsageError("-numout must be even");
  }
  const double count = dm_count_
                           ? static_cast<double>(*dm_count_)
                           : std::floor((high_dm(shape) - low_dm_) / *dm_step_ + kStepRounding) + 1;
  if (count > kMaxTrials) {
    throw UsageError(fmt::format("that step gives {} DMs; the limit is {}", count, kMaxTrials));
  }
  return {.dms = evenly_spaced_dms(low_dm_, *dm_step_, static_cast<Index>(count)),
          .downsample = downsample_,
          .output_samples = output_samples_.value_or(0)};
}

std::vector<DmRange> TrialOptions::planned_rows(const RawData& raw) const {
  if (const auto saved = plan_.read({"lodm", "hidm", "dmstep", "numdms", "downsamp", "numout"})) {
    saved->check_suits(raw.shape());
    return saved->rows;
  }
  for (const char* name : {"numdms", "downsamp", "numout"}) {
    if (tool_.command_line().given(name)) {
      throw UsageError(fmt::format("-{} needs -dmstep", name));
    }
  }
  const double highest = high_dm(raw.shape());
  if (highest == low_dm_ || raw.shape().layout.channels == 1) {
    return {{.low_dm = low_dm_, .trials = 1}};
  }
  const DmPlan plan = plan_dms({.sampling = sampling_of(raw.shape()),
                                .low_dm = low_dm_,
                                .high_dm = highest,
                                .coherent_dm = raw.files().front().coherent_dm,
                                .block_spectra = raw.block_spectra()});
  return {plan.rows.begin(), plan.rows.end()};
}

std::vector<DedispersionSettings> TrialOptions::rows(const RawData& raw) const {
  if (dm_step_ && !tool_.command_line().given("plan")) {
    return {stepped_row(raw.shape())};
  }
  std::vector<DedispersionSettings> rows;
  for (const DmRange& row : planned_rows(raw)) {
    rows.push_back({.dms = row.dms(), .downsample = row.downsample});
  }
  return rows;
}

}  // namespace stretto
