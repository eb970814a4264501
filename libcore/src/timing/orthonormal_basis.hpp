// Linear least squares for a few functions of time, by Gram and Schmidt's method.
#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace stretto {

/// Each unit has a root mean square of 1, and is what its function adds to the earlier ones.
class OrthonormalBasis {
 public:
  void add(std::vector<double> function) {
    std::vector<double>& parts = parts_.emplace_back();
    for (std::size_t i = 0; i < units_.size(); ++i) {
      parts.push_back(amount(i, function));
      add_unit(i, -parts.back(), function);
    }
    parts.push_back(std::sqrt(mean_product(function, function)));
    for (double& value : function) {
      value /= parts.back();
    }
    units_.push_back(std::move(function));
  }

  std::size_t size() const { return units_.size(); }
  /// How much of a unit the values hold.
  double amount(std::size_t unit, std::span<const double> values) const {
    return mean_product(units_[unit], values);
  }
  void add_unit(std::size_t unit, double factor, std::span<double> values) const {
    for (std::size_t time = 0; time < values.size(); ++time) {
      values[time] += factor * units_[unit][time];
    }
  }

  /// The factors of the functions, as they were added, whose sum best fits the values.
  std::vector<double> fit(std::span<const double> values) const {
    std::vector<double> factors(size());
    for (std::size_t i = size(); i-- > 0;) {
      factors[i] = amount(i, values);
      for (std::size_t later = i + 1; later < size(); ++later) {
        factors[i] -= factors[later] * parts_[later][i];
      }
      factors[i] /= parts_[i][i];
    }
    return factors;
  }

 private:
  static double mean_product(std::span<const double> a, std::span<const double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / static_cast<double>(a.size());
  }

  std::vector<std::vector<double>> units_;
  std::vector<std::vector<double>> parts_;  // [function][unit]: how much of the unit it holds.
};

}  // namespace stretto
