// The CPU backend, made to pose as a device, to fail on cue, or to skip its work.
#pragma once

#include <atomic>

#include "stretto/backend.hpp"

namespace stretto::test {

class MockBackend : public Backend {
 public:
  static constexpr const char* kFailure = "the mock device failed";

  struct Behaviour {
    bool is_host = false;
    /// Of all the allocations, transfers and calls of stages, this one throws DeviceError.
    Index failing_call = -1;
    bool dedisperses = true;  ///< If not, a Dedisperser touches no memory.
  };

  explicit MockBackend(Behaviour behaviour);

  /// How many calls could have been made to fail so far.
  Index calls() const { return calls_; }
  /// The device memory that is held now.
  Index held_bytes();

  const BackendInfo& info() const override { return info_; }
  std::vector<Tunable> tunables() const override { return {}; }
  void tune(const Tuning& /*tuning*/) override {}
  std::unique_ptr<Lane> make_lane(int threads) override;
  Index dedisperser_bytes(const DedispersionPlan& plan, const DelayPatterns& patterns,
                          Index chunk_samples, int threads) const override {
    return cpu_->dedisperser_bytes(plan, patterns, chunk_samples, threads);
  }
  Index cell_meter_bytes(const RawLayout& layout, Index spectra, int threads) const override {
    return cpu_->cell_meter_bytes(layout, spectra, threads);
  }
  Index real_fft_bytes(Index samples, int threads) const override {
    return cpu_->real_fft_bytes(samples, threads);
  }
  Footprint peak_finder_bytes(const AccelPlan& plan, int threads) const override {
    return cpu_->peak_finder_bytes(plan, threads);
  }
  Index resample_finder_bytes(const ResamplePlan& plan, int threads) const override {
    return cpu_->resample_finder_bytes(plan, threads);
  }
  Index pulse_finder_bytes(const PulsePlan& plan, int threads) const override {
    return cpu_->pulse_finder_bytes(plan, threads);
  }
  Index folder_bytes(const FoldBatch& batch, int threads) const override {
    return cpu_->folder_bytes(batch, threads);
  }
  Index take_peak_bytes() override { return cpu_->take_peak_bytes(); }

  // For its lanes and stages.
  const Behaviour& behaviour() const { return behaviour_; }
  void count_call();

 private:
  Behaviour behaviour_;
  std::unique_ptr<Backend> cpu_;
  BackendInfo info_;
  std::atomic<Index> calls_ = 0;
};

}  // namespace stretto::test
