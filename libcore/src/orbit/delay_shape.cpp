#include "orbit/delay_shape.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "timing/orthonormal_basis.hpp"

namespace stretto {
namespace {

constexpr int kTimes = 32;
constexpr int kLowestDegree = 2;

constexpr double fraction_at(int time) {
  return (time + 0.5) / kTimes;
}

OrthonormalBasis make_polynomials() {
  OrthonormalBasis basis;
  for (int degree = 0; degree < kLowestDegree + std::ssize(DelayShape{}); ++degree) {
    std::vector<double> power(kTimes);
    for (int time = 0; time < kTimes; ++time) {
      power[time] = std::pow(2.0 * fraction_at(time) - 1.0, degree);
    }
    basis.add(power);
  }
  return basis;
}

}  // namespace

DelayShape shape_of(const Orbit& orbit, double duration_s) {
  static const OrthonormalBasis polynomials = make_polynomials();
  std::array<double, kTimes> delays_s{};
  for (int time = 0; time < kTimes; ++time) {
    delays_s[time] = orbit.delay_s(fraction_at(time) * duration_s);
  }
  DelayShape shape;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    shape[i] = static_cast<float>(polynomials.amount(kLowestDegree + i, delays_s));
  }
  return shape;
}

float squared_distance(const DelayShape& a, const DelayShape& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F, std::plus<>(),
                            [](float x, float y) { return (x - y) * (x - y); });
}

std::uint64_t cell_of(const DelayShape& shape, double side_s, int axes,
                      const std::array<int, 3>& steps) {
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  std::uint64_t cell = 0;
  for (int axis = 0; axis < axes; ++axis) {
    const Index place = std::llround(shape[axis] / side_s) + (axis < 3 ? steps[axis] : 0);
    cell = (cell + static_cast<std::uint64_t>(place)) * kMixer;
  }
  return cell;
}

}  // namespace stretto
