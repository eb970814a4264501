// A tone in a few channels is 32 times as strong in its subband as in the whole band, so it is
// found well before it can make a candidate.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "backend/transfer_buffer.hpp"
#include "backend/workers.hpp"
#include "base/order_statistics.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/rfi/dispersion_evidence.hpp"
#include "stretto/spectrum/find_interference.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {
namespace {

// Noise exceeds each of these powers about once in ten million bins of the band.
constexpr float kMinBandPower = 16.0F;
constexpr float kMinSubbandPower = 20.0F;
constexpr Index kMaxLines = 20000;
constexpr Index kPieceBins = 256;

void transform_and_whiten(const Resources& resources, HostRows<float> rows) {
  const WhiteningPlan whitening = plan_whitening(rows.columns() / 2);
  const auto worker_bytes = [&](int threads) {
    return rows.columns() * kBytes<float> + whitening.workspace_bytes() +
           resources.backend.footprint<RealFft>({rows.columns()}, threads).least;
  };
  const int workers = fit_series_workers(resources, rows.rows(), worker_bytes);
  if (const Index bytes = worker_bytes(threads_per_worker(resources, workers));
      bytes > resources.memory_bytes) {
    throw_too_large("finding tones", bytes, resources.memory_bytes);
  }
  run_workers(resources, workers, [&](const WorkerContext& context) {
    const DeviceBuffer<float> buffer(context.worker, 1, rows.columns());
    const std::unique_ptr<RealFft> fft = context.worker.make<RealFft>({rows.columns()});
    const std::unique_ptr<Whitener> whitener = context.worker.make<Whitener>(whitening);
    TransferBuffer transfers(resources, context.worker, TransferBuffer::kDefaultBytes / 2);
    for (Index row = context.number; row < rows.rows() && !context.should_stop(); row += workers) {
      const std::span<float> own = rows[row];
      transfers.read(buffer.view().as<std::byte>(), [&](Index first, std::span<std::byte> bytes) {
        std::ranges::copy(std::as_bytes(own).subspan(first, bytes.size()), bytes.begin());
      });
      fft->forward(buffer.view());
      whitener->run(buffer.view().as<Complex>());
      transfers.write(buffer.view(), [&](Index, Index first, std::span<const float> values) {
        std::ranges::copy(values, own.begin() + first);
      });
    }
  });
}

/// What each bin holds, in the band as a whole.
struct BandSpectrum {
  std::vector<float> power;     // Of the sum of the subbands, over its local level.
  std::vector<float> strength;  // The highest of that and the subbands' powers, over its threshold.
  std::vector<float> level;     // [piece]: a drift that all subbands share raises it above 1.
};

BandSpectrum sum_band(HostRows<const Complex> spectra, int threads) {
  const Index bins = spectra.columns();
  BandSpectrum band{std::vector<float>(bins), std::vector<float>(bins),
                    std::vector<float>(ceil_div(bins, kPieceBins))};
  parallel_for(std::ssize(band.level), threads, [&](Index piece) {
    const Range own = intersect({piece * kPieceBins, (piece + 1) * kPieceBins}, {0, bins});
    std::vector<Complex> sums(own.size());
    std::vector<float> powers(own.size());
    float* highest = &band.strength[own.begin];
    for (Index subband = 0; subband < spectra.rows(); ++subband) {
      const Complex* values = spectra.row_data(subband) + own.begin;
      for (Index i = 0; i < own.size(); ++i) {
        sums[i] += values[i];
        highest[i] = std::max(
            highest[i], values[i].real() * values[i].real() + values[i].imag() * values[i].imag());
      }
    }
    std::ranges::transform(sums, powers.begin(), [&](Complex sum) {
      return std::norm(sum) / static_cast<float>(spectra.rows());
    });
    std::ranges::copy(powers, band.power.begin() + own.begin);
    const float level = std::max(1.0F, upper_median(powers) / std::numbers::ln2_v<float>);
    band.level[piece] = level;
    for (Index bin = own.begin; bin < own.end; ++bin) {
      band.power[bin] /= level;
      band.strength[bin] =
          std::max(band.power[bin] / kMinBandPower, band.strength[bin] / kMinSubbandPower);
    }
  });
  return band;
}

/// The bins that are over the threshold and higher than two on each side, strongest first. The
/// lowest bins hold drifts, and not lines.
std::vector<Index> find_lines(const std::vector<float>& strength) {
  constexpr Index kLowestBin = 8;
  std::vector<Index> lines;
  for (Index bin = kLowestBin; bin + 2 < std::ssize(strength); ++bin) {
    if (strength[bin] > 1.0F &&
        std::max_element(&strength[bin - 2], &strength[bin - 2] + 5) == &strength[bin]) {
      lines.push_back(bin);
    }
  }
  std::ranges::stable_sort(lines, std::greater<>(), [&](Index bin) { return strength[bin]; });
  lines.resize(std::min(std::ssize(lines), kMaxLines));
  return lines;
}

DispersionEvidence weigh_line(const SubbandSeries& series, HostRows<const Complex> spectra,
                              Index bin, double bin_hz, double level) {
  SubbandHarmonics signal{static_cast<double>(bin) * bin_hz, 1};
  for (int subband = 0; subband < series.subbands(); ++subband) {
    // The whitener zeroes a subband that is all masked.
    if (const std::complex<double> value = spectra[subband][bin]; value != 0.0) {
      signal.add_subband(series.delay_per_dm_s[subband])[0] = value / std::sqrt(level);
    }
  }
  return weigh_dispersion(signal);
}

/// A slow line says little about its DM, but its harmonics say more. `tones` are bins, ascending.
bool has_harmonics_among(std::span<const Index> tones, Index bin) {
  int found = 0;
  for (const Index k : {2, 3, 4, 5}) {
    const Index tolerance = (k + 1) / 2;
    const auto next = std::ranges::lower_bound(tones, k * bin - tolerance);
    found += next != tones.end() && *next <= k * bin + tolerance ? 1 : 0;
  }
  return found >= 2;
}

Tone measure_tone(const BandSpectrum& band, Index bin, double bin_hz) {
  constexpr float kShareOfPeak = 0.1F;
  constexpr double kSkirtPower = 4.0;
  const float least = std::max(kShareOfPeak * band.strength[bin], 0.5F);
  Range peak{bin, bin + 1};
  while (peak.begin > 1 && band.strength[peak.begin - 1] > least) {
    --peak.begin;
  }
  while (peak.end < std::ssize(band.strength) && band.strength[peak.end] > least) {
    ++peak.end;
  }
  // At d bins from a line of power P, a search of another length sees up to P / (pi d)^2.
  const double power =
      std::accumulate(&band.power[peak.begin], &band.power[peak.begin] + peak.size(), 0.0);
  const double skirt = std::max(1.0, std::sqrt(power / kSkirtPower) / std::numbers::pi);
  const auto width = static_cast<double>(peak.size());
  return {0.5 * static_cast<double>(peak.begin + peak.end - 1) * bin_hz, width * bin_hz,
          (width + 2.0 * skirt) * bin_hz};
}

}  // namespace

