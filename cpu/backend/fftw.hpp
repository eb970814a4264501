// FFTW's plans, made so that a transform gives the same bits in every run and on every worker.
#pragma once

#include <memory>

#include "stretto/base/types.hpp"

struct fftwf_plan_s;

namespace stretto::cpu {

/// The sign of the exponent. Neither direction divides by the length.
enum class Direction { forward = -1, backward = 1 };

/// An out-of-place complex FFT. Any thread may create a plan, and several may run it at once. FFTW
/// aborts if it cannot allocate its own tables, so a stage counts them in its footprint.
class FftwPlan {
 public:
  FftwPlan(Index length, Direction direction);

  /// Both arrays must be aligned to kAlignment, and must not overlap. The input is preserved.
  void run(const Complex* input, Complex* output) const;

 private:
  struct Destroy {
    void operator()(fftwf_plan_s* plan) const;
  };

  Index length_;
  std::unique_ptr<fftwf_plan_s, Destroy> plan_;
};

}  // namespace stretto::cpu
