#include "stretto/formats/dedispersed_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>

namespace stretto {
namespace {

/// The two lines that PRESTO writes for raw data.
std::string notes_on(const RawFileInfo& file) {
  const StoredSamples& samples = file.samples;
  const bool summed = file.holds_total_intensity();
  return fmt::format("Project ID {}, Date: {}.\n{} polns were {}.  Samples have {} bits.\n",
                     file.project.empty() ? "unset" : file.project,
                     format_date(file.observation.start), summed ? 2 : samples.polarisations,
                     summed ? "summed" : "not summed", samples.bits);
}

}  // namespace

int distinct_dm_decimals(std::span<const double> dms, int least) {
  std::vector<double> sorted(dms.begin(), dms.end());
  std::ranges::sort(sorted);
  for (int decimals = least; decimals <= kMaxDmDecimals; ++decimals) {
    const auto same_name = [decimals](double a, double b) {
      return dm_root({}, a, decimals) == dm_root({}, b, decimals);
    };
    if (std::ranges::adjacent_find(sorted, same_name) == sorted.end()) {
      return decimals;
    }
  }
  throw UsageError(fmt::format("two DMs agree to {} decimals, so their files would have one name",
                               kMaxDmDecimals));
}

std::string dm_root(const std::string& root, double dm, int decimals) {
  return fmt::format("{}_DM{:.{}f}", root, dm, decimals);
}

std::string format_date(const Mjd& mjd) {
  constexpr Index kUnixEpochMjd = 40587;
  // A time that is whole seconds may have been rounded to just below them.
  const std::time_t seconds = (mjd.day - kUnixEpochMjd) * static_cast<Index>(kSecondsPerDay) +
                              static_cast<Index>(mjd.fraction * kSecondsPerDay + 1e-5);
  std::tm date{};
  ::gmtime_r(&seconds, &date);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", date.tm_year + 1900, date.tm_mon + 1,
                     date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
}

Inf describe_series(const RawData& raw, const DedispersionPlan& plan) {
  const RawShape& shape = raw.shape();
  Inf inf;
  inf.observation = raw.observation();
  inf.observation.barycentric |= plan.barycentre().has_value();
  inf.samples = plan.output_samples();
  inf.sample_time_s = plan.sample_time_s();
  inf.recorded = plan.recorded();
  inf.band = RadioBand{
      .low_channel_mhz = shape.freq_mhz.front(),
      .bandwidth_mhz = shape.freq_mhz.back() - shape.freq_mhz.front() + shape.channel_width_mhz,
      .channels = shape.layout.channels,
      .channel_width_mhz = shape.channel_width_mhz};
  const char* const user = std::getenv("USER");
  inf.analyst = user != nullptr ? user : "";
  inf.notes = notes_on(raw.files().front());
  return inf;
}

DedispersedFiles::DedispersedFiles(const std::string& root, const DedispersionPlan& plan,
                                   int decimals, Inf inf) {
  const std::vector<double>& dms = plan.dms();
  require(distinct_dm_decimals(dms, decimals) == decimals, "each DM needs a name of its own");
  dats_.reserve(dms.size());
  infs_.reserve(dms.size());
  for (Index trial = 0; trial < plan.trials(); ++trial) {
    const double dm = dms[trial];
    inf.name = dm_root(root, dm, decimals);
    std::get<RadioBand>(inf.band).dm = dm;
    inf.observation.start = plan.barycentric_start(trial).value_or(inf.observation.start);
    dats_.emplace_back(inf.name + ".dat");
    infs_.emplace_back(inf.name + ".inf").write(format_inf(inf));
  }
}

void DedispersedFiles::write(Index trial, Index first_sample, std::span<const float> samples) {
  dats_[trial].write(first_sample * kBytes<float>, std::as_bytes(samples));
}

void DedispersedFiles::commit() {
  for (std::size_t trial = 0; trial < dats_.size(); ++trial) {
    // Whoever sees a .dat can count on its .inf.
    infs_[trial].commit();
    dats_[trial].commit();
  }
}

}  // namespace stretto
