// Transposes (corner-turns) packed spectra into a ring per channel. A thread fills 32 bytes of one
// ring, so a warp reads along a spectrum and each thread writes a whole sector. The warps of a
// block take consecutive times. The kernel is memory-bound.
#include "backend/kernel.cuh"
#include "dedisp/dedispersion_kernels.hpp"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarp;
constexpr int kRunBytes = 32;

struct UnpackWork {
  const std::byte* spectra;
  RawLayout layout;
  int downsample;
  Range samples;
  Rings rings;
};

/// Reads one channel of packed spectra. Raw is the type that is loaded from memory.
template <class Raw>
class ChannelReader {
 public:
  /// Sums the spectra of one downsampled sample: exactly for integers, and nearly so for floats.
  using Sum = std::conditional_t<std::is_floating_point_v<Raw>, double, unsigned>;

  __device__ ChannelReader(const UnpackWork& work, int position) : downsample_(work.downsample) {
    const int bits = sample_bits(work.layout.type);
    const int first_bit = position * bits % 8;
    first_ = reinterpret_cast<const Raw*>(work.spectra + position * bits / 8);
    stride_ = work.layout.spectrum_bytes() / sizeof(Raw);
    shift_ = bits < 8 && work.layout.high_bits_first ? 8 - bits - first_bit : first_bit;
    mask_ = ~0U >> (32 - bits);
    bias_ = sample_bias(work.layout.type);
  }

  /// Reads Count samples from sample `first` of the spectra. Only integer outputs keep the bias.
  template <class Sample, int Count>
  __device__ void read(Index first, Sample (&samples)[Count]) const {
    const Raw* raw = first_ + first * downsample_ * stride_;
    const Index step = Index{downsample_} * stride_;
    Sum sums[Count];
    unroll<Count>([&](auto i) { sums[i.value] = value_of(raw + i.value * step); });
#pragma unroll 1
    for (int j = 1; j < downsample_; ++j) {
      raw += stride_;
      unroll<Count>([&](auto i) { sums[i.value] += value_of(raw + i.value * step); });
    }
    unroll<Count>([&](auto i) {
      if constexpr (std::is_floating_point_v<Sample> && std::is_integral_v<Raw>) {
        samples[i.value] = static_cast<int>(sums[i.value] - bias_ * downsample_);
      } else {
        samples[i.value] = sums[i.value];
      }
    });
  }

 private:
  __device__ Sum value_of(const Raw* raw) const {
    if constexpr (std::is_floating_point_v<Raw>) {
      return __ldg(raw);
    } else {
      return (__ldg(raw) >> shift_ & mask_) ^ bias_;
    }
  }

  int downsample_;
  const Raw* first_;
  int stride_;
  int shift_;
  unsigned mask_;
  unsigned bias_;
};

/// Count samples, aligned so that they can be written with vector stores.
template <class Sample, int Count>
struct alignas(Count > 1 ? 16 : sizeof(Sample)) Run {
  Sample samples[Count];
};

// Grid: [channels][runs]. Runs are aligned in the ring, so the first and last may be partial.
template <class Raw, class Sample>
__global__ void __launch_bounds__(kThreads) unpack_kernel(const __grid_constant__ UnpackWork work) {
  constexpr int kRun = kRunBytes / sizeof(Sample);
  const int position = blockIdx.y * kWarp + lane_id();
  const Index first = (work.samples.begin / kRun + blockIdx.x * kWarps + warp_id()) * kRun;
  const Range own = intersect({first, first + kRun}, work.samples);
  if (position >= work.layout.channels || own.empty()) {
    return;
  }
  const ChannelReader<Raw> reader(work, position);
  const int place = first % work.rings.capacity;
  Sample* ring = static_cast<Sample*>(work.rings.samples) +
                 work.layout.position(position) * work.rings.pitch() + place;
  const auto copy_piece = [&]<class Piece>(Piece piece, int offset) {
    reader.read(first + offset - work.samples.begin, piece.samples);
    *reinterpret_cast<Piece*>(ring + offset) = piece;
    if (place < Rings::kMirror) {
      *reinterpret_cast<Piece*>(ring + offset + work.rings.capacity) = piece;
    }
  };
  if (own.size() == kRun) {
    copy_piece(Run<Sample, kRun>{}, 0);
  } else {
    for (int offset = own.begin - first; offset < own.end - first; ++offset) {
      copy_piece(Run<Sample, 1>{}, offset);
    }
  }
}

template <class Raw, class Sample>
void launch_unpack(const Stream& stream, const UnpackWork& work) {
  constexpr Index kRun = kRunBytes / sizeof(Sample);
  const Index runs = ceil_div(work.samples.end, kRun) - work.samples.begin / kRun;
  launch(stream, unpack_kernel<Raw, Sample>,
         dim3(blocks_for(runs, kWarps), blocks_for(work.layout.channels, kWarp)), kWarps * kWarp,
         work);
}

template <class Sample>
void launch_for_integers(const Stream& stream, const UnpackWork& work) {
  if (sample_bits(work.layout.type) <= 8) {
    launch_unpack<std::uint8_t, Sample>(stream, work);
  } else if constexpr (sizeof(Sample) == 4) {
    launch_unpack<std::uint16_t, Sample>(stream, work);
  } else {
    require(false, "16-bit samples need 32-bit rings");
  }
}

}  // namespace

void unpack_spectra(const Stream& stream, const RawLayout& layout, int downsample,
                    Index first_sample, DeviceRows<const std::byte> spectra, const Rings& rings) {
  // If there are more samples than a ring holds, only the last are kept.
  const Index samples = spectra.rows() / downsample;
  const Index skipped = std::max<Index>(0, samples - rings.capacity);
  const UnpackWork work{spectra.row_data(skipped * downsample),
                        layout,
                        downsample,
                        {first_sample + skipped, first_sample + samples},
                        rings};
  switch (rings.type) {
    case RingType::u8:
      return launch_for_integers<std::uint8_t>(stream, work);
    case RingType::u16:
      return launch_for_integers<std::uint16_t>(stream, work);
    case RingType::u32:
      return launch_for_integers<std::uint32_t>(stream, work);
    case RingType::f32:
      return layout.type == SampleType::f32 ? launch_unpack<float, float>(stream, work)
                                            : launch_for_integers<float>(stream, work);
  }
}

}  // namespace stretto::gpu
