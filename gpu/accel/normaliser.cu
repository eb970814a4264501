#include "accel/normaliser.hpp"
#include "spectrum/median.cuh"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarp;

__device__ __forceinline__ float2 limited(float2 value) {
  constexpr float kLimit = AccelPlan::kLargestAmplitude;
  return {fminf(fmaxf(value.x, -kLimit), kLimit), fminf(fmaxf(value.y, -kLimit), kLimit)};
}

// A team for each normalisation window; limited by the median's arithmetic.
template <int Warps, int Kept>
__global__ void __launch_bounds__(kThreads)
    median_kernel(const float2* __restrict__ spectrum, const NormalisationWindow* windows,
                  Index count, float2* __restrict__ normalised) {
  __shared__ MedianScratch scratch[kWarps / Warps];
  const Index own = global_thread() / Team<Warps>::kThreads;
  if (own >= count) {
    return;
  }
  const NormalisationWindow window = windows[own];
  const LevelScale scale(
      median_level<Warps, Kept>(spectrum, window.measured, scratch[warp_id() / Warps]));
#pragma unroll 8
  for (Index bin = window.scaled.begin + Team<Warps>::thread(); bin < window.scaled.end;
       bin += Team<Warps>::kThreads) {
    normalised[bin] = limited(scale(spectrum[bin]));
  }
}

// One thread per bin; limited by cache bandwidth.
__global__ void local_power_kernel(const float2* spectrum, Range bins, Range measurable,
                                   double factor, float2* normalised) {
  const Index bin = bins.begin + global_thread();
  if (bin >= bins.end) {
    return;
  }
  const float2* centre = spectrum + min(max(bin, measurable.begin), measurable.end - 1);
  double sum = 0.0;
  for (int offset = AccelPlan::kLocalPowerNear; offset <= AccelPlan::kLocalPowerFar; ++offset) {
    for (const float2 value : {centre[-offset], centre[offset]}) {
      sum += double{value.x} * value.x + double{value.y} * value.y;
    }
  }
  normalised[bin] = limited(LevelScale(factor * sum)(spectrum[bin]));
}

// One thread per bin; memory-bound.
template <bool IsWhitened>
__global__ void one_level_kernel(const float2* spectrum, Range bins, float2* normalised) {
  if (const Index bin = bins.begin + global_thread(); bin < bins.end) {
    normalised[bin] =
        limited(IsWhitened ? spectrum[bin] : LevelScale(spectrum[0].x)(spectrum[bin]));
  }
}

}  // namespace

Normaliser::Normaliser(const Stream& stream, const AccelPlan& plan)
    : stream_(stream),
      plan_(plan),
      windows_(stream.upload(plan.windows)),
      normalised_(stream.array<Complex>(plan.used_bins.end)) {
  stream.zero(normalised_);
  stream.finish("prepare the search");
}

Index Normaliser::bytes(const AccelPlan& plan) {
  return std::ssize(plan.windows) * kBytes<NormalisationWindow> +
         plan.used_bins.end * kBytes<Complex>;
}

DeviceRows<const Complex> Normaliser::run(DeviceRows<const Complex> spectrum) const {
  const float2* from = as_float2(spectrum.data());
  float2* to = as_float2(normalised_.data());
  const unsigned bin_blocks = blocks_for(plan_.used_bins.size(), kThreads);
  switch (plan_.settings.normalisation) {
    case Normalisation::median: {
      const bool fits_warp = plan_.windows.front().measured.size() <= kMaxLaneKeys * kWarp;
      launch(stream_, fits_warp ? median_kernel<1, kMaxLaneKeys> : median_kernel<kWarps, 16>,
             blocks_for(windows_.size(), fits_warp ? kWarps : 1), kThreads, from, windows_.data(),
             windows_.size(), to);
      break;
    }
    case Normalisation::local_power:
      launch(stream_, local_power_kernel, bin_blocks, kThreads, from, plan_.used_bins,
             plan_.local_power_bins, plan_.local_power_factor, to);
      break;
    case Normalisation::photon:
      launch(stream_, one_level_kernel<false>, bin_blocks, kThreads, from, plan_.used_bins, to);
      break;
    case Normalisation::whitened:
      launch(stream_, one_level_kernel<true>, bin_blocks, kThreads, from, plan_.used_bins, to);
      break;
  }
  return {normalised_.data(), 1, normalised_.size()};
}

}  // namespace stretto::gpu
