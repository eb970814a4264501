#include "unit/mock_backend.hpp"

#include "common/backends.hpp"
#include "stretto/cell_meter.hpp"
#include "stretto/cleaner.hpp"
#include "stretto/folder.hpp"
#include "stretto/pulse_finder.hpp"
#include "stretto/resample_finder.hpp"

namespace stretto::test {
namespace {

/// Owns a part of the CPU backend, and counts each use of it as a call.
template <class Part>
class Counted {
 public:
  Counted(MockBackend& backend, std::unique_ptr<Part> part)
      : backend_(backend), part_(std::move(part)) {}

  MockBackend& backend() const { return backend_; }
  Part* operator->() const {
    backend_.count_call();
    return part_.get();
  }

 private:
  MockBackend& backend_;
  std::unique_ptr<Part> part_;
};

class MockDedisperser : public Dedisperser {
 public:
  explicit MockDedisperser(Counted<Dedisperser> cpu) : cpu_(std::move(cpu)) {}

  void load(Index first_sample, DeviceRows<const std::byte> spectra) override {
    if (cpu_.backend().behaviour().dedisperses) {
      cpu_->load(first_sample, spectra);
    }
  }
  void run(Index first_sample, DeviceRows<float> series) override {
    if (cpu_.backend().behaviour().dedisperses) {
      cpu_->run(first_sample, series);
    }
  }

 private:
  Counted<Dedisperser> cpu_;
};

class MockFft : public RealFft {
 public:
  explicit MockFft(Counted<RealFft> cpu) : cpu_(std::move(cpu)) {}

  void forward(DeviceRows<float> rows) override { cpu_->forward(rows); }
  void inverse(DeviceRows<float> rows) override { cpu_->inverse(rows); }

 private:
  Counted<RealFft> cpu_;
};

class MockPeakFinder : public PeakFinder {
 public:
  explicit MockPeakFinder(Counted<PeakFinder> cpu) : cpu_(std::move(cpu)) {}

  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override { return cpu_->run(spectrum); }

 private:
  Counted<PeakFinder> cpu_;
};

class MockLane : public Lane {
 public:
  explicit MockLane(Counted<Lane> cpu) : cpu_(std::move(cpu)) {}

  Allocation allocate(Index bytes) override { return cpu_->allocate(bytes); }
  Allocation allocate_staging(Index bytes) override { return cpu_->allocate_staging(bytes); }
  void upload(HostRows<const std::byte> from, DeviceRows<std::byte> to) override {
    cpu_->upload(from, to);
  }
  void download(DeviceRows<const std::byte> from, HostRows<std::byte> to) override {
    cpu_->download(from, to);
  }
  void copy(DeviceRows<const std::byte> from, DeviceRows<std::byte> to) override {
    cpu_->copy(from, to);
  }
  void fill_rows(DeviceRows<float> rows, std::span<const float> values) override {
    cpu_->fill_rows(rows, values);
  }
  std::vector<double> sum_rows(DeviceRows<const float> rows) override {
    return cpu_->sum_rows(rows);
  }

  std::unique_ptr<Cleaner> make_cleaner(const RawLayout& layout, Index most_spectra) override {
    return cpu_->make_cleaner(layout, most_spectra);
  }
  std::unique_ptr<Dedisperser> make_dedisperser(const DedispersionPlan& plan,
                                                const DelayPatterns& patterns,
                                                Index chunk_samples) override {
    return std::make_unique<MockDedisperser>(
        Counted(cpu_.backend(), cpu_->make_dedisperser(plan, patterns, chunk_samples)));
  }
  std::unique_ptr<CellMeter> make_cell_meter(const RawLayout& layout, Index spectra) override {
    return cpu_->make_cell_meter(layout, spectra);
  }
  std::unique_ptr<RealFft> make_real_fft(Index samples) override {
    return std::make_unique<MockFft>(Counted(cpu_.backend(), cpu_->make_real_fft(samples)));
  }
  std::unique_ptr<Whitener> make_whitener(const WhiteningPlan& plan) override {
    return cpu_->make_whitener(plan);
  }
  std::unique_ptr<PeakFinder> make_peak_finder(const AccelPlan& plan,
                                               Index workspace_bytes) override {
    return std::make_unique<MockPeakFinder>(
        Counted(cpu_.backend(), cpu_->make_peak_finder(plan, workspace_bytes)));
  }
  std::unique_ptr<Correlator> make_correlator(const TemplateBank& bank, Index bins) override {
    return cpu_->make_correlator(bank, bins);
  }
  std::unique_ptr<BatchFft> make_batch_fft(int length, Index rows) override {
    return cpu_->make_batch_fft(length, rows);
  }
  std::unique_ptr<Prober> make_prober() override { return cpu_->make_prober(); }
  std::unique_ptr<ResampleFinder> make_resample_finder(const ResamplePlan& plan) override {
    return cpu_->make_resample_finder(plan);
  }
  std::unique_ptr<PulseFinder> make_pulse_finder(const PulsePlan& plan) override {
    return cpu_->make_pulse_finder(plan);
  }
  std::unique_ptr<Folder> make_folder(const FoldBatch& batch) override {
    return cpu_->make_folder(batch);
  }
  std::unique_ptr<FoldScanner> make_fold_scanner() override { return cpu_->make_fold_scanner(); }

 private:
  Counted<Lane> cpu_;
};

}  // namespace

MockBackend::MockBackend(Behaviour behaviour)
    : behaviour_(behaviour),
      cpu_(open_cpu_backend()),
      info_{"mock", "mock", behaviour.is_host, behaviour.is_host ? 0 : kGibibyte} {}

Index MockBackend::held_bytes() {
  cpu_->take_peak_bytes();
  return cpu_->take_peak_bytes();
}

std::unique_ptr<Lane> MockBackend::make_lane(int threads) {
  count_call();
  return std::make_unique<MockLane>(Counted(*this, cpu_->make_lane(threads)));
}

void MockBackend::count_call() {
  if (calls_++ == behaviour_.failing_call) {
    throw DeviceError(kFailure);
  }
}

}  // namespace stretto::test
