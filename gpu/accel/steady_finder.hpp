// The PeakFinder of a plan with no drift and no jerk. Its plane is one row, so it keeps the exact
// powers, and needs no tiles.
#pragma once

#include "accel/normaliser.hpp"
#include "accel/power_sums.hpp"
#include "stretto/accel/peak_finder.hpp"

namespace stretto::gpu {

class SteadyFinder : public PeakFinder {
 public:
  static bool suits(const AccelPlan& plan) {
    return plan.max_z_index() == 0 && plan.max_w_index() == 0;
  }
  static Index bytes(const AccelPlan& plan) {
    return Normaliser::bytes(plan) + PowerSums::bytes(plan, 1);
  }

  SteadyFinder(const Stream& stream, const AccelPlan& plan)
      : stream_(stream), plan_(plan), normaliser_(stream, plan), sums_(stream, plan, {0, 1}, 1) {}

  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override;

 private:
  const Stream& stream_;
  const AccelPlan& plan_;
  Normaliser normaliser_;
  PowerSums sums_;
};

}  // namespace stretto::gpu
