// Where values fall along an axis as it is drawn, and where its ticks go.
#pragma once

#include <vector>

#include "stretto/formats/plot/figure.hpp"

namespace stretto {

/// An axis whose ends have been made finite and distinct, so that any axis can be drawn.
class Scale {
 public:
  explicit Scale(const PlotAxis& axis);

  /// 0 at the low end and 1 at the high end. It is not finite if the value cannot be plotted.
  double fraction_of(double value) const;

  /// Returns the axis's own ticks, or else ticks at round values with about `max_numbers` labels.
  std::vector<AxisTick> ticks(int max_numbers) const;

 private:
  double position_of(double value) const;
  std::vector<AxisTick> linear_ticks(int max_numbers) const;
  std::vector<AxisTick> logarithmic_ticks() const;

  const PlotAxis& axis_;
  // The ends, as logarithms if the axis is logarithmic.
  double low_;
  double high_;
};

}  // namespace stretto
