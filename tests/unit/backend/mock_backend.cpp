#include "unit/backend/mock_backend.hpp"

#include "library/host/backends.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/dedisp/dedisperser.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto::test {
namespace {

/// Wraps an object of the CPU backend, and counts each call to it.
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

class MockWorker : public Worker {
 public:
  explicit MockWorker(Counted<Worker> cpu) : cpu_(std::move(cpu)) {}

  Allocation allocate(Index bytes) override { return cpu_->allocate(bytes); }
  Allocation allocate_pinned(Index bytes) override { return cpu_->allocate_pinned(bytes); }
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

  std::unique_ptr<Stage> make_stage(std::type_index stage, const void* spec) override {
    if (stage == typeid(Dedisperser)) {
      return wrap<MockDedisperser, Dedisperser>(spec);
    }
    if (stage == typeid(RealFft)) {
      return wrap<MockFft, RealFft>(spec);
    }
    if (stage == typeid(PeakFinder)) {
      return wrap<MockPeakFinder, PeakFinder>(spec);
    }
    return cpu_->make_stage(stage, spec);
  }

 private:
  template <class Mock, class S>
  std::unique_ptr<Stage> wrap(const void* spec) {
    return std::make_unique<Mock>(
        Counted(cpu_.backend(), cpu_->make<S>(*static_cast<const typename S::Spec*>(spec))));
  }

  Counted<Worker> cpu_;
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

std::unique_ptr<Worker> MockBackend::make_worker(int threads) {
  count_call();
  return std::make_unique<MockWorker>(Counted(*this, cpu_->make_worker(own_threads(threads))));
}

void MockBackend::count_call() {
  if (calls_++ == behaviour_.failing_call) {
    throw DeviceError(kFailure);
  }
}

}  // namespace stretto::test
