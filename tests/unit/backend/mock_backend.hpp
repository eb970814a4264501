// The CPU backend, made to pose as a device, to fail on cue, or to skip its work.
#pragma once

#include <atomic>

#include "stretto/backend/backend.hpp"

namespace stretto::test {

class MockBackend : public Backend {
 public:
  static constexpr const char* kFailure = "the mock device failed";

  struct Behaviour {
    bool is_host = false;
    /// The index of the call that throws DeviceError. Allocations, transfers and stage calls count.
    Index failing_call = -1;
    bool dedisperses = true;  ///< If not, a Dedisperser touches no memory.
  };

  explicit MockBackend(Behaviour behaviour);

  /// The number of calls so far that `failing_call` could have selected.
  Index calls() const { return calls_; }
  /// The device memory that is held now.
  Index held_bytes();

  const BackendInfo& info() const override { return info_; }
  std::vector<Tunable> tunables() const override { return {}; }
  void tune(const Tuning& /*tuning*/) override {}
  std::unique_ptr<Worker> make_worker(int threads) override;
  Footprint stage_footprint(std::type_index stage, const void* spec, int threads) const override {
    return cpu_->stage_footprint(stage, spec, own_threads(threads));
  }
  Index take_peak_bytes() override { return cpu_->take_peak_bytes(); }

  // The mock's workers and stages use these.
  const Behaviour& behaviour() const { return behaviour_; }
  void count_call();

 private:
  /// What a device does, and the memory that it takes, do not depend on the host's threads.
  int own_threads(int threads) const { return behaviour_.is_host ? threads : 1; }

  Behaviour behaviour_;
  std::unique_ptr<Backend> cpu_;
  BackendInfo info_;
  std::atomic<Index> calls_ = 0;
};

}  // namespace stretto::test
