// Both kernels use one warp per window. The medians are compute-bound.
#include "backend/stages.hpp"
#include "spectrum/median.cuh"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 8;

__global__ void level_kernel(const float2* spectrum, const Range* windows, Index count,
                             double* levels) {
  __shared__ MedianScratch scratch[kWarps];
  if (const Index own = global_thread() / kWarp; own < count) {
    const double level = median_level(spectrum, windows[own], scratch[warp_id()]);
    if (lane_id() == 0) {
      levels[own] = level;
    }
  }
}

__global__ void whiten_kernel(float2* spectrum, Index bins, const Range* windows, Index count,
                              const double* levels) {
  const Index own = global_thread() / kWarp;
  if (own >= count) {
    return;
  }
  const Index end = own + 1 == count ? bins : windows[own].end;
  for (Index bin = windows[own].begin + lane_id(); bin < end; bin += kWarp) {
    spectrum[bin] =
        scale_for_level(whitening_level(windows, levels, count, own, bin)) * spectrum[bin];
  }
  if (global_thread() == 0) {
    spectrum[0] = {1.0F, 0.0F};
  }
}

class CudaWhitener : public Whitener {
 public:
  CudaWhitener(const Stream& stream, const WhiteningPlan& plan)
      : stream_(stream),
        bins_(plan.bins),
        windows_(stream.upload(plan.windows)),
        levels_(stream.array<double>(windows_.size())) {}

  void run(DeviceRows<Complex> spectra) override {
    require(spectra.columns() == bins_, "the spectra must have the planned length");
    const unsigned blocks = blocks_for(windows_.size(), kWarps);
    for (Index row = 0; row < spectra.rows(); ++row) {
      float2* spectrum = as_float2(spectra.row_data(row));
      launch(stream_, level_kernel, blocks, kWarps * kWarp, spectrum, windows_.data(),
             windows_.size(), levels_.data());
      launch(stream_, whiten_kernel, blocks, kWarps * kWarp, spectrum, bins_, windows_.data(),
             windows_.size(), levels_.data());
    }
    stream_.finish("whiten a spectrum");
  }

 private:
  const Stream& stream_;
  Index bins_;
  Array<Range> windows_;
  Array<double> levels_;
};

}  // namespace

template <>
std::unique_ptr<Whitener> Stages::make<Whitener>(const Stream& stream, const WhiteningPlan& plan) {
  return std::make_unique<CudaWhitener>(stream, plan);
}

}  // namespace stretto::gpu
