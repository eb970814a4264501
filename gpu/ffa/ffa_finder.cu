// Takes each band through its merges, in batches of coarse frequencies that fit the workspace.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "backend/argmax_key.cuh"
#include "backend/stages.hpp"
#include "ffa/ffa_merges.cuh"
#include "stretto/ffa/ffa_finder.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
/// A launch on this many floats is long enough to hide its start and its end.
constexpr Index kPreferredFloats = Index{16} << 20;

__global__ void integrate_kernel(const float2* spectrum, Index bins, float2* sums, Index count) {
  if (const Index bin = global_thread(); bin < count) {
    const float2 value = bin < bins ? spectrum[bin] : float2{};
    // 1 / (exp(2 i a) - 1) = -(1 + i cot a) / 2.
    const float2 turn = phasor(0.25F * bin / count);
    const float gain = -0.5F * sqrtf(squared_gain(bin, power_of(value)));
    sums[bin] = bin == 0 ? float2{} : gain * value * float2{1.0F, turn.x / turn.y};
  }
}

__global__ void decimate_kernel(const float* sums, int decimation, float* decimated, Index count) {
  if (const Index i = global_thread(); i < count) {
    decimated[i] = sums[i * decimation];
  }
}

Index count_cells(const FfaPlan& plan) {
  return std::transform_reduce(plan.bands.begin(), plan.bands.end(), Index{0}, std::plus<>(),
                               [](const FfaBand& band) { return band.cells(); });
}

Index fixed_bytes(const FfaPlan& plan) {
  return plan.samples / 2 * kBytes<float> + count_cells(plan) * kBytes<ArgmaxKey>;
}

class CudaFfaFinder : public FfaFinder {
 public:
  CudaFfaFinder(const Stream& stream, const FfaPlan& plan, Index workspace_bytes)
      : stream_(stream),
        plan_(plan),
        decimated_(stream.array<float>(plan.samples / 2)),
        cells_(stream.array<ArgmaxKey>(count_cells(plan))),
        host_cells_(stream.pinned_array<ArgmaxKey>(cells_.size())),
        profiles_(stream.array<float>((workspace_bytes - fixed_bytes(plan)) / kBytes<float>)) {}

  void integrate(DeviceRows<const Complex> spectrum, DeviceRows<Complex> sums) override {
    launch(stream_, integrate_kernel, blocks_for(sums.columns(), kThreads), kThreads,
           as_float2(spectrum.data()), spectrum.columns(), as_float2(sums.data()), sums.columns());
    stream_.finish("integrate a spectrum");
  }

  void run(DeviceRows<const float> sums, Index bands, std::span<FfaPeak> cells) override {
    stream_.zero(cells_);
    ArgmaxKey* keys = cells_.data();
    for (const FfaBand& band : std::span(plan_.bands).first(bands)) {
      if (band.decimation > 1) {
        launch(stream_, decimate_kernel, blocks_for(band.grid.samples, kThreads), kThreads,
               sums.data(), band.decimation, decimated_.data(), Index{band.grid.samples});
      }
      search(band, band.decimation > 1 ? decimated_.data() : sums.data(), keys);
      keys += band.cells();
    }
    stream_.copy(cells_.data(), host_cells_.data(), std::ssize(cells) * kBytes<ArgmaxKey>);
    stream_.finish("fold at every period");
    std::transform(host_cells_.data(), host_cells_.data() + cells.size(), cells.begin(),
                   [](ArgmaxKey key) {
                     return FfaPeak{key_power(key), key_point(key) / kMaxBoxcars,
                                    key_point(key) % kMaxBoxcars};
                   });
  }

 private:
  void search(const FfaBand& band, const float* sums, ArgmaxKey* cells) const {
    const Index batch = profiles_.size() / 2 / band.floats_per_coarse();
    require(batch > 0, "the workspace must hold the least footprint");
    for (Index first = band.coarse.begin; first < band.coarse.end; first += batch) {
      const Index rows = std::min(batch, band.coarse.end - first) * band.grid.segments;
      float* from = profiles_.data();
      float* to = from + batch * band.floats_per_coarse();  // It is aligned for vectors.
      int segments = band.grid.segments;
      for (std::span<const int> left = band.radices; !left.empty(); std::swap(from, to)) {
        const FfaMerges merges(band.grid, left);
        const bool is_first = left.size() == band.radices.size();
        left = left.subspan(merges.count());
        segments /= merges.parts();
        merge_profiles(stream_, merges,
                       {rows / merges.parts(), segments, static_cast<int>(first),
                        (first - band.coarse.begin) * band.grid.segments, is_first ? sums : nullptr,
                        from, to, left.empty() ? cells : nullptr});
      }
    }
  }

  const Stream& stream_;
  const FfaPlan& plan_;
  Array<float> decimated_;
  Array<ArgmaxKey> cells_;
  Array<ArgmaxKey> host_cells_;
  Array<float> profiles_;  // Two buffers, which the merges read and write in turn.
};

}  // namespace

template <>
std::unique_ptr<FfaFinder> Stages::make<FfaFinder>(const Stream& stream,
                                                   const FfaFinder::Spec& spec) {
  return std::make_unique<CudaFfaFinder>(stream, spec.plan, spec.workspace_bytes);
}

template <>
Footprint Stages::footprint<FfaFinder>(const Device& /*device*/, const FfaFinder::Spec& spec) {
  Index least = 0;
  Index whole = 0;
  for (const FfaBand& band : spec.plan.bands) {
    least = std::max(least, band.floats_per_coarse());
    whole = std::max(whole, band.floats_per_coarse() * band.coarse.size());
  }
  const auto bytes = [&](Index floats) {
    return fixed_bytes(spec.plan) + 2 * floats * kBytes<float>;
  };
  return {bytes(least), bytes(std::clamp(kPreferredFloats, least, whole))};
}

}  // namespace stretto::gpu
