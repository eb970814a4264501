#include "stretto/search/scintles.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

#include "stretto/base/phasor.hpp"

namespace stretto {

double Scintles::response(double freq_hz, const Offset& offset) const {
  std::vector<std::complex<double>> across_band(delay_per_dm_s.size());
  std::ranges::transform(delay_per_dm_s, across_band.begin(),
                         [&](double delay_s) { return phasor(freq_hz * offset.dm * delay_s); });
  std::complex<double> amplitude;
  double total = 0.0;
  for (std::size_t i = 0; i < strengths.size(); ++i) {
    const std::vector<double>& own = strengths[i];
    const double time =
        (static_cast<double>(i) + 0.5) / static_cast<double>(strengths.size()) - 0.5;
    amplitude +=
        phasor(-time * (offset.bins + 0.5 * offset.drift_bins * time)) *
        std::inner_product(own.begin(), own.end(), across_band.begin(), std::complex<double>());
    total += std::reduce(own.begin(), own.end());
  }
  return total > 0.0 ? std::norm(amplitude / total) : 0.0;
}

}  // namespace stretto
