#include "reference/accel/response.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace reference {
namespace {

struct Node {
  double x;
  double weight;
};

/// The Gauss-Legendre rule of 32 points on [0, 1], by Newton's method on the polynomial.
std::vector<Node> gauss_legendre() {
  constexpr int kPoints = 32;
  std::vector<Node> nodes;
  for (int i = 0; i < kPoints; ++i) {
    double x = std::cos(std::numbers::pi * (i + 0.75) / (kPoints + 0.5));
    double slope = 0.0;
    for (int iteration = 0; iteration < 8; ++iteration) {
      double lower = 1.0;
      double value = x;
      for (int n = 2; n <= kPoints; ++n) {
        const double next = ((2 * n - 1) * x * value - (n - 1) * lower) / n;
        lower = value;
        value = next;
      }
      slope = kPoints * (x * value - lower) / (x * x - 1.0);
      x -= value / slope;
    }
    nodes.push_back({(x + 1.0) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope)});
  }
  return nodes;
}

/// Quadrature nodes on [0, length], for integrands of up to `frequency` turns per unit. Each panel
/// spans at most 8 turns, which 32 points integrate to rounding error.
std::vector<Node> quadrature(double length, double frequency) {
  static const std::vector<Node> panel = gauss_legendre();
  const int panels = 1 + static_cast<int>(length * frequency / 8.0);
  std::vector<Node> nodes;
  for (int i = 0; i < panels; ++i) {
    for (const Node& node : panel) {
      nodes.push_back({(i + node.x) * length / panels, node.weight * length / panels});
    }
  }
  return nodes;
}

double turns_at(double u, double z, double w) {
  return z * (u * u - u) / 2.0 + w * (u * u * u / 6.0 - u * u / 4.0 + u / 12.0);
}

/// The largest offset of the frequency from its mean, in bins. It occurs at an end of the
/// observation or where the drift changes sign.
double furthest_bins(double z, double w) {
  double furthest = 0.0;
  for (const double u : {0.0, 1.0, w == 0.0 ? 0.0 : std::clamp(0.5 - z / w, 0.0, 1.0)}) {
    furthest = std::max(furthest, std::abs(z * (u - 0.5) + w * (u * u / 2 - u / 2 + 1.0 / 12)));
  }
  return furthest;
}

/// For j = 0 ... 2 half_width(z), the integral of 2 cos(pi j v) exp(i pi z v^2) over 0 <= v <= 1/2.
/// Putting u = 1/2 + v shows that response(q, z) is that at j = 2 |q|, times exp(i pi (q - z / 4)).
Spectrum folded_integrals(int z) {
  Series real;
  Series imag;
  Series step;
  Series cosine;
  Series previous;
  for (const Node& node : quadrature(0.5, half_width(z) + z / 2.0)) {
    const Complex chirp = 2.0 * node.weight * phasor(z * node.x * node.x / 2.0);
    real.push_back(chirp.real());
    imag.push_back(chirp.imag());
    step.push_back(2.0 * std::cos(std::numbers::pi * node.x));
    cosine.push_back(1.0);
    previous.push_back(step.back() / 2.0);
  }
  Spectrum integrals;
  for (int j = 0; j <= 2 * half_width(z); ++j) {
    double real_sum = 0.0;
    double imag_sum = 0.0;
#pragma omp simd reduction(+ : real_sum, imag_sum)
    for (std::size_t i = 0; i < step.size(); ++i) {
      real_sum += real[i] * cosine[i];
      imag_sum += imag[i] * cosine[i];
      previous[i] = step[i] * cosine[i] - previous[i];
    }
    cosine.swap(previous);
    integrals.emplace_back(real_sum, imag_sum);
  }
  return integrals;
}

/// [j + 2 half_width(z)] = response(j / 2, z), for |j| <= 2 half_width(z).
const Spectrum& half_bin_responses(int z) {
  static std::map<int, Spectrum> tables;
  if (!tables.contains(z)) {
    const Spectrum integrals = folded_integrals(std::abs(z));
    Spectrum rising;
    Spectrum falling;
    for (int j = -2 * half_width(z); j <= 2 * half_width(z); ++j) {
      const Complex integral = integrals[std::abs(j)];
      rising.push_back(integral * phasor(j / 4.0 - std::abs(z) / 8.0));
      falling.push_back(std::conj(integral) * phasor(j / 4.0 + std::abs(z) / 8.0));
    }
    tables[std::abs(z)] = rising;
    tables[-std::abs(z)] = falling;
  }
  return tables[z];
}

