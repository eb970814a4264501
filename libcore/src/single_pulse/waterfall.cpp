#include "stretto/single_pulse/waterfall.hpp"

#include <algorithm>
#include <cmath>

#include "single_pulse/dynamic_spectrum.hpp"

namespace stretto {
namespace {

constexpr Index kColumns = WindowGrid::kColumns;
constexpr int kMinRows = 16;
constexpr int kMaxRows = 256;
constexpr double kPixelSnr = 2.5;  // The S/N per pixel at which a pulse is visible.
constexpr int kDms = 65;
/// The outermost DMs smear the pulse over this many of its widths.
constexpr double kMostSmearing = 12.0;

float value_of(const NoisySum& sum) {
  return sum.count > 0.0 ? static_cast<float>(sum.snr()) : NAN;
}

int count_rows(double snr, Index pulse_columns, int channels) {
  const double pixels = std::pow(snr / kPixelSnr, 2);
  int rows = kMinRows;
  while (rows < kMaxRows && static_cast<double>(rows * pulse_columns) < pixels) {
    rows *= 2;
  }
  return std::min(rows, channels);
}

/// `pixels` [column] are the columns of the window that each pixel has.
void add_dm_time(const DynamicSpectrum& spectrum, std::span<const Range> pixels,
                 Waterfall& waterfall) {
  const WindowGrid& grid = spectrum.grid();
  const Index width = grid.on_pulse().size();
  const double sweep_s_per_dm = grid.delays_per_dm_s().front();
  const double reach = sweep_s_per_dm > 0.0 ? kMostSmearing * static_cast<double>(width) *
                                                  grid.column_s() / sweep_s_per_dm
                                            : 1.0;
  waterfall.low_dm = waterfall.event.dm - reach;
  waterfall.high_dm = waterfall.event.dm + reach;
  for (int i = 0; i < kDms; ++i) {
    const Profile profile = spectrum.profile({0, spectrum.rows()}, {-width, kColumns + width},
                                             reach * ((2.0 * i + 1.0) / kDms - 1.0));
    for (const Range& pixel : pixels) {
      const Index first = (pixel.begin + pixel.end - width) / 2;
      waterfall.dm_time.push_back(value_of(profile.over({first, first + width})));
    }
  }
}

Waterfall make_waterfall(const RawShape& raw, const RawPulse& pulse, const PulseWindow& window) {
  const Range on = window.grid.on_pulse();
  const Index wanted_columns = pulse.event.snr < 12.0F ? 1 : pulse.event.snr < 40.0F ? 2 : 4;
  const Index joined = ceil_div(on.size(), wanted_columns);
  // A narrow pulse has few columns, and then the picture leaves out the window's ends.
  const Index reach = std::min<Index>(on.begin / joined - 1, 64) * joined;
  std::vector<Range> pixels;
  for (Index first = on.begin - reach; first < on.end + reach; first += joined) {
    pixels.push_back({first, first + joined});
  }
  const DynamicSpectrum spectrum(window,
                                 count_rows(pulse.event.snr, wanted_columns, raw.layout.channels));
  Waterfall waterfall{pulse.event, spectrum.rows(), static_cast<int>(pixels.size())};
  for (int row = 0; row < spectrum.rows(); ++row) {
    for (const Range& pixel : pixels) {
      waterfall.pixels.push_back(value_of(spectrum.over(row, pixel)));
    }
    waterfall.spectrum.push_back(value_of(spectrum.over(row, on)));
  }
  const Profile profile = spectrum.profile({0, spectrum.rows()}, {0, kColumns}, 0.0);
  for (const Range& pixel : pixels) {
    waterfall.profile.push_back(value_of(profile.over(pixel)));
  }
  add_dm_time(spectrum, pixels, waterfall);
  waterfall.column_s = static_cast<double>(joined) * window.grid.column_s();
  waterfall.start_s =
      -(static_cast<double>(reach) + 0.5 * static_cast<double>(on.size())) * window.grid.column_s();
  waterfall.freq_mhz = raw.freq_mhz;
  waterfall.channel_width_mhz = raw.channel_width_mhz;
  return waterfall;
}

}  // namespace

std::vector<Waterfall> make_waterfalls(const RawSource& source, const CleaningPlan* cleaning,
                                       std::span<const RawPulse> pulses, int threads,
                                       GranuleSums* granules) {
  std::vector<Waterfall> waterfalls(pulses.size());
  WindowReader(source, cleaning, threads, granules)
      .read(pulses, [&](Index i, const PulseWindow& window) {
        waterfalls[i] = make_waterfall(source.shape(), pulses[i], window);
      });
  return waterfalls;
}

}  // namespace stretto
