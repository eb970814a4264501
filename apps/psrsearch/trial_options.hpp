#pragma once

#include <optional>
#include <vector>

#include "common/cli/tool.hpp"
#include "common/options/plan_option.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

/// The trial DMs: those that ddplan would choose, a fixed step, or a plan file's.
class TrialOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit TrialOptions(Tool& tool);
  TrialOptions(const TrialOptions&) = delete;
  TrialOptions& operator=(const TrialOptions&) = delete;

  /// After parsing: the DMs, downsampling and length of each row. Throws UsageError and InputError.
  std::vector<DedispersionSettings> rows(const RawData& raw) const;

 private:
  double high_dm(const RawShape& shape) const;
  DedispersionSettings stepped_row(const RawShape& shape) const;
  std::vector<DmRange> planned_rows(const RawData& raw) const;

  Tool& tool_;
  double low_dm_ = 0.0;
  std::optional<double> high_dm_;
  std::optional<double> dm_step_;
  std::optional<Index> dm_count_;
  int downsample_ = 1;
  std::optional<Index> output_samples_;
  PlanOption plan_;
};

}  // namespace stretto
