// Both kernels give a window to a warp or, if the windows are wide, to a block. The medians are
// compute-bound.
#include "backend/stages.hpp"
#include "spectrum/median.cuh"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 4;
/// A thread keeps this many of a window's keys in registers.
constexpr int kKeptKeys = 8;

template <int Warps>
__global__ void level_kernel(const float2* spectrum, const Range* windows, Index count,
                             double* levels) {
  __shared__ MedianScratch scratch[kWarps / Warps];
  if (const Index own = global_thread() / Team<Warps>::kThreads; own < count) {
    const double level =
        median_level<Warps, kKeptKeys>(spectrum, windows[own], scratch[warp_id() / Warps]);
    if (Team<Warps>::thread() == 0) {
      levels[own] = level;
    }
  }
}

template <int Warps>
__global__ void whiten_kernel(float2* spectrum, Index bins, const Range* windows, Index count,
                              const double* levels) {
  const Index own = global_thread() / Team<Warps>::kThreads;
  if (own >= count) {
    return;
  }
  const Index end = own + 1 == count ? bins : windows[own].end;
  for (Index bin = windows[own].begin + Team<Warps>::thread(); bin < end;
       bin += Team<Warps>::kThreads) {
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
        is_wide_(plan.windows.back().size() > kKeptKeys * kWarp),
        windows_(stream.upload(plan.windows)),
        levels_(stream.array<double>(windows_.size())) {}

  void run(DeviceRows<Complex> spectra) override {
    require(spectra.columns() == bins_, "the spectra must have the planned length");
    const unsigned blocks = blocks_for(windows_.size(), is_wide_ ? 1 : kWarps);
    for (Index row = 0; row < spectra.rows(); ++row) {
      float2* spectrum = as_float2(spectra.row_data(row));
      launch(stream_, is_wide_ ? level_kernel<kWarps> : level_kernel<1>, blocks, kWarps * kWarp,
             spectrum, windows_.data(), windows_.size(), levels_.data());
      launch(stream_, is_wide_ ? whiten_kernel<kWarps> : whiten_kernel<1>, blocks, kWarps * kWarp,
             spectrum, bins_, windows_.data(), windows_.size(), levels_.data());
    }
    stream_.finish("whiten a spectrum");
  }

 private:
  const Stream& stream_;
  Index bins_;
  bool is_wide_;
  Array<Range> windows_;
  Array<double> levels_;
};

}  // namespace

template <>
std::unique_ptr<Whitener> Stages::make<Whitener>(const Stream& stream, const WhiteningPlan& plan) {
  return std::make_unique<CudaWhitener>(stream, plan);
}

}  // namespace stretto::gpu
