#pragma once

#include "backend/stream.hpp"
#include "stretto/accel/accel_plan.hpp"

namespace stretto::gpu {

/// Makes the normalised spectrum of an AccelPlan.
class Normaliser {
 public:
  Normaliser(const Stream& stream, const AccelPlan& plan);

  static Index bytes(const AccelPlan& plan);

  /// Queues the kernel and returns its output buffer: one row of plan.used_bins.end bins.
  DeviceRows<const Complex> run(DeviceRows<const Complex> spectrum) const;

 private:
  const Stream& stream_;
  const AccelPlan& plan_;
  Array<NormalisationWindow> windows_;
  Array<Complex> normalised_;
};

}  // namespace stretto::gpu
