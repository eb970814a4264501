// Overlap-save correlation of a spectrum with the templates.
#pragma once

#include "fftw.hpp"
#include "memory.hpp"
#include "stretto/template_bank.hpp"

namespace stretto::cpu {

class Correlation {
 public:
  using Sink = std::function<void(int z_index, int parity, Range bins, const float* powers)>;

  Correlation(const Context& context, const TemplateBank& bank);
  static Index bytes(int max_z_index, int threads);
  void run(std::span<const Complex> spectrum, Range bins, int max_z_index, const Sink& sink) const;

 private:
  int threads_;
  int max_z_index_;
  Index margin_;
  Index length_;
  FftwPlan forward_;
  FftwPlan backward_;
  Array<Complex> responses_;
  PerThread<Complex> scratch_;
};

}  // namespace stretto::cpu