std::vector<ZapBand> zap_bands(std::span<const Tone> tones,
                               const std::optional<BarycentricTrack>& track) {
  double drift = 0.0;
  if (track) {
    std::vector<double> rates(track->drift_s.size());
    std::adjacent_difference(track->drift_s.begin(), track->drift_s.end(), rates.begin());
    const auto [lowest, highest] = std::ranges::minmax(std::span(rates).subspan(1));
    drift = (highest - lowest) / track->step_s;
  }
  std::vector<ZapBand> bands;
  for (const Tone& tone : tones) {
    bands.push_back({tone.freq_hz * (1.0 + (track ? track->velocity : 0.0)),
                     tone.skirts_width_hz + drift * tone.freq_hz, track.has_value()});
  }
  return bands;
}

std::vector<Tone> find_tones(const Resources& resources, const SubbandSeries& series) {
  transform_and_whiten(resources, series.rows);
  const HostRows<const Complex> spectra = series.rows.as<Complex>();
  const double bin_hz = 1.0 / (static_cast<double>(series.samples()) * series.sample_time_s);
  const BandSpectrum band = sum_band(spectra, resources.threads);
  std::vector<Index> lines = find_lines(band.strength);
  std::ranges::sort(lines);
  std::vector<DispersionEvidence> evidence(lines.size());
  parallel_for(std::ssize(lines), resources.threads, [&](Index i) {
    evidence[i] = weigh_line(series, spectra, lines[i], bin_hz, band.level[lines[i] / kPieceBins]);
  });
  std::vector<Index> clear;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (evidence[i].is_interference()) {
      clear.push_back(lines[i]);
    }
  }
  std::vector<Tone> tones;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (evidence[i].is_interference() ||
        (evidence[i].fits_dm_zero && evidence[i].log_odds_dm_zero > 0.0 &&
         has_harmonics_among(clear, lines[i]))) {
      tones.push_back(measure_tone(band, lines[i], bin_hz));
    }
  }
  return tones;
}

}  // namespace stretto
