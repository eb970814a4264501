// One block per point. An inverse FFT in shared memory gives the short time series, and a second
// FFT gives the local noise. Points and results are small, so they stay in pinned host memory.
#include <algorithm>

#include "accel/interpolation.cuh"
#include "backend/stages.hpp"
#include "stretto/accel/fourier_interpolator.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 128;
constexpr Index kPointsAtOnce = 4096;

/// The layout of InterpolatedPoint, in types that device code can use.
struct KernelResult {
  float2 subints[kInterpolationSubints];
  double local_power;
};

__global__ void interpolate_kernel(const float2* spectrum, Index bins, const RzwPoint* points,
                                   Range below, Range above, KernelResult* results) {
  __shared__ float2 series[kMaxInterpolationBins];
  __shared__ float2 nearby[kMaxInterpolationBins];
  const RzwPoint point = points[blockIdx.x];
  const int length = point.bins();
  interpolate(spectrum, bins, point, series);
  for (int n = threadIdx.x; n < length; n += kThreads) {
    nearby[reverse_bits(n, length)] = series[n];
  }
  inverse_fft(nearby, length);

  KernelResult& result = results[blockIdx.x];
  static_assert(kLocalNoiseCount <= kWarp);
  if (warp_id() == 0) {
    result.subints[lane_id()] = sum_subint(series, length);
  } else if (warp_id() == 1) {
    const int offset = lane_id() - kWarp / 2;
    const float2 value = below.contains(offset) || above.contains(offset)
                             ? nearby[-offset & (length - 1)]
                             : float2{};
    const double sum = warp_sum(double{value.x} * value.x + double{value.y} * value.y);
    if (lane_id() == 0) {
      result.local_power = sum / kLocalNoiseCount;
    }
  }
}

class CudaFourierInterpolator : public FourierInterpolator {
 public:
  explicit CudaFourierInterpolator(const Stream& stream)
      : stream_(stream),
        points_(stream.pinned_array<RzwPoint>(kPointsAtOnce)),
        results_(stream.pinned_array<InterpolatedPoint>(kPointsAtOnce)) {}

  void run(DeviceRows<const Complex> spectrum, std::span<const RzwPoint> points,
           std::span<InterpolatedPoint> results) override {
    static_assert(sizeof(KernelResult) == sizeof(InterpolatedPoint));
    static_assert(kLocalNoiseOffsets[0].begin >= -kWarp / 2 &&
                  kLocalNoiseOffsets[1].end <= kWarp / 2);
    require(points.size() == results.size(), "each point needs a result");
    for (Index first = 0; first < std::ssize(points); first += kPointsAtOnce) {
      const Index count = std::min(kPointsAtOnce, std::ssize(points) - first);
      std::copy_n(&points[first], count, points_.data());
      launch(stream_, interpolate_kernel, count, kThreads, as_float2(spectrum.data()),
             spectrum.columns(), points_.data(), kLocalNoiseOffsets[0], kLocalNoiseOffsets[1],
             reinterpret_cast<KernelResult*>(results_.data()));
      stream_.finish("interpolate a spectrum");
      std::copy_n(results_.data(), count, &results[first]);
    }
  }

 private:
  const Stream& stream_;
  Array<RzwPoint> points_;
  Array<InterpolatedPoint> results_;
};

}  // namespace

template <>
std::unique_ptr<FourierInterpolator> Stages::make<FourierInterpolator>(
    const Stream& stream, const FourierInterpolator::Spec& /*spec*/) {
  return std::make_unique<CudaFourierInterpolator>(stream);
}

}  // namespace stretto::gpu
