// A real FFT of N samples is cuFFT's complex FFT of M = N / 2 pairs, plus a pass that separates the
// spectra of the even and odd samples. That pass also packs the Nyquist bin into bin 0 and restores
// the mean. Every kernel is memory-bound. Grids are [row][pair].
#include <algorithm>

#include "backend/complex_fft.hpp"
#include "backend/kernel.cuh"
#include "backend/rows.hpp"
#include "backend/stages.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kMaxBatch = 64;

/// The batch size depends only on the length, because cuFFT may round differently at another size.
Index batch_for(Index samples) {
  return std::clamp<Index>((Index{1} << 19) / samples, 1, kMaxBatch);
}

/// A batch of the caller's rows, which need only float alignment, and the buffer that cuFFT uses.
struct Batch {
  float* rows;
  Index stride;
  float2* work;
  Index pairs;
  float means[kMaxBatch];

  __device__ float2 get(Index i) const {
    const float* pair = rows + blockIdx.y * stride + 2 * i;
    return {pair[0], pair[1]};
  }
  __device__ void set(Index i, float2 value) const {
    float* pair = rows + blockIdx.y * stride + 2 * i;
    pair[0] = value.x;
    pair[1] = value.y;
  }
  __device__ float2& at_work(Index i) const { return work[blockIdx.y * pairs + i]; }
  __device__ float mean() const { return means[blockIdx.y]; }
  /// exp(2 pi i k / N)
  __device__ float2 twiddle(Index k) const {
    return phasor(static_cast<float>(0.5 * static_cast<double>(k) / static_cast<double>(pairs)));
  }
};

__global__ void remove_mean_kernel(const __grid_constant__ Batch batch) {
  if (const Index i = global_thread(); i < batch.pairs) {
    batch.at_work(i) = batch.get(i) - float2{batch.mean(), batch.mean()};
  }
}

// A thread makes bins k and M - k.
__global__ void separate_kernel(const __grid_constant__ Batch batch) {
  const Index k = global_thread();
  if (k == 0) {
    const float2 z = batch.at_work(0);
    const double total = 2.0 * static_cast<double>(batch.pairs) * batch.mean() + z.x + z.y;
    batch.set(0, {static_cast<float>(total), z.x - z.y});
  } else if (2 * k <= batch.pairs) {
    const float2 low = batch.at_work(k);
    const float2 high = conjugate(batch.at_work(batch.pairs - k));
    const float2 even = 0.5F * (low + high);
    const float2 odd = conjugate(batch.twiddle(k)) * times_i(0.5F * (high - low));
    batch.set(batch.pairs - k, conjugate(even - odd));
    batch.set(k, even + odd);
  }
}

// The inverse of separate_kernel. It leaves out the mean and scales by 1 / N.
__global__ void combine_kernel(const __grid_constant__ Batch batch) {
  const auto scale = static_cast<float>(0.5 / static_cast<double>(batch.pairs));
  const Index k = global_thread();
  if (k == 0) {
    const float nyquist = scale * batch.get(0).y;
    batch.at_work(0) = {nyquist, -nyquist};
  } else if (2 * k <= batch.pairs) {
    const float2 low = scale * batch.get(k);
    const float2 high = scale * conjugate(batch.get(batch.pairs - k));
    const float2 odd = times_i(batch.twiddle(k) * (low - high));
    batch.at_work(batch.pairs - k) = conjugate(low + high - odd);
    batch.at_work(k) = low + high + odd;
  }
}

__global__ void restore_mean_kernel(const __grid_constant__ Batch batch) {
  if (const Index i = global_thread(); i < batch.pairs) {
    batch.set(i, batch.at_work(i) + float2{batch.mean(), batch.mean()});
  }
}

class CudaRealFft : public RealFft {
 public:
  CudaRealFft(const Stream& stream, Index samples)
      : stream_(stream),
        pairs_(samples / 2),
        batch_(batch_for(samples)),
        work_(stream.array<Complex>(batch_ * pairs_)),
        fft_(stream, pairs_, batch_),
        summer_(stream) {
    stream.zero(work_);
    stream.finish("prepare a transform");
  }

  void forward(DeviceRows<float> rows) override {
    for_batches(rows, summer_.run(rows), [&](const Batch& batch, unsigned count) {
      launch(stream_, remove_mean_kernel, all_pairs(count), kThreads, batch);
      fft_.forward(work_.data());
      launch(stream_, separate_kernel, half_the_pairs(count), kThreads, batch);
    });
  }

  void inverse(DeviceRows<float> rows) override {
    for_batches(rows, summer_.run(rows.take_columns({0, 1})),
                [&](const Batch& batch, unsigned count) {
                  launch(stream_, combine_kernel, half_the_pairs(count), kThreads, batch);
                  fft_.inverse(work_.data());
                  launch(stream_, restore_mean_kernel, all_pairs(count), kThreads, batch);
                });
  }

 private:
  dim3 all_pairs(unsigned rows) const { return {blocks_for(pairs_, kThreads), rows}; }
  dim3 half_the_pairs(unsigned rows) const { return {blocks_for(pairs_ / 2 + 1, kThreads), rows}; }

  /// totals[row] is the sum of that row's time samples.
  template <class Transform>
  void for_batches(DeviceRows<float> rows, const std::vector<double>& totals,
                   const Transform& transform) const {
    require(rows.columns() == 2 * pairs_, "the rows must have the planned length");
    for (Index first = 0; first < rows.rows(); first += batch_) {
      const Index count = std::min(batch_, rows.rows() - first);
      Batch batch{rows.row_data(first), rows.stride(), as_float2(work_.data()), pairs_, {}};
      for (Index row = 0; row < count; ++row) {
        batch.means[row] = static_cast<float>(totals[first + row] / (2.0 * pairs_));
      }
      transform(batch, count);
    }
    stream_.finish("transform a series");
  }

  const Stream& stream_;
  Index pairs_;
  Index batch_;
  Array<Complex> work_;
  ComplexFft fft_;
  RowSummer summer_;
};

}  // namespace

template <>
std::unique_ptr<RealFft> Stages::make<RealFft>(const Stream& stream, const RealFft::Spec& spec) {
  require(spec.samples > 0 && spec.samples % 2 == 0, "a real transform needs an even length");
  return std::make_unique<CudaRealFft>(stream, spec.samples);
}

template <>
Footprint Stages::footprint<RealFft>(const Device& device, const RealFft::Spec& spec) {
  const Index batch = batch_for(spec.samples);
  return {batch * spec.samples * kBytes<float> +
          ComplexFft::workspace_bytes(device, spec.samples / 2, batch)};
}

}  // namespace stretto::gpu
