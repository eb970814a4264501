// A thread keeps one channel's ramp in registers, and levels a run of spectra. Warps lie along a
// spectrum. The block was just uploaded, so it is mostly in L2, and the stores limit the speed.
#include <algorithm>
#include <vector>

#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/raw/packing.hpp"
#include "stretto/rfi/leveller.hpp"
#include "stretto/rfi/subband_series.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 128;
constexpr int kRunSpectra = 16;

struct LevellingTables {
  const ChannelRamp* ramps;      // [position]
  const std::uint8_t* subbands;  // [position]
  const Blank* blanks;           // [spectrum], or null.
};

// Grid: [runs of spectra][positions].
template <class P>
__global__ void level_kernel(const std::byte* raw, RawLayout layout, int spectra,
                             Index first_spectrum, LevellingTables tables, std::uint8_t* levelled) {
  const int position = blockIdx.x * kThreads + threadIdx.x;
  if (position >= layout.channels) {
    return;
  }
  const auto* units = reinterpret_cast<const typename P::Unit*>(raw) + position / P::kFields;
  const int field = position % P::kFields ^ (layout.high_bits_first ? P::kFields - 1 : 0);
  const ChannelRamp ramp = tables.ramps[position];
  const unsigned subband_bit = 1U << tables.subbands[position];
  const int first = blockIdx.y * kRunSpectra;
#pragma unroll 4
  for (int row = first; row < min(first + kRunSpectra, spectra); ++row) {
    const Index start = Index{row} * layout.channels;
    const auto time = static_cast<float>(row);
    const auto sample = static_cast<float>(P::sample(units[start / P::kFields], field));
    float value = __fmul_rn(sample - (ramp.baseline + __fmul_rn(time, ramp.baseline_step)),
                            ramp.scale + __fmul_rn(time, ramp.scale_step));
    if (tables.blanks != nullptr && (tables.blanks[row].subbands & subband_bit) != 0) {
      value = tables.blanks[row].level;
    }
    value += kLevelledZero + dither(first_spectrum + row, position);
    levelled[start + position] = static_cast<std::uint8_t>(fminf(fmaxf(value, 0.0F), 255.0F));
  }
}

std::vector<std::uint8_t> subbands_by_position(const RawLayout& layout) {
  const SubbandGrid grid(levelled_layout(layout));
  std::vector<std::uint8_t> subbands(layout.channels);
  for (int subband = 0; subband < grid.count(); ++subband) {
    const Range own = grid.positions_of(subband, layout);
    std::fill_n(subbands.begin() + own.begin, own.size(), subband);
  }
  return subbands;
}

class CudaLeveller final : public Leveller {
 public:
  CudaLeveller(const Stream& stream, const Spec& spec)
      : stream_(stream),
        layout_(spec.layout),
        ramps_(stream.array<ChannelRamp>(spec.layout.channels)),
        subbands_(stream.upload(subbands_by_position(spec.layout))),
        blanks_(stream.array<Blank>(spec.max_spectra)) {}

  void run(DeviceRows<const std::byte> raw, Index first_spectrum,
           std::span<const ChannelRamp> ramps, std::span<const Blank> blanks,
           DeviceRows<std::byte> levelled) override {
    require(std::ssize(ramps) == layout_.channels && levelled.rows() == raw.rows() &&
                raw.rows() <= blanks_.size() &&
                (blanks.empty() || std::ssize(blanks) == raw.rows()),
            "levelling needs a ramp for each channel, and a row for each spectrum");
    stream_.copy(ramps.data(), ramps_.data(), static_cast<Index>(ramps.size_bytes()));
    if (!blanks.empty()) {
      stream_.copy(blanks.data(), blanks_.data(), static_cast<Index>(blanks.size_bytes()));
    }
    const auto kernel =
        with_packing(layout_.type, [](auto packing) { return &level_kernel<decltype(packing)>; });
    launch(
        stream_, kernel,
        dim3(blocks_for(layout_.channels, kThreads), blocks_for(raw.rows(), kRunSpectra)), kThreads,
        raw.data(), layout_, static_cast<int>(raw.rows()), first_spectrum,
        LevellingTables{ramps_.data(), subbands_.data(), blanks.empty() ? nullptr : blanks_.data()},
        reinterpret_cast<std::uint8_t*>(levelled.data()));
    stream_.finish("level spectra");
  }

 private:
  const Stream& stream_;
  RawLayout layout_;
  Array<ChannelRamp> ramps_;
  Array<std::uint8_t> subbands_;
  Array<Blank> blanks_;
};

}  // namespace

template <>
std::unique_ptr<Leveller> Stages::make<Leveller>(const Stream& stream, const Leveller::Spec& spec) {
  return std::make_unique<CudaLeveller>(stream, spec);
}

}  // namespace stretto::gpu
