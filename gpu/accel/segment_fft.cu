// One team of warps per segment; memory-bound.
#include "accel/correlation_bands.hpp"
#include "accel/segment_fft.cuh"
#include "accel/team_fft.cuh"
#include "backend/complex_fft.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/peak_finder.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = kLongTeamWarps * kWarp;

template <int Warps>
__global__ void __launch_bounds__(kThreads)
    transform_kernel(SegmentTransform kind, SegmentSource source, float2* out) {
  using Fft = TeamFft<Warps>;
  __shared__ FftTwiddles twiddles;
  __shared__ FftScratch scratch[kLongTeamWarps];
  fill_twiddles(twiddles);
  const Index segment = Index{blockIdx.x} * Fft::teams() + Fft::team();
  if (segment >= source.count) {
    return;
  }
  // Conjugating before and after turns the inverse transform into the forward one.
  const float sign = kind == SegmentTransform::forward_to_pairs ? -1.0F : 1.0F;
  const auto orient = [sign](float2 value) { return float2{value.x, sign * value.y}; };
  FftPoints v;
  Fft(twiddles, scratch).inverse(v, [&](auto pair, float2& a, float2& b) {
    const Index index = source.first + segment * source.step + Fft::input_index(pair.value);
    a = orient(source.row[index]);
    b = orient(source.row[index + Fft::kLength / 2]);
    butterfly(a, b);
  });
  float2* row = out + segment * Fft::kLength;
  unroll<kFftPairs>([&](auto slot) {
    const int index = Fft::first_output() + Fft::output_offset(slot.value);
    const float2 a = orient(v[slot.value]);
    const float2 b = orient(v[slot.value + kFftPairs]);
    if (kind == SegmentTransform::inverse) {
      row[index] = a;
      row[index + Fft::kLength / 2] = b;
    } else {
      *reinterpret_cast<float4*>(row + Fft::pair_order(index)) = {a.x, a.y, b.x, b.y};
    }
  });
}

class CudaBatchFft : public BatchFft {
 public:
  CudaBatchFft(const Stream& stream, int length, Index rows)
      : stream_(stream), length_(length), rows_(rows) {
    if (stream.device().method() == CorrelationMethod::cufft) {
      cufft_ = std::make_unique<ComplexFft>(stream, length, rows);
    }
  }

  void run(DeviceRows<const Complex> from, DeviceRows<Complex> to) override {
    require(from.rows() == rows_ && to.rows() == rows_ && from.stride() == length_ &&
                to.stride() == length_,
            "the rows must have the planned shape");
    if (cufft_) {
      cufft_->inverse(from.data(), to.data());
    } else {
      transform_segments(stream_, SegmentTransform::inverse, length_,
                         {PaddedRow({from.data(), 1, rows_ * length_}), 0, length_, rows_},
                         to.data());
    }
    stream_.finish("transform segments");
  }

 private:
  const Stream& stream_;
  int length_;
  Index rows_;
  std::unique_ptr<ComplexFft> cufft_;
};

}  // namespace

void transform_segments(const Stream& stream, SegmentTransform kind, int length,
                        const SegmentSource& source, Complex* out) {
  require(length == kShortSegment || length == kLongSegment, "a segment has one of two lengths");
  launch(stream, length == kShortSegment ? transform_kernel<1> : transform_kernel<kLongTeamWarps>,
         blocks_for(source.count, kLongSegment / length), kThreads, kind, source, as_float2(out));
}

template <>
std::unique_ptr<BatchFft> Stages::make<BatchFft>(const Stream& stream, const BatchFft::Spec& spec) {
  return std::make_unique<CudaBatchFft>(stream, spec.length, spec.rows);
}

}  // namespace stretto::gpu
