// Tests indices past 2^31 in a few pages of memory, using widely spaced rows and late samples.
#include <algorithm>

#include "conformance/accel/search_example.hpp"
#include "conformance/comparison.hpp"
#include "conformance/dedisp/dedispersion_example.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/dedisp/dedisperser.hpp"
#include "stretto/dedisp/delay_patterns.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"
#include "support/random.hpp"
#include "support/skip.hpp"

namespace stretto::test {
namespace {

constexpr Index kRows = 9;
constexpr Index kColumns = 1200;
constexpr Index kStride = (Index{1} << 28) + 2;  // The last row starts past float 2^31.

using Operation = std::function<void(Worker&, DeviceRows<float>)>;

std::vector<float> apply(const Operation& operation, Worker& worker, DeviceRows<float> rows) {
  Random random(1);
  std::vector<float> values(kRows * kColumns);
  std::ranges::generate(values, [&] { return static_cast<float>(random.normal()); });
  const HostRows<float> host(values.data(), kRows, kColumns);
  upload(worker, host, rows);
  operation(worker, rows);
  download(worker, rows, host);
  return values;
}

void fill_with_sums(Worker& worker, DeviceRows<float> rows) {
  const std::vector<double> sums = worker.sum_rows(rows);
  worker.fill_rows(rows, std::vector<float>(sums.begin(), sums.end()));
}

void transform_and_whiten(Worker& worker, DeviceRows<float> rows) {
  const auto fft = worker.make<RealFft>({kColumns});
  const WhiteningPlan plan = plan_whitening(kColumns / 2);
  fft->forward(rows);
  worker.make<Whitener>(plan)->run(rows.as<Complex>());
  fft->inverse(rows);
}

void correlate(Worker& worker, DeviceRows<float> rows) {
  reference::Spectrum noise = Random(2).noise_spectrum(kColumns);
  const GuardedRows<Complex> spectrum(worker, 1, round_to_single(noise));
  worker.make<Correlator>({*shared_bank(kRows / 2), kColumns})->run(spectrum.view(), 1, rows);
}

void dedisperse_into(Worker& /*worker*/, DeviceRows<float> rows) {
  const DedispersionExample subject({.spectra = 1100, .trials = kRows, .output_samples = kColumns});
  Monitor monitor;
  dedisperse({backend(), monitor, 1, kAmpleBytes}, subject.plan(), subject.all_trials(),
             subject.source(), rows);
}

TEST_CASE("large indices: rows past element 2^31 of a block") {
  if (!backend_or_skip()) {
    return;
  }
  const auto worker = backend().make_worker(2);
  DeviceBuffer<float> wide;
  try {
    wide = DeviceBuffer<float>(*worker, 1, (kRows - 1) * kStride + kColumns);
  } catch (const std::exception& error) {
    report_skipped(fmt::format("it needs 8 GiB of addresses: {}", error.what()));
    return;
  }
  const DeviceBuffer<float> compact(*worker, kRows, kColumns);
  const std::vector<std::pair<std::string, Operation>> operations = {
      {"sum_rows and fill_rows", fill_with_sums},
      {"transforms and whitening", transform_and_whiten},
      {"correlation", correlate},
      {"dedispersion", dedisperse_into}};
  for (const auto& operation : operations) {
    example(operation.first, [&] {
      check_identical("rows far apart and adjacent",
                      apply(operation.second, *worker, {wide.data(), kRows, kColumns, kStride}),
                      apply(operation.second, *worker, compact.view()), kColumns);
    });
  }
}

TEST_CASE("large indices: dedispersion across samples 2^31 and 2^32") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr Index kChunk = 512;
  const DedispersionExample subject({.spectra = 1500});
  const DedispersionPlan& plan = subject.plan();
  const DelayPatterns patterns =
      find_delay_patterns(plan, subject.all_trials(), plan.group_channels(), 1);
  const auto worker = backend().make_worker(1);
  const auto bytes = subject.source().bytes();
  const GuardedRows<std::byte> raw(*worker, 1500, std::vector(bytes.begin(), bytes.end()));
  const auto dedisperser = worker->make<Dedisperser>({plan, patterns, kChunk});
  for (const Index first : {(Index{1} << 31) - 301, (Index{1} << 32) - 301, Index{1} << 40}) {
    example(fmt::format("from sample {}", first), [&] {
      const GuardedRows<float> series(*worker, plan.trials(), kChunk);
      dedisperser->load(first, raw.view().take_rows({0, kChunk}));
      dedisperser->load(first + kChunk, raw.view().take_rows({kChunk, kChunk + patterns.sweep}));
      dedisperser->run(first, series.view());
      subject.check("series", series.get(), subject.all_trials(), {0, kChunk});
    });
  }
}

}  // namespace
}  // namespace stretto::test
