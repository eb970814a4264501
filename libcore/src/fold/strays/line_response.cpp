// Within a subint, the line's phase is taken to be linear in the fold's. A bin's sum is then the
// difference of the line's integral between its edges, and each turn adds the same profile as the
// first, times a phase factor. So the cost does not grow with the number of turns.
#include "fold/strays/line_response.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "base/rotation_kernels.hpp"
#include "stretto/base/phasor.hpp"

namespace stretto {
namespace {

using std::numbers::pi;

/// The sum of phasor(n * step) for n = 0 ... count - 1.
std::complex<double> sum_of_phasors(double step, double count) {
  const double rest = step - std::round(step);
  const double size = rest == 0.0 ? count : std::sin(pi * rest * count) / std::sin(pi * rest);
  return size * phasor(0.5 * rest * (count - 1.0));
}

/// The phases, in turns, at the start or the end of a subint.
struct Phases {
  double fold;
  double line;
};

/// [bin]: the integral over the fold's phase of the line's phasor, less its mean in the subint.
std::vector<std::complex<double>> fold_subint(const Phases& start, const Phases& end, int bins) {
  const double turns = end.fold - start.fold;
  const double ratio = (end.line - start.line) / turns;
  // The subint is some whole turns, plus `tail` of the next, less `head` of the first.
  const double head = start.fold - std::floor(start.fold);
  const double whole = std::floor(head + turns);
  const double tail = head + turns - whole;
  const std::complex<double> of_whole = sum_of_phasors(ratio, whole);
  const std::complex<double> of_tail = phasor(ratio * whole);
  const auto integral = [&](double phase) {
    return phasor(start.line + ratio * (phase - head) - 0.25) / (2.0 * pi * ratio);
  };
  const std::complex<double> at_head = integral(head);
  const std::complex<double> at_tail = integral(tail);
  const std::complex<double> mean = (of_tail * at_tail - at_head) / turns;
  const std::complex<double> step = phasor(ratio / bins);

  std::vector<std::complex<double>> profile(bins);
  std::complex<double> at_edge = integral(0.0);
  std::complex<double> before;
  for (int edge = 0; edge <= bins; ++edge, at_edge = times(at_edge, step)) {
    const double phase = static_cast<double>(edge) / bins;
    const double exposure = whole * phase + std::min(phase, tail) - std::min(phase, head);
    const std::complex<double> so_far = times(of_whole, at_edge) +
                                        times(of_tail, phase < tail ? at_edge : at_tail) -
                                        (phase < head ? at_edge : at_head) - exposure * mean;
    if (edge > 0) {
      profile[edge - 1] = so_far - before;
    }
    before = so_far;
  }
  return profile;
}

}  // namespace

std::array<SubbandProfiles, 2> fold_line(const FoldGeometry& geometry, const FoldSpec& spec,
                                         const Spin& line) {
  const auto phases_at = [&](int subint) {
    const Index samples = geometry.spectra_of(subint * spec.merged_subints).begin;
    const double time_s =
        static_cast<double>(samples - geometry.spectra.begin) * geometry.sample_time_s;
    return Phases{spec.phase_turns + spec.turns(time_s), line.turns(time_s)};
  };
  const int subints = geometry.subints / spec.merged_subints;
  const double scale = std::sqrt(2.0 * spec.bins / subints);
  std::array<SubbandProfiles, 2> parts;
  for (int subint = 0; subint < subints; ++subint) {
    const Phases start = phases_at(subint);
    const Phases end = phases_at(subint + 1);
    const double per_turn = scale / (end.fold - start.fold);
    for (const std::complex<double> sum : fold_subint(start, end, spec.bins)) {
      parts[0].push_back(per_turn * sum.real());
      parts[1].push_back(per_turn * sum.imag());
    }
  }
  return parts;
}

}  // namespace stretto
