#pragma once

#include <vector>

#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

inline SeriesShape series_shape(const DedispersionPlan& plan) {
  const Index samples = plan.output_samples();
  return {Domain::time, samples, static_cast<double>(samples) * plan.sample_time_s()};
}

/// The trial DMs of several plans, one plan after another.
inline std::vector<double> all_dms(std::span<const DedispersionPlan> plans) {
  std::vector<double> dms;
  for (const DedispersionPlan& plan : plans) {
    dms.insert(dms.end(), plan.dms().begin(), plan.dms().end());
  }
  return dms;
}

/// A view of the series of a plan's consecutive trials, one per row, in device memory.
class DedispersedBlock final : public SeriesSource {
 public:
  DedispersedBlock(const DedispersionPlan& plan, Index first_trial, DeviceRows<const float> rows)
      : plan_(plan), first_trial_(first_trial), rows_(rows) {}

  const DedispersionPlan& plan() const { return plan_; }
  Index first_trial() const { return first_trial_; }
  double dm(Index item) const { return plan_.dms()[first_trial_ + item]; }

  Index items() const override { return rows_.rows(); }
  SeriesShape shape(Index /*item*/) const override { return series_shape(plan_); }
  void read(Index /*item*/, Index /*first*/, std::span<float> /*values*/) const override {
    require(false, "a resident series is not read");
  }
  std::optional<DeviceRows<const float>> resident(Index item) const override {
    return rows_.take_row(item);
  }
  std::vector<Range> recorded(Index /*item*/) const override { return plan_.recorded(); }

 private:
  const DedispersionPlan& plan_;
  Index first_trial_;
  DeviceRows<const float> rows_;
};

}  // namespace stretto
