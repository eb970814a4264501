// A thread keeps one channel's scales in registers, and decodes a run of spectra. Warps lie along a
// spectrum. The stores limit the speed.
#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/backend/sample_decoder.hpp"
#include "stretto/raw/packing.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 128;
constexpr int kRunSpectra = 16;

/// Reads one sample from each spectrum.
class Field {
 public:
  __device__ Field(const EncodedLayout& layout, int polarisation, int position) {
    const int bit = (polarisation * layout.channels + position) * layout.bits;
    byte_ = bit / 8;
    shift_ = layout.high_bits_first ? 8 - layout.bits - bit % 8 : bit % 8;
    mask_ = (1 << layout.bits) - 1;
    sign_bit_ = layout.is_signed ? 1 << (layout.bits - 1) : 0;
  }

  __device__ float of(const std::uint8_t* spectrum) const {
    return static_cast<float>(((spectrum[byte_] >> shift_ & mask_) ^ sign_bit_) - sign_bit_);
  }

 private:
  int byte_;
  int shift_;
  int mask_;
  int sign_bit_;
};

// Grid: [runs of spectra][positions].
template <class Value>
__global__ void decode_kernel(const std::uint8_t* __restrict__ encoded, EncodedLayout layout,
                              Index spectra, const ChannelScale* channels,
                              Value* __restrict__ decoded) {
  const int position = blockIdx.y * kThreads + threadIdx.x;
  if (position >= layout.channels) {
    return;
  }
  const ChannelScale own = channels[position];
  const Field fields[] = {{layout, static_cast<int>(layout.used.begin), position},
                          {layout, static_cast<int>(layout.used.end - 1), position}};
  const Index first = Index{blockIdx.x} * kRunSpectra;
#pragma unroll 8
  for (Index row = first; row < min(first + kRunSpectra, spectra); ++row) {
    const auto value = [&](int i) {
      const float sample = fields[i].of(encoded + row * layout.spectrum_bytes());
      return __fmul_rn(__fmul_rn(sample - own.zero, own.scales[i]) + own.offsets[i], own.weight);
    };
    decoded[row * layout.channels + position] =
        static_cast<Value>(layout.used.size() == 1 ? value(0) : value(0) + value(1));
  }
}

template <class Value>
class CudaSampleDecoder final : public SampleDecoder {
 public:
  CudaSampleDecoder(const Stream& stream, const EncodedLayout& layout)
      : stream_(stream), layout_(layout), channels_(stream.array<ChannelScale>(layout.channels)) {}

  void use_scales(std::span<const ChannelScale> channels) override {
    require(std::ssize(channels) == channels_.size(), "each channel needs its scales");
    stream_.copy(channels.data(), channels_.data(), static_cast<Index>(channels.size_bytes()));
    stream_.finish("upload scales");
  }

  void run(DeviceRows<const std::byte> encoded, DeviceRows<std::byte> decoded) override {
    require(encoded.rows() == decoded.rows() && encoded.stride() == layout_.spectrum_bytes() &&
                decoded.stride() == layout_.channels * kBytes<Value>,
            "the rows must be whole spectra");
    launch(stream_, decode_kernel<Value>,
           dim3(blocks_for(encoded.rows(), kRunSpectra), blocks_for(layout_.channels, kThreads)),
           kThreads, reinterpret_cast<const std::uint8_t*>(encoded.data()), layout_, encoded.rows(),
           channels_.data(), reinterpret_cast<Value*>(decoded.data()));
    stream_.finish("decode spectra");
  }

 private:
  const Stream& stream_;
  EncodedLayout layout_;
  Array<ChannelScale> channels_;
};

}  // namespace

template <>
std::unique_ptr<SampleDecoder> Stages::make<SampleDecoder>(const Stream& stream,
                                                           const SampleDecoder::Spec& spec) {
  require(sample_bits(spec.type) >= 8, "decoded samples fill whole bytes");
  return with_packing(spec.type, [&](auto packing) -> std::unique_ptr<SampleDecoder> {
    using Value = typename decltype(packing)::Unit;
    return std::make_unique<CudaSampleDecoder<Value>>(stream, spec.encoded);
  });
}

}  // namespace stretto::gpu
