#include "reference/spectrum/fourier.hpp"

#include <algorithm>

namespace reference {
namespace {

/// Transforms `count` values that lie `step` apart, splitting recursively by the smallest prime
/// factor of `count`. `roots` holds exp(-2 pi i j / (count * step)).
void transform(const Complex* values, Index count, Index step, const Spectrum& roots,
               Complex* result) {
  if (count == 1) {
    result[0] = values[0];
    return;
  }
  Index radix = 2;
  while (count % radix != 0) {
    ++radix;
  }
  const Index length = count / radix;
  Spectrum parts(count);
  for (Index part = 0; part < radix; ++part) {
    transform(values + part * step, length, step * radix, roots, &parts[part * length]);
  }
  for (Index k = 0; k < count; ++k) {
    const Complex* column = &parts[k % length];
    Complex sum = 0.0;
    for (Index part = 0, turn = 0; part < radix; ++part) {
      sum += column[part * length] * roots[turn * step];
      turn += turn + k < count ? k : k - count;
    }
    result[k] = sum;
  }
}

/// Interpolates the noise levels of the windows linearly to every bin.
Series whitening_levels(const Spectrum& spectrum, const std::vector<Interval>& windows) {
  struct Point {
    Index bin;
    Index length;
    double level;
  };
  std::vector<Point> points;
  for (const Interval& window : windows) {
    const Index length = window.end - window.begin;
    points.push_back({window.begin + length / 2, length, median_level(spectrum, window)});
  }
  Series levels(spectrum.size(), points[0].level);
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Point& low = points[i - 1];
    const Point& high = points[i];
    const double slope =
        (high.level - low.level) / (static_cast<double>(low.length + high.length) / 2.0);
    for (Index bin = low.bin; bin < high.bin; ++bin) {
      levels[bin] = std::max(low.level + slope * static_cast<double>(bin - low.bin),
                             std::min(low.level, high.level) / 2.0);
    }
  }
  std::fill(levels.begin() + points.back().bin, levels.end(), points.back().level);
  return levels;
}

}  // namespace

Spectrum dft(const Spectrum& values) {
  const Index count = std::ssize(values);
  Spectrum roots(count);
  for (Index j = 0; j < count; ++j) {
    roots[j] = phasor(-static_cast<double>(j) / static_cast<double>(count));
  }
  Spectrum result(count);
  transform(values.data(), count, 1, roots, result.data());
  return result;
}

Spectrum packed_spectrum(const Series& samples) {
  Spectrum spectrum = dft(Spectrum(samples.begin(), samples.end()));
  spectrum[0].imag(spectrum[samples.size() / 2].real());
  spectrum.resize(samples.size() / 2);
  return spectrum;
}

double median_level(const Spectrum& spectrum, Interval bins) {
  Series powers;
  for (Index bin = bins.begin; bin < bins.end; ++bin) {
    powers.push_back(std::norm(spectrum.at(bin)));
  }
  std::sort(powers.begin(), powers.end());
  const double median = (powers[(powers.size() - 1) / 2] + powers[powers.size() / 2]) / 2.0;
  return median / std::numbers::ln2;
}

std::vector<Interval> whitening_windows(Index bins) {
  std::vector<Interval> windows = {{1, std::min<Index>(7, bins)}};
  while (true) {
    const Index begin = windows.back().end;
    const auto length = std::min<Index>(200, static_cast<Index>(6.0 * std::log(begin)));
    if (begin + length > bins) {
      return windows;
    }
    windows.push_back({begin, begin + length});
  }
}

Spectrum whiten(const Spectrum& spectrum) {
  return whiten(spectrum, whitening_windows(std::ssize(spectrum)));
}

Spectrum whiten(const Spectrum& spectrum, const std::vector<Interval>& windows) {
  const Series levels = whitening_levels(spectrum, windows);
  Spectrum result(spectrum.size());
  result[0] = 1.0;
  for (std::size_t bin = 1; bin < spectrum.size(); ++bin) {
    result[bin] = levels[bin] > 0.0 ? spectrum[bin] / std::sqrt(levels[bin]) : 0.0;
  }
  return result;
}

}  // namespace reference
