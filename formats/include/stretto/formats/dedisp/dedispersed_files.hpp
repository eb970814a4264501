// Writing dedispersed series to disk.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stretto/dedisp/dedisperse.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/formats/series/inf.hpp"

namespace stretto {

inline constexpr int kDefaultDmDecimals = 2;
inline constexpr int kMaxDmDecimals = 12;

/// The fewest decimals, from `least` on, that give each DM a name of its own. Throws UsageError if
/// not even kMaxDmDecimals do.
int distinct_dm_decimals(std::span<const double> dms, int least);

/// ROOT_DM12.30, to which the suffixes are added.
std::string dm_root(const std::string& root, double dm, int decimals);

/// Describes raw data as an .inf would, with no name and at DM 0.
Inf describe_raw(const RawData& raw);

/// Describes the series that a plan makes from `input`. The name, the DM and any barycentric epoch
/// are set later, for each trial.
Inf describe_series(Inf input, const DedispersionPlan& plan);

/// No file takes its name until commit(), so a run that fails leaves nothing. Throws OutputError.
class DedispersedFiles : public DedispersionSink {
 public:
  /// Warns of values that did not fit the output type.
  virtual void commit(const WarningHandler& warn) = 0;
};

// In all three, `inf` is from describe_series().

/// ROOT.dat and ROOT.inf, with a root of its own for each trial.
std::unique_ptr<DedispersedFiles> create_float_series(const std::vector<std::string>& roots,
                                                      const DedispersionPlan& plan, const Inf& inf);

/// ROOT.sdat and ROOT.inf, for one trial: 16-bit integers, less the whole part of the mean.
std::unique_ptr<DedispersedFiles> create_short_series(const std::string& root,
                                                      const DedispersionPlan& plan, const Inf& inf);

/// ROOT.sub00 and so on, as 16-bit integers, and ROOT.sub.inf, for a plan that keeps sub-bands.
std::unique_ptr<DedispersedFiles> create_subbands(const std::string& root,
                                                  const DedispersionPlan& plan, const Inf& inf);

}  // namespace stretto
