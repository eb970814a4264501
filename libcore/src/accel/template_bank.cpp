#include "stretto/accel/template_bank.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "stretto/base/parallel.hpp"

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

struct Node {
  double v;
  double weight;
};

/// The positive half of the Gauss-Legendre rule of 2 * count points on [-1/2, 1/2].
std::vector<Node> gauss_legendre(int count) {
  constexpr int kNewtonSteps = 4;
  const int degree = 2 * count;
  std::vector<Node> nodes;
  for (int i = 0; i < count; ++i) {
    double x = std::cos(pi * (i + 0.75) / (degree + 0.5));
    double slope = 0.0;
    for (int step = 0; step < kNewtonSteps; ++step) {
      double lower = 1.0;
      double value = x;
      for (int n = 2; n <= degree; ++n) {
        lower = std::exchange(value, (2.0 - 1.0 / n) * x * value - (1.0 - 1.0 / n) * lower);
      }
      slope = degree * (x * value - lower) / (x * x - 1.0);
      x -= value / slope;
    }
    nodes.push_back({0.5 * x, 1.0 / ((1.0 - x * x) * slope * slope)});
  }
  return nodes;
}

/// The responses of one layer. With v = u - 1/2, that of a signal with jerk is
///
///     R(q) = exp(i pi (q - z / 4)) I(q)
///     I(q) = integral over 0 <= v <= 1/2 of 2 exp(i pi z v^2) cos(2 pi [q v + w (v^3/6 - v/24)])
///
/// The cosines do not depend on z, so a whole layer is one matrix product.
class JerkResponses {
 public:
  JerkResponses(int max_z_index, int w_index, int threads)
      : w_index_(w_index),
        reach_(2 * Index{template_half_width(max_z_index, w_index)}),
        // No integrand makes more than reach_ turns over the observation, and the rule converges
        // quickly beyond pi / 2 points per turn. The error is then under 1e-9.
        nodes_(gauss_legendre(static_cast<int>(0.85 * static_cast<double>(reach_)) + 8)),
        cosines_(nodes_.size() * (2 * reach_ + 1)) {
    parallel_for(std::ssize(nodes_), threads, [&](Index node) {
      const double v = nodes_[node].v;
      const double jerk_rad = 2.0 * pi * kWStep * w_index * v * (v * v / 6.0 - 1.0 / 24.0);
      for (Index twice_q = -reach_; twice_q <= reach_; ++twice_q) {
        cosines_[index_of(node, twice_q)] =
            std::cos(pi * static_cast<double>(twice_q) * v + jerk_rad);
      }
    });
  }

  /// [2 q + 2 m]: I(q) for |q| <= m, the template's half width.
  std::vector<Complex64> integrals(int z_index) const {
    const Index reach = 2 * Index{template_half_width(z_index, w_index_)};
    std::vector<Complex64> sums(2 * reach + 1);
    for (Index node = 0; node < std::ssize(nodes_); ++node) {
      const auto [v, weight] = nodes_[node];
      const Complex64 chirp = std::polar(2.0 * weight, 2.0 * pi * z_index * v * v);
      const double* cosine = &cosines_[index_of(node, -reach)];
      for (Complex64& sum : sums) {
        sum += chirp * *cosine++;
      }
    }
    return sums;
  }

 private:
  Index index_of(Index node, Index twice_q) const {
    return node * (2 * reach_ + 1) + twice_q + reach_;
  }

  int w_index_;
  Index reach_;  // Twice the widest half width
  std::vector<Node> nodes_;
  std::vector<double> cosines_;  // [node][2 q + reach_]
};

/// Fills both parities of a template. I(q, -z, w) is conj I(q, z, w), and I(q, z, -w) is
/// I(-q, z, w), so the integrals at |z| and |w| give four templates.
void fill_jerk_taps(std::span<const Complex64> integrals, int z_index, int w_index, Complex* taps) {
  constexpr std::array<Complex, 4> kPowersOfI = {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  const int half_width = template_half_width(z_index, w_index);
  for (int parity = 0; parity < 2; ++parity) {
    for (int tap = 0; tap < 2 * half_width; ++tap) {
      const int twice_q = 2 * (half_width - tap) - parity;
      const Complex integral(integrals[2 * half_width + (w_index < 0 ? -twice_q : twice_q)]);
      *taps++ = kPowersOfI[(z_index - twice_q) & 3] * (z_index < 0 ? integral : conj(integral));
    }
  }
}

}  // namespace

TemplateBank::TemplateBank(int max_z_index, int max_w_index, int threads)
    : max_z_index_(max_z_index), max_w_index_(max_w_index) {
  Index total = 0;
  for (int w_index = -max_w_index; w_index <= max_w_index; ++w_index) {
    for (int z_index = -max_z_index; z_index <= max_z_index; ++z_index) {
      starts_.push_back(total);
      total += 4 * Index{template_half_width(z_index, w_index)};
    }
  }
  taps_.resize(total);
  fill_plain_layer(threads);
  for (int w_index = 1; w_index <= max_w_index; ++w_index) {
    fill_jerk_layers(w_index, threads);
  }
}

void TemplateBank::fill_plain_layer(int threads) {
  parallel_for(max_z_index_ + 1, threads, [&](Index item) {
    const auto z_index = static_cast<int>(item);
    const Response response(z_index);
    const int half_width = template_half_width(z_index);
    Complex* rising = &taps_[start_of(z_index, 0)];
    Complex* falling = &taps_[start_of(-z_index, 0)];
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

/// Fills the layers at w_index and at -w_index.
void TemplateBank::fill_jerk_layers(int w_index, int threads) {
  const JerkResponses responses(max_z_index_, w_index, threads);
  parallel_for(max_z_index_ + 1, threads, [&](Index item) {
    const auto z_index = static_cast<int>(item);
    const std::vector<Complex64> integrals = responses.integrals(z_index);
    for (const int own_w : {-w_index, w_index}) {
      for (const int own_z : {-z_index, z_index}) {
        fill_jerk_taps(integrals, own_z, own_w, &taps_[start_of(own_z, own_w)]);
      }
    }
  });
}

}  // namespace stretto
