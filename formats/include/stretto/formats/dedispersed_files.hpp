// Dedispersed series on their way to disk: a .dat and an .inf for each trial DM.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "stretto/dedisperse.hpp"
#include "stretto/formats/inf.hpp"
#include "stretto/formats/raw_data.hpp"

namespace stretto {

inline constexpr int kMaxDmDecimals = 12;

/// The fewest decimals, from `least` on, that give each DM a name of its own. Throws UsageError if
/// not even kMaxDmDecimals do.
int distinct_dm_decimals(std::span<const double> dms, int least);

/// ROOT_DM12.30, to which the suffixes are added.
std::string dm_root(const std::string& root, double dm, int decimals);

/// The date and time to the second, as 2019-03-01T07:55:14.
std::string format_date(const Mjd& mjd);

/// Describes a plan's series. The name, the DM and a barycentric epoch are left for each trial.
Inf describe_series(const RawData& raw, const DedispersionPlan& plan);

/// No file takes its name until commit(), so a run that fails leaves nothing.
class DedispersedFiles : public DedispersionSink {
 public:
  /// `inf` is from describe_series(), and `decimals` must tell the DMs apart. Throws OutputError.
  DedispersedFiles(const std::string& root, const DedispersionPlan& plan, int decimals, Inf inf);

  void write(Index trial, Index first_sample, std::span<const float> samples) override;

  void commit();

 private:
  std::vector<OutputFile> dats_;  // [trial]
  std::vector<OutputFile> infs_;  // [trial]
};

}  // namespace stretto
