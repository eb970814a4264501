#pragma once

#include "backend/stream.hpp"
#include "stretto/accel/accel_plan.hpp"

namespace stretto::gpu {

/// Makes the normalised spectrum of an AccelPlan.
class Normaliser {
 public:
  Normaliser(const Stream& stream, const AccelPlan& plan);

  static Index bytes(const AccelPlan& plan);

  /// Queues the work, and returns where its result will be: one row that ends with plan.used_bins.
  DeviceRows<const Complex> run(DeviceRows<const Complex> spectrum) const;

 private:
  const Stream& stream_;
  const AccelPlan& plan_;
  Array<NormalisationWindow> windows_;
  Array<Complex> normalised_;
};

}  // namespace stretto::gpu
