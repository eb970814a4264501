// The first kernel sums the sub-bands at each DM. The second sums the subints, with one warp per
// trial. One DM's profiles fit in the L1 cache, whose bandwidth limits the second kernel.
#include <algorithm>

#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/fold/fold_stages.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
/// The bins that a lane sums at once.
constexpr int kLaneBins = 2;

struct Shape {
  int subints;
  int subbands;
  int bins;
};

/// A thread for each bin of each subint (along x) at each DM (along y).
__global__ void __launch_bounds__(kThreads)
    dedisperse_kernel(Shape shape, const float* profiles, const int* shifts, float* dedispersed) {
  const Index element = global_thread();
  const Index elements = Index{shape.subints} * shape.bins;
  if (element >= elements) {
    return;
  }
  const int bin = static_cast<int>(element % shape.bins);
  const float* row = profiles + (element - bin) * shape.subbands;
  shifts += Index{blockIdx.y} * shape.subbands;
  float sum = 0.0F;
  for (int subband = 0; subband < shape.subbands; ++subband, row += shape.bins) {
    const int from = bin + shifts[subband];
    sum += row[from < shape.bins ? from : from - shape.bins];
  }
  dedispersed[blockIdx.y * elements + element] = sum;
}

/// One warp per trial (x) and DM (y). The lanes compute the shifts of 32 subints at a time, and
/// then each sums its own bins.
__global__ void __launch_bounds__(kThreads)
    trial_kernel(Shape shape, const float* dedispersed, const SubintDrift* drifts,
                 const FoldTrial* trials, Index trial_count, float* powers) {
  const Index number = global_thread() / kWarp;
  if (number >= trial_count) {
    return;
  }
  const FoldTrial trial = trials[number];
  float power = 0.0F;
  for (int low = 0; low < shape.bins; low += kLaneBins * kWarp) {
    const float* row = dedispersed + Index{blockIdx.y} * shape.subints * shape.bins;
    int bins[kLaneBins];
    unroll<kLaneBins>([&](auto i) { bins[i] = min(low + i * kWarp + lane_id(), shape.bins - 1); });
    float sums[kLaneBins] = {};
    for (int first = 0; first < shape.subints; first += kWarp) {
      const int count = min(kWarp, shape.subints - first);
      const int own = lane_id() < count ? drifts[first + lane_id()].shift(trial, shape.bins) : 0;
      for (int subint = 0; subint < count; ++subint, row += shape.bins) {
        const int shift = __shfl_sync(kAllLanes, own, subint);
        unroll<kLaneBins>(
            [&](auto i) { sums[i] += row[bins[i] - shift + (bins[i] < shift ? shape.bins : 0)]; });
      }
    }
    unroll<kLaneBins>([&](auto i) {
      power += low + i * kWarp + lane_id() < shape.bins ? sums[i] * sums[i] : 0.0F;
    });
  }
  power = warp_sum(power);
  if (lane_id() == 0) {
    powers[blockIdx.y * trial_count + number] = power;
  }
}

class CudaFoldGridSearch final : public FoldGridSearch {
 public:
  explicit CudaFoldGridSearch(const Stream& stream) : stream_(stream) {}

 private:
  template <class T>
  T* reserve(Array<T>& array, Index size) {
    if (array.size() < size) {
      array = {};
      array = stream_.array<T>(size);
    }
    return array.data();
  }

  template <class T>
  const T* send(std::span<const T> values, Array<T>& array) {
    stream_.copy(values.data(), reserve(array, std::ssize(values)), std::ssize(values) * kBytes<T>);
    return array.data();
  }

  void measure(const FoldScan& scan, std::span<float> powers) override {
    constexpr Index kBatchFloats = 2 * kMebibyte / kBytes<float>;
    const Shape shape{scan.subints(), scan.subbands, scan.bins};
    const Index elements = Index{shape.subints} * shape.bins;
    const Index count = std::ssize(scan.trials);
    const Index batch = std::clamp<Index>(kBatchFloats / std::max(elements, count), 1,
                                          std::min(scan.dms(), kMaxGridRows));
    float* dedispersed = reserve(dedispersed_, batch * elements);
    float* found = reserve(powers_, batch * count);
    const float* profiles = send(scan.profiles, profiles_);
    const int* shifts = send(scan.subband_shifts, shifts_);
    const SubintDrift* drifts = send(scan.drifts, drifts_);
    const FoldTrial* trials = send(scan.trials, trials_);
    for (Index first = 0; first < scan.dms(); first += batch) {
      const auto dms = static_cast<unsigned>(std::min(batch, scan.dms() - first));
      launch(stream_, dedisperse_kernel, dim3(blocks_for(elements, kThreads), dms), kThreads, shape,
             profiles, shifts + first * shape.subbands, dedispersed);
      launch(stream_, trial_kernel, dim3(blocks_for(count, kWarps), dms), kThreads, shape,
             dedispersed, drifts, trials, count, found);
      stream_.copy(found, &powers[first * count], dms * count * kBytes<float>);
    }
    stream_.finish("search a fold");
  }

  const Stream& stream_;
  // Each array grows to the largest size that any scan has needed.
  Array<float> profiles_;
  Array<int> shifts_;
  Array<SubintDrift> drifts_;
  Array<FoldTrial> trials_;
  Array<float> dedispersed_;
  Array<float> powers_;
};

}  // namespace

template <>
std::unique_ptr<FoldGridSearch> Stages::make<FoldGridSearch>(const Stream& stream,
                                                             const FoldGridSearch::Spec& /*spec*/) {
  return std::make_unique<CudaFoldGridSearch>(stream);
}

}  // namespace stretto::gpu
