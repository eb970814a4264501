// The pipelines that whiten and zap spectra, against the reference.
#include "reference/spectrum/whiten_zap.hpp"

#include "conformance/harness.hpp"
#include "reference/spectrum/fourier.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/spectrum/spectrum_filters.hpp"
#include "support/memory_series.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kDuration_s = 37.3;

/// A spectrum whose power falls steeply from bin 0. Its values are rounded to single precision.
reference::Spectrum red_spectrum(Random& random, Index bins) {
  reference::Spectrum spectrum = random.noise_spectrum(bins);
  for (Index bin = 0; bin < bins; ++bin) {
    spectrum[bin] = Complex(spectrum[bin] * (3.0 + 500.0 / static_cast<double>(bin + 1)));
  }
  return spectrum;
}

MemorySeries source_of(const std::vector<reference::Spectrum>& spectra) {
  MemorySeries source;
  for (const reference::Spectrum& spectrum : spectra) {
    std::vector<float> values;
    for (const reference::Complex value : spectrum) {
      values.push_back(static_cast<float>(value.real()));
      values.push_back(static_cast<float>(value.imag()));
    }
    source.add({Domain::frequency, 0, kDuration_s}, values);
  }
  return source;
}

/// Counts the bins that differ from `expected` by more than rounding error.
Index count_wrong(std::span<const float> got, const reference::Spectrum& expected) {
  REQUIRE(got.size() == 2 * expected.size());
  Index wrong = 0;
  for (std::size_t bin = 0; bin < expected.size(); ++bin) {
    const reference::Complex value(got[2 * bin], got[2 * bin + 1]);
    wrong += std::abs(value - expected[bin]) <= 1e-5 * std::abs(expected[bin]) ? 0 : 1;
  }
  return wrong;
}

/// The birdies overlap and run off both ends. Their widths range from a small fraction of a bin to
/// a tenth of the spectrum.
ZapSettings random_birdies(Random& random, Index bins) {
  const double top_hz = static_cast<double>(bins) / kDuration_s;
  ZapSettings settings{{{0.0, 3.0 / kDuration_s}, {top_hz, 0.0, true}},
                       random.uniform(-0.01, 0.01)};
  for (Index count = random.integer(0, 12); count > 0; --count) {
    settings.birdies.push_back({random.uniform(0.0, 1.1 * top_hz),
                                top_hz * std::pow(10.0, random.uniform(-6.0, -1.0)),
                                random.coin()});
  }
  return settings;
}

std::vector<reference::Band> bands_of(const ZapSettings& settings) {
  std::vector<reference::Band> bands;
  for (const ZapBand& birdie : settings.birdies) {
    const double scale = kDuration_s * (birdie.barycentric ? 1.0 : 1.0 + settings.velocity);
    bands.push_back({birdie.freq_hz * scale, birdie.width_hz * scale});
  }
  return bands;
}

TEST_CASE("cleaning: whitening with rednoise's windows matches the reference") {
  if (!backend_or_skip()) {
    return;
  }
  Random random(1);
  const std::vector spectra = {red_spectrum(random, 9000), red_spectrum(random, 777),
                               red_spectrum(random, 9000)};
  for (const WhiteningSettings settings :
       {WhiteningSettings{}, {2, 2, 0.0}, {3, 500, 0.0}, {50, 60, 10.0}, {6, 3000, 1.0}}) {
    INFO(settings.start_width, " to ", settings.end_width);
    Monitor monitor;
    Collector sink;
    whiten({backend(), monitor, 2, 64 * kMebibyte}, settings, source_of(spectra), sink);
    for (Index item = 0; item < std::ssize(spectra); ++item) {
      const auto windows =
          reference::red_noise_windows(std::ssize(spectra[item]), settings.start_width,
                                       settings.end_width, settings.end_hz * kDuration_s);
      CHECK(count_wrong(sink.values().at(item), reference::whiten(spectra[item], windows)) == 0);
    }
  }
}

TEST_CASE("cleaning: zapping matches the reference, and a second time changes nothing") {
  if (!backend_or_skip()) {
    return;
  }
  Random random(2);
  for (const Index bins : {20, 299, 450, 620, 700, 1500, 5000, 5001, 30000}) {
    INFO(bins, " bins");
    const ZapSettings settings = random_birdies(random, bins);
    const std::vector spectra = {red_spectrum(random, bins), red_spectrum(random, bins)};
    Monitor monitor;
    const Resources resources{backend(), monitor, 1, 64 * kMebibyte};
    Collector once;
    zap(resources, settings, source_of(spectra), once);
    MemorySeries zapped;
    for (const Index item : {0, 1}) {
      CHECK(count_wrong(once.values().at(item),
                        reference::zap(spectra[item], bands_of(settings))) == 0);
      zapped.add({Domain::frequency, 0, kDuration_s}, once.values().at(item));
    }
    Collector twice;
    zap(resources, settings, zapped, twice);
    CHECK((twice.values() == once.values()));
  }
}

TEST_CASE("cleaning: zapping a cut spectrum looks at no bin before its first") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr Range kBins{1000, 3000};
  Random random(3);
  const reference::Spectrum spectrum = red_spectrum(random, kBins.end);
  const ZapSettings settings{{{10.0, 1.0}, {26.8, 0.5}, {30.0, 0.1}, {60.0, 0.1}}};
  std::vector<Complex> values(spectrum.begin(), spectrum.end());
  const std::unique_ptr<Worker> worker = backend().make_worker(1);
  const DeviceBuffer<Complex> row(*worker, 1, kBins.end);
  upload(*worker, one_row(std::span(values)), row.view());
  const ZapPlan plan = plan_zapping(settings, kBins, kDuration_s);
  Zapper(*worker, plan).run(row.view());
  download(*worker, row.view(), one_row(std::span(values)));
  CHECK(count_wrong(one_row(std::span(values)).as<float>()[0],
                    reference::zap(spectrum, bands_of(settings), kBins.begin)) == 0);
}

}  // namespace
}  // namespace stretto::test
