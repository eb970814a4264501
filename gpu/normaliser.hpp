#pragma once

#include "queue.hpp"
#include "stretto/accel_plan.hpp"

namespace stretto::gpu {

/// Makes the normalised spectrum of an AccelPlan.
class Normaliser {
 public:
  Normaliser(const Queue& queue, const AccelPlan& plan);

  static Index bytes(const AccelPlan& plan);

  /// Queues the work, and returns where its result will be: one row that ends with plan.used_bins.
  DeviceRows<const Complex> run(DeviceRows<const Complex> spectrum) const;

 private:
  const Queue& queue_;
  const AccelPlan& plan_;
  Array<NormalisationWindow> windows_;
  Array<Complex> normalised_;
};

}  // namespace stretto::gpu
