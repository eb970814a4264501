#include "stretto/cpu/backend.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "backend/arithmetic.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/factory.hpp"
#include "stretto/dedisp/factory.hpp"
#include "stretto/ffa/factory.hpp"
#include "stretto/fold/factory.hpp"
#include "stretto/rfi/factory.hpp"
#include "stretto/single_pulse/factory.hpp"
#include "stretto/spectrum/factory.hpp"

namespace stretto::cpu {
namespace {

std::string processor_model() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return "host processor";
}

const StageTable<Stages>& stage_table() {
  static const StageTable<Stages> table(RfiFactory{}, DedispFactory{}, SpectrumFactory{},
                                        AccelFactory{}, FfaFactory{}, SinglePulseFactory{},
                                        FoldFactory{});
  return table;
}

class CpuWorker final : public Worker {
 public:
  explicit CpuWorker(const Context& context) : context_(context) {}

  Allocation allocate(Index bytes) override { return context_.ledger.allocate(bytes); }
  Allocation allocate_pinned(Index bytes) override { return allocate_aligned(bytes); }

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
    require(std::ssize(values) == rows.rows(), "each row needs one value");
    parallel_items(context_.threads, rows.rows(), [&](Index row, int) {
      std::fill_n(rows.row_data(row), rows.columns(), values[row]);
    });
  }

  std::vector<double> sum_rows(DeviceRows<const float> rows) override {
    std::vector<double> sums(rows.rows());
    parallel_items(context_.threads, rows.rows(), [&](Index row, int) {
      sums[row] = sum_in_double(rows.row_data(row), rows.columns());
    });
    return sums;
  }

  std::unique_ptr<Stage> make_stage(std::type_index stage, const void* spec) override {
    return stage_table().make(stage, spec, context_);
  }

 private:
  template <Space From, Space To>
  void transfer(RowsView<const std::byte, From> from, RowsView<std::byte, To> to) const {
    require(from.rows() == to.rows() && from.columns() == to.columns(),
            "a transfer's views must have one shape");
    if (from.data() == to.data() || from.columns() == 0) {
      return;
    }
    const Index rows_per_piece = ceil_div(kMebibyte, from.columns());
    parallel_pieces(context_.threads, {0, from.rows()}, rows_per_piece, [&](Range rows, int) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        std::memcpy(to.row_data(row), from.row_data(row), from.columns());
      }
    });
  }

  Context context_;
};

class CpuBackend final : public Backend {
 public:
  const BackendInfo& info() const override { return info_; }
  std::vector<Tunable> tunables() const override { return {}; }
  void tune(const Tuning& /*tuning*/) override {}

  std::unique_ptr<Worker> make_worker(int threads) override {
    require(threads >= 1, "a worker needs a thread");
    return std::make_unique<CpuWorker>(Context{ledger_, threads});
  }

  Footprint stage_footprint(std::type_index stage, const void* spec, int threads) const override {
    return stage_table().footprint(stage, spec, threads);
  }

  Index take_peak_bytes() override { return ledger_.take_peak_bytes(); }

 private:
  BackendInfo info_{.name = "cpu", .device = processor_model(), .is_host = true};
  MemoryLedger ledger_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CpuBackend>();
}

}  // namespace stretto::cpu
