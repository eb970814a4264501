// What the pipelines ask of a processor.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stretto/rows.hpp"
#include "stretto/stages.hpp"

namespace stretto {

class CellMeter;
class Cleaner;
class DedispersionPlan;
class Folder;
class FoldScanner;
class PulseFinder;
class ResampleFinder;
class TemplateBank;
struct AccelPlan;
struct DelayPatterns;
struct FoldBatch;
struct PulsePlan;
struct RawLayout;
struct ResamplePlan;
struct WhiteningPlan;

/// Uninitialised memory, aligned for any vector, and the way to free it.
using Allocation = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// One queue of work, used by one host thread at a time. Lanes run side by side, which is how
/// reading, transfers and computation overlap. Failures throw DeviceError.
class Lane {
 public:
  virtual ~Lane() = default;

  /// Device memory. Every lane of the backend may use it.
  virtual Allocation allocate(Index bytes) = 0;
  /// Host memory that transfers quickly. It is slow to get, so keep it small.
  virtual Allocation allocate_staging(Index bytes) = 0;

  /// Both views have the same rows and columns. They may be the very same memory.
  virtual void upload(HostRows<const std::byte> from, DeviceRows<std::byte> to) = 0;
  virtual void download(DeviceRows<const std::byte> from, HostRows<std::byte> to) = 0;
  virtual void copy(DeviceRows<const std::byte> from, DeviceRows<std::byte> to) = 0;

  /// Sets every element of row i to values[i].
  virtual void fill_rows(DeviceRows<float> rows, std::span<const float> values) = 0;
  /// The sum of each row, added in double.
  virtual std::vector<double> sum_rows(DeviceRows<const float> rows) = 0;

  virtual std::unique_ptr<Cleaner> make_cleaner(const RawLayout& layout, Index most_spectra) = 0;
  virtual std::unique_ptr<Dedisperser> make_dedisperser(const DedispersionPlan& plan,
                                                        const DelayPatterns& patterns,
                                                        Index chunk_samples) = 0;
  virtual std::unique_ptr<CellMeter> make_cell_meter(const RawLayout& layout, Index spectra) = 0;
  virtual std::unique_ptr<RealFft> make_real_fft(Index samples) = 0;
  virtual std::unique_ptr<Whitener> make_whitener(const WhiteningPlan& plan) = 0;
  /// `workspace_bytes` is at least the Footprint's `least`, and bounds all that the stage holds.
  virtual std::unique_ptr<PeakFinder> make_peak_finder(const AccelPlan& plan,
                                                       Index workspace_bytes) = 0;
  virtual std::unique_ptr<Correlator> make_correlator(const TemplateBank& bank, Index bins) = 0;
  virtual std::unique_ptr<BatchFft> make_batch_fft(int length, Index rows) = 0;
  virtual std::unique_ptr<Prober> make_prober() = 0;
  virtual std::unique_ptr<ResampleFinder> make_resample_finder(const ResamplePlan& plan) = 0;
  virtual std::unique_ptr<PulseFinder> make_pulse_finder(const PulsePlan& plan) = 0;
  virtual std::unique_ptr<Folder> make_folder(const FoldBatch& batch) = 0;
  virtual std::unique_ptr<FoldScanner> make_fold_scanner() = 0;
};

/// The memory that a stage cannot do without, and the most that makes it any faster.
struct Footprint {
  Index least = 0;
  Index preferred = 0;
};

/// A choice that changes a backend's speed and leaves its results the same.
struct Tunable {
  std::string name;
  std::string workload;        ///< The benchmark that it bears on.
  std::vector<Index> choices;  ///< The first is the default.
};

/// Values of Tunables by name. A backend passes over names and values that it does not offer.
using Tuning = std::map<std::string, Index>;

/// A processor's peak rates, calculated from its clocks and widths. They are 0 where unknown.
struct PeakRates {
  double memory_bytes_s = 0.0;
  double shared_bytes_s = 0.0;  ///< Reads of a GPU's shared memory.
  double flops = 0.0;           ///< In single precision; a multiply-add is two.
};

struct BackendInfo {
  std::string name;        ///< "cpu" or "cuda".
  std::string device;      ///< The model of the processor.
  bool is_host = false;    ///< Device memory is host memory, so nothing need be staged.
  Index memory_bytes = 0;  ///< Free on the device when it was opened; 0 if is_host.
  PeakRates peak = {};
  int visible_devices = 1;  ///< Of its kind, itself included.
};

/// Any thread may call a backend. It outlives its lanes, which outlive what they made.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const BackendInfo& info() const = 0;
  virtual std::vector<Tunable> tunables() const = 0;
  /// Holds for the stages made from now on. Call it while no other thread uses the backend.
  virtual void tune(const Tuning& tuning) = 0;

  /// `threads` is how many host threads the lane's stages may use.
  virtual std::unique_ptr<Lane> make_lane(int threads) = 0;

  // The device memory that a stage would take on a lane of `threads` threads.
  virtual Index dedisperser_bytes(const DedispersionPlan& plan, const DelayPatterns& patterns,
                                  Index chunk_samples, int threads) const = 0;
  virtual Index cell_meter_bytes(const RawLayout& layout, Index spectra, int threads) const = 0;
  virtual Index real_fft_bytes(Index samples, int threads) const = 0;
  virtual Footprint peak_finder_bytes(const AccelPlan& plan, int threads) const = 0;
  virtual Index resample_finder_bytes(const ResamplePlan& plan, int threads) const = 0;
  virtual Index pulse_finder_bytes(const PulsePlan& plan, int threads) const = 0;
  virtual Index folder_bytes(const FoldBatch& batch, int threads) const = 0;

  /// The most device memory that lanes and stages have held at once since the last call.
  virtual Index take_peak_bytes() = 0;
  /// The energy that the device has used since some fixed time, if it can tell.
  virtual std::optional<double> energy_j() const { return std::nullopt; }
};

/// How the CUDA backend correlates a spectrum with the templates.
enum class CorrelationMethod {
  fused,  ///< Multiply, inverse transform and power in one kernel.
  cufft,  ///< Batched cuFFT between a multiply kernel and a power kernel.
};

struct CudaOptions {
  int device = 0;
  CorrelationMethod method = CorrelationMethod::fused;
};

/// The one function that the CUDA module exports. It returns a new Backend, or null with the reason
/// in `failure`. It looks at nothing else unless `build_id` is its own kBuildId.
using CudaFactory = Backend*(const char* build_id, const CudaOptions* options, char* failure,
                             std::size_t failure_size);
inline constexpr const char* kCudaFactoryName = "stretto_make_cuda_backend";

}  // namespace stretto
