#include "stretto/template_bank.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "stretto/parallel.hpp"

namespace stretto {
namespace {

using std::numbers::pi;
using Complex64 = std::complex<double>;

/// The integral of exp(i pi s^2 / z) over s, by five-point Gauss-Legendre rules on panels that each
/// span at most two radians. The relative error is under 1e-9.
Complex64 chirp_integral(double z, double from, double to) {
  constexpr std::array kNodes = {-0.9061798459386640, -0.5384693101056831, 0.0, 0.5384693101056831,
                                 0.9061798459386640};
  constexpr std::array kWeights = {0.2369268850561891, 0.4786286704993665, 0.5688888888888889,
                                   0.4786286704993665, 0.2369268850561891};
  const int panels = 1 + static_cast<int>(pi * to * (to - from) / z);
  const double radius = 0.5 * (to - from) / panels;
  Complex64 sum = 0.0;
  for (int panel = 0; panel < panels; ++panel) {
    for (std::size_t i = 0; i < kNodes.size(); ++i) {
      const double s = from + radius * (2 * panel + 1 + kNodes[i]);
      sum += std::polar(radius * kWeights[i], pi * s * s / z);
    }
  }
  return sum;
}

/// The spectrum of a unit signal that drifts by z = 2 z_index >= 0 bins, q bins below its mean
/// frequency:
///
///     R(q) = integral over u from 0 to 1 of exp(2 pi i [q u + z (u^2 - u) / 2])
///          = exp(-i pi (q - z/2)^2 / z) [F(q + z/2) - F(q - z/2)] / z
///
/// with F the Fresnel integral of chirp_integral() from 0. On the grid F is needed only at
/// multiples of 1/2, so one running sum gives it all.
class Response {
 public:
  explicit Response(int z_index) : z_(2 * z_index), fresnel_(1) {
    const int halves = z_ == 0 ? 0 : 2 * template_half_width(z_index) + z_;
    for (int j = 0; j < halves; ++j) {
      fresnel_.push_back(fresnel_.back() + chirp_integral(z_, 0.5 * j, 0.5 * (j + 1)));
    }
  }

  Complex64 at(int twice_q) const {
    const double q = 0.5 * twice_q;
    if (z_ == 0) {  // exp(i pi q) sin(pi q) / (pi q)
      return twice_q % 2 != 0 ? Complex64(0.0, 1.0 / (pi * q))
                              : Complex64(twice_q == 0 ? 1.0 : 0.0);
    }
    const double start = q - 0.5 * z_;
    return std::polar(1.0 / z_, -pi * start * start / z_) *
           (fresnel(twice_q + z_) - fresnel(twice_q - z_));
  }

 private:
  Complex64 fresnel(int halves) const { return halves < 0 ? -fresnel_[-halves] : fresnel_[halves]; }

  int z_;
  std::vector<Complex64> fresnel_;
};

}  // namespace

TemplateBank::TemplateBank(int max_z_index, int threads) : max_z_index_(max_z_index) {
  Index total = 0;
  for (int z_index = -max_z_index; z_index <= max_z_index; ++z_index) {
    starts_.push_back(total);
    total += 4 * Index{template_half_width(z_index)};
  }
  taps_.resize(total);

  parallel_for(max_z_index + 1, threads, [&](Index z_index) {
    const Response response(static_cast<int>(z_index));
    const int half_width = template_half_width(static_cast<int>(z_index));
    Complex* rising = &taps_[starts_[max_z_index + z_index]];
    Complex* falling = &taps_[starts_[max_z_index - z_index]];
    for (int parity = 0; parity < 2; ++parity) {
      for (int tap = 0; tap < 2 * half_width; ++tap) {
        // A tap is the conjugate of R, and R(q, -z) = exp(2 pi i q) conj R(q, z).
        const auto value = static_cast<Complex>(response.at(2 * (half_width - tap) - parity));
        *falling++ = parity == 0 ? value : -value;
        *rising++ = std::conj(value);
      }
    }
  });
}

}  // namespace stretto
