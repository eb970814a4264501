// Both kernels give a window to a warp. The medians are compute-bound.
#include "backend/stages.hpp"
#include "spectrum/median.cuh"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 4;
constexpr int kFewKeys = 8;

/// A lane keeps `Kept` of the window's keys in registers.
template <int Kept>
__global__ void level_kernel(const float2* spectrum, const Range* windows, Index count,
                             double* levels) {
  __shared__ MedianScratch scratch[kWarps];
  if (const Index own = global_thread() / kWarp; own < count) {
    const double level = median_level<1, Kept>(spectrum, windows[own], scratch[warp_id()]);
    if (lane_id() == 0) {
      levels[own] = level;
    }
  }
}

// Grid: [before or after the anchor][window].
__global__ void whiten_kernel(float2* spectrum, Index bins, const Range* windows, Index count,
                              const double* levels) {
  const Index own = global_thread() / kWarp;
  if (own >= count) {
    return;
  }
  const Index anchor = level_anchor(windows[own]);
  const Range part = blockIdx.y == 0 ? Range{windows[own].begin, anchor}
                                     : Range{anchor, own + 1 == count ? bins : windows[own].end};
  const LevelLine line = whitening_line(windows, levels, count, own - 1 + blockIdx.y);
  constexpr int kAtOnce = 4;
  for (Index first = part.begin + lane_id(); first < part.end; first += kAtOnce * kWarp) {
    float2 values[kAtOnce];
    unroll<kAtOnce>([&](auto i) {
      const Index bin = first + i.value * kWarp;
      values[i.value] = bin < part.end ? spectrum[bin] : float2{};
    });
    unroll<kAtOnce>([&](auto i) {
      if (const Index bin = first + i.value * kWarp; bin < part.end) {
        spectrum[bin] = LevelScale(line.at(bin))(values[i.value]);
      }
    });
  }
  if (global_thread() == 0 && blockIdx.y == 0) {
    spectrum[0] = {1.0F, 0.0F};
  }
}

class CudaWhitener : public Whitener {
 public:
  CudaWhitener(const Stream& stream, const WhiteningPlan& plan)
      : stream_(stream),
        bins_(plan.bins),
        is_wide_(plan.windows.back().size() > kFewKeys * kWarp),
        windows_(stream.upload(plan.windows)),
        levels_(stream.array<double>(windows_.size())) {}

  void run(DeviceRows<Complex> spectra) override {
    require(spectra.columns() == bins_, "the spectra must have the planned length");
    const unsigned blocks = blocks_for(windows_.size(), kWarps);
    for (Index row = 0; row < spectra.rows(); ++row) {
      float2* spectrum = as_float2(spectra.row_data(row));
      launch(stream_, is_wide_ ? level_kernel<kMaxLaneKeys> : level_kernel<kFewKeys>, blocks,
             kWarps * kWarp, spectrum, windows_.data(), windows_.size(), levels_.data());
      launch(stream_, whiten_kernel, dim3(blocks, 2), kWarps * kWarp, spectrum, bins_,
             windows_.data(), windows_.size(), levels_.data());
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