/// The responses with jerk. They integrate as response() does, but update each node's phasor from
/// one j to the next.
const Spectrum& half_bin_responses(int z, int w) {
  static std::map<std::pair<int, int>, Spectrum> tables;
  Spectrum& table = tables[{z, w}];
  if (table.empty()) {
    const int m = half_width(z, w);
    Spectrum terms;
    Spectrum steps;
    for (const auto& [u, weight] : quadrature(1.0, m + furthest_bins(z, w))) {
      terms.push_back(weight * phasor(turns_at(u, z, w) - m * u));
      steps.push_back(phasor(u / 2.0));
    }
    for (int j = -2 * m; j <= 2 * m; ++j) {
      table.push_back(std::reduce(terms.begin(), terms.end()));
      std::ranges::transform(terms, steps, terms.begin(), std::multiplies{});
    }
  }
  return table;
}

}  // namespace

Complex response(double q, double z, double w) {
  Complex sum = 0.0;
  for (const auto& [u, weight] : quadrature(1.0, std::abs(q) + furthest_bins(z, w))) {
    sum += weight * phasor(q * u + turns_at(u, z, w));
  }
  return sum;
}

int half_width(int z, int w) {
  return 16 + static_cast<int>(std::floor(1.1 * furthest_bins(z, w) + 1e-9));
}

Complex amplitude(const Spectrum& spectrum, Index half_bin, int z, int w) {
  const Spectrum& responses = w == 0 ? half_bin_responses(z) : half_bin_responses(z, w);
  const Index m = half_width(z, w);
  const auto ceil_r = static_cast<Index>(std::ceil(static_cast<double>(half_bin) / 2.0));
  const Index end = std::min(ceil_r + m, std::ssize(spectrum));
  double real = 0.0;
  double imag = 0.0;
  for (Index k = std::max<Index>(ceil_r - m, 0); k < end; ++k) {
    const Complex& x = spectrum[k];
    const Complex& filter = responses[half_bin - 2 * k + 2 * m];
    real += x.real() * filter.real() + x.imag() * filter.imag();
    imag += x.imag() * filter.real() - x.real() * filter.imag();
  }
  return {real, imag};
}

void add_signal(Spectrum& spectrum, double r, double z, Complex amplitude, double w) {
  const double reach = 200.0 + furthest_bins(z, w);
  const Index first = std::max<Index>(1, static_cast<Index>(r - reach));
  const Index end = std::min(std::ssize(spectrum), static_cast<Index>(r + reach));
  // This integrates as response() does, but updates the phasor from one bin to the next.
  for (const auto& [u, weight] : quadrature(1.0, reach + furthest_bins(z, w) + 1.0)) {
    const Complex step = phasor(-u);
    Complex term =
        amplitude * weight * phasor((r - static_cast<double>(first)) * u + turns_at(u, z, w));
    for (Index k = first; k < end; ++k) {
      spectrum[k] += term;
      term *= step;
    }
  }
}

Probe probe(const Spectrum& spectrum, double r, double z, double w) {
  int length = 128;
  while (length < 2048 && length < 128 + 2.2 * furthest_bins(z, w)) {
    length *= 2;
  }
  const Index first = static_cast<Index>(std::floor(r + 0.5)) - length / 2;
  const Interval bins = {std::max<Index>(first, 1), std::min(first + length, std::ssize(spectrum))};

  Probe result;
  Spectrum series(length);
  for (int n = 0; n < length; ++n) {
    const double u = (n + 0.5) / length;
    const Complex step = phasor(u);
    Complex turn = phasor((static_cast<double>(bins.begin) - r) * u - turns_at(u, z, w));
    for (Index k = bins.begin; k < bins.end; ++k) {
      series[n] += spectrum[k] * turn;
      turn *= step;
    }
    series[n] /= length;
    result.parts.at(n * 32 / length) += series[n];
    result.rms_amplitude += std::norm(series[n]);  // Parseval
  }
  result.rms_amplitude = std::sqrt(result.rms_amplitude);

  for (int d = -15; d <= 14; ++d) {
    if (d <= -6 || d >= 5) {
      Complex sum = 0.0;
      for (int n = 0; n < length; ++n) {
        sum += series[n] * phasor(-d * (n + 0.5) / length);
      }
      result.local_power += std::norm(sum) / 20.0;
    }
  }
  return result;
}

}  // namespace reference
