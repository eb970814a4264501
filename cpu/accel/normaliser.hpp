// The first step of a search: noise is scaled to a mean power of 1.
#pragma once

#include "backend/memory.hpp"
#include "spectrum/median.hpp"
#include "stretto/accel/accel_plan.hpp"

namespace stretto::cpu {

class Normaliser {
 public:
  Normaliser(const Context& context, const AccelPlan& plan);

  static Index bytes(const AccelPlan& plan, int threads);

  /// Both arrays hold plan.spectrum.bins.end values.
  void run(const Complex* spectrum, Complex* normalised) const;

 private:
  void by_one_level(const Complex* spectrum, double level, Complex* normalised) const;
  void by_median(const Complex* spectrum, Complex* normalised) const;
  void by_local_power(const Complex* spectrum, Range bins, Complex* normalised) const;

  int threads_;
  const AccelPlan& plan_;
  PerThread<MedianKey> scratch_;
};

}  // namespace stretto::cpu
