// The CUDA backend, its workers, and the module's one exported function.
#include <algorithm>
#include <cstdio>
#include <string_view>
#include <type_traits>

#include "backend/energy.hpp"
#include "backend/rows.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/factory.hpp"
#include "stretto/backend/sample_decoder.hpp"
#include "stretto/dedisp/factory.hpp"
#include "stretto/ffa/factory.hpp"
#include "stretto/fold/factory.hpp"
#include "stretto/rfi/factory.hpp"
#include "stretto/single_pulse/factory.hpp"
#include "stretto/spectrum/factory.hpp"
#include "stretto/version.hpp"

namespace stretto::gpu {
namespace {

struct TuningEntry {
  Index TuningParams::*value;
  Tunable tunable;
};

std::vector<TuningEntry> tuning_entries() {
  return {
      {&TuningParams::trials_per_warp, {"trials_per_warp", "dedisp-survey", {8, 4, 1}}},
      {&TuningParams::shared_kib, {"stage_kib", "dedisp-survey", {112, 80, 56, 32}}},
      // 0 lets each band of templates take the length that suits its width.
      {&TuningParams::segment_length, {"segment_length", "accel", {0, 1024, 4096}}},
      {&TuningParams::teams_per_block, {"teams_per_block", "accel", {4, 12, 8}}},
      {&TuningParams::quads_per_block, {"quads_per_block", "accel", {1, 2, 4, 16}}},
      {&TuningParams::segments_per_team, {"segments_per_team", "accel", {4, 1, 2, 8}}},
      {&TuningParams::cufft_batch_mib, {"cufft_batch_mib", "plane-cufft", {32, 16, 64, 256}}},
  };
}

const StageTable<Stages>& stage_table() {
  static const StageTable<Stages> table(DecodingFactory{}, RfiFactory{}, DedispFactory{},
                                        SpectrumFactory{}, AccelFactory{}, FfaFactory{},
                                        SinglePulseFactory{}, FoldFactory{});
  return table;
}

class CudaWorker : public Worker {
 public:
  explicit CudaWorker(Device& device) : stream_(device), summer_(stream_) {}

  Allocation allocate(Index bytes) override { return stream_.device().allocate(bytes); }
  Allocation allocate_pinned(Index bytes) override {
    return stream_.device().allocate_pinned(bytes);
  }

  void upload(HostRows<const std::byte> from, DeviceRows<std::byte> to) override {
    transfer(from, to);
  }
  void download(DeviceRows<const std::byte> from, HostRows<std::byte> to) override {
    transfer(from, to);
  }
  void copy(DeviceRows<const std::byte> from, DeviceRows<std::byte> to) override {
    transfer(from, to);
  }

  void fill_rows(DeviceRows<float> rows, std::span<const float> values) override {
    gpu::fill_rows(stream_, rows, values);
  }
  std::vector<double> sum_rows(DeviceRows<const float> rows) override { return summer_.run(rows); }

  std::unique_ptr<Stage> make_stage(std::type_index stage, const void* spec) override {
    return stage_table().make(stage, spec, stream_);
  }

 private:
  template <class From, class To>
  void transfer(From from, To to) const {
    require(from.rows() == to.rows() && from.columns() == to.columns(),
            "a transfer needs views of one shape");
    stream_.copy_rows(from.data(), from.stride(), to.data(), to.stride(), from.rows(),
                      from.columns());
    stream_.finish("copy memory");
  }

  Stream stream_;
  RowSummer summer_;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const CudaOptions& options)
      : device_(options), info_{"cuda",
                                device_.name(),
                                false,
                                device_.free_bytes(),
                                device_.peak_rates(),
                                count_devices()} {
    tune({});
    check_kernels_run(device_);
  }

  const BackendInfo& info() const override { return info_; }

  std::vector<Tunable> tunables() const override {
    std::vector<Tunable> all;
    for (const TuningEntry& entry : tuning_entries()) {
      all.push_back(entry.tunable);
    }
    return all;
  }

  void tune(const Tuning& tuning) override {
    TuningParams params;
    for (const auto& [value, tunable] : tuning_entries()) {
      const auto given = tuning.find(tunable.name);
      const bool offered =
          given != tuning.end() &&
          std::count(tunable.choices.begin(), tunable.choices.end(), given->second) > 0;
      params.*value = offered ? given->second : tunable.choices.front();
    }
    device_.set_params(params);
  }

  std::unique_ptr<Worker> make_worker(int /*threads*/) override {
    return std::make_unique<CudaWorker>(device_);
  }

  Footprint stage_footprint(std::type_index stage, const void* spec,
                            int /*threads*/) const override {
    return stage_table().footprint(stage, spec, device_);
  }

  Index take_peak_bytes() override { return device_.take_peak_bytes(); }
  std::optional<double> energy_j() const override { return read_energy_j(device_.bus_id()); }

 private:
  Device device_;
  BackendInfo info_;
};

}  // namespace
}  // namespace stretto::gpu

extern "C" __attribute__((visibility("default"))) stretto::Backend* stretto_make_cuda_backend(
    const char* build_id, const stretto::CudaOptions* options, char* failure,
    std::size_t failure_size) {
  if (std::string_view(build_id) != stretto::kBuildId) {
    std::snprintf(failure, failure_size, "the CUDA module is of build %s, and this tool of %s",
                  stretto::kBuildId, build_id);
    return nullptr;
  }
  try {
    return new stretto::gpu::CudaBackend(*options);
  } catch (const std::exception& error) {
    std::snprintf(failure, failure_size, "%s", error.what());
    return nullptr;
  }
}

static_assert(std::is_same_v<decltype(stretto_make_cuda_backend), stretto::CudaFactory>);
