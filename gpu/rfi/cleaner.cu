// Each kernel reads a block of spectra once, with warps along a spectrum, and is memory-bound. The
// data were just uploaded, so they are mostly in L2. Sums are written directly to pinned memory.
#include <algorithm>

#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/raw/packing.hpp"
#include "stretto/rfi/cleaner.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
constexpr int kColumnWarps = 32;
constexpr int kColumnThreads = kColumnWarps * kWarp;
constexpr int kReplacedRows = 16;

/// A contiguous block of spectra: one row per spectrum, and one column per packed unit.
template <class Unit>
struct Block {
  Unit* units;
  int rows;
  int columns;

  __device__ Unit& at(int row, int column) const { return units[Index{row} * columns + column]; }
};

/// An int cannot overflow: a thread adds fewer than 2^15 samples of at most 16 bits.
template <class P>
using ThreadSum = std::conditional_t<P::kIsReal, double, int>;

// One warp per spectrum.
template <class P>
__global__ void sum_spectra_kernel(Block<const typename P::Unit> block, double* sums) {
  const int row = blockIdx.x * kWarps + warp_id();
  if (row >= block.rows) {
    return;
  }
  ThreadSum<P> sum = 0;
#pragma unroll 8
  for (int column = lane_id(); column < block.columns; column += kWarp) {
    const auto unit = block.at(row, column);
    for (int field = 0; field < P::kFields; ++field) {
      sum += P::sample(unit, field);
    }
  }
  const double total = warp_sum(static_cast<double>(sum));
  if (lane_id() == 0) {
    sums[row] = total;
  }
}

// A thread block takes 32 columns. Its warps interleave over the spectra; warp 0 adds their sums.
template <class P>
__global__ void __launch_bounds__(kColumnThreads)
    sum_channels_kernel(Block<const typename P::Unit> block, RawLayout layout,
                        const std::uint8_t* chosen, double* sums) {
  __shared__ ThreadSum<P> parts[P::kFields][kColumnWarps][kWarp];
  const int column = blockIdx.x * kWarp + lane_id();
  ThreadSum<P> own[P::kFields] = {};
  if (column < block.columns) {
#pragma unroll 4
    for (int row = warp_id(); row < block.rows; row += kColumnWarps) {
      const auto unit = block.at(row, column);
      const bool counts = chosen[row] != 0;
      for (int field = 0; field < P::kFields; ++field) {
        own[field] += counts ? P::sample(unit, field) : 0;
      }
    }
  }
  for (int field = 0; field < P::kFields; ++field) {
    parts[field][warp_id()][lane_id()] = own[field];
  }
  __syncthreads();
  if (warp_id() != 0 || column >= block.columns) {
    return;
  }
  for (int field = 0; field < P::kFields; ++field) {
    ThreadSum<P> total = 0;
    for (int warp = 0; warp < kColumnWarps; ++warp) {
      total += parts[field][warp][lane_id()];
    }
    sums[layout.position(P::position(layout, column, field))] = total;
  }
}

// Grid: [runs of spectra][bytes]. Bytes with no bits to replace are skipped.
__global__ void replace_kernel(Block<std::uint8_t> block, const std::uint8_t* chosen,
                               const std::uint8_t* bits, const std::uint8_t* levels) {
  const int column = blockIdx.x * kThreads + threadIdx.x;
  if (column >= block.columns || bits[column] == 0) {
    return;
  }
  const unsigned taken = bits[column];
  const unsigned level = levels[column] & taken;
  const int first = blockIdx.y * kReplacedRows;
  for (int row = first; row < min(first + kReplacedRows, block.rows); ++row) {
    if (chosen[row] != 0) {
      std::uint8_t& byte = block.at(row, column);
      byte = taken == 0xFF ? level : (byte & ~taken) | level;
    }
  }
}

// Grid: [spectrum][columns].
template <class P>
__global__ void subtract_kernel(Block<const typename P::Unit> block, RawLayout layout,
                                const float* amounts, const float* weights, float* result,
                                Index result_stride) {
  const int column = blockIdx.x * kThreads + threadIdx.x;
  const int row = blockIdx.y;
  if (column >= block.columns) {
    return;
  }
  const auto unit = block.at(row, column);
  for (int field = 0; field < P::kFields; ++field) {
    const int channel = layout.position(P::position(layout, column, field));
    result[row * result_stride + channel] = __fsub_rn(static_cast<float>(P::sample(unit, field)),
                                                      __fmul_rn(amounts[row], weights[channel]));
  }
}

template <class Unit, class Byte>
Block<Unit> block_of(DeviceRows<Byte> spectra) {
  return {reinterpret_cast<Unit*>(spectra.data()), static_cast<int>(spectra.rows()),
          static_cast<int>(spectra.columns() / kBytes<Unit>)};
}

template <class P>
class CudaCleaner final : public Cleaner {
 public:
  static_assert(kMaxInputSpectra <= kMaxGridRows && kMaxChannels / kWarp <= kMaxInputSpectra);

  CudaCleaner(const Stream& stream, const RawLayout& layout, Index max_spectra)
      : Cleaner(layout, max_spectra),
        stream_(stream),
        chosen_(stream.array<std::uint8_t>(max_spectra)),
        bits_(stream.array<std::uint8_t>(layout.spectrum_bytes())),
        levels_(stream.array<std::uint8_t>(layout.spectrum_bytes())),
        amounts_(stream.array<float>(max_spectra)),
        weights_(stream.array<float>(layout.channels)),
        sums_(stream.pinned_array<double>(std::max<Index>(max_spectra, layout.channels))) {}

  void sum_spectra(DeviceRows<const std::byte> spectra, std::span<double> sums) override {
    require_block(spectra, sums.size());
    launch(stream_, sum_spectra_kernel<P>, blocks_for(spectra.rows(), kWarps), kThreads,
           block_of<const Unit>(spectra), sums_.data());
    stream_.finish("sum spectra");
    std::copy_n(sums_.data(), sums.size(), sums.begin());
  }

  void sum_channels(DeviceRows<const std::byte> spectra, std::span<const std::uint8_t> chosen,
                    std::span<double> sums) override {
    require_block(spectra, chosen.size());
    require_channels(std::ssize(sums));
    const Block<const Unit> block = block_of<const Unit>(spectra);
    launch(stream_, sum_channels_kernel<P>, blocks_for(block.columns, kWarp), kColumnThreads, block,
           layout(), send(chosen, chosen_), sums_.data());
    stream_.finish("sum channels");
    std::copy_n(sums_.data(), sums.size(), sums.begin());
  }

  void replace(DeviceRows<std::byte> spectra, std::span<const std::uint8_t> chosen,
               std::span<const std::byte> bits, std::span<const std::byte> levels) override {
    require_block(spectra, chosen.size());
    require_spectrum(bits);
    require_spectrum(levels);
    launch(stream_, replace_kernel,
           dim3(blocks_for(spectra.columns(), kThreads), blocks_for(spectra.rows(), kReplacedRows)),
           kThreads, block_of<std::uint8_t>(spectra), send(chosen, chosen_), send(bits, bits_),
           send(levels, levels_));
    stream_.finish("replace samples");
  }

  void subtract(DeviceRows<const std::byte> spectra, std::span<const float> amounts,
                std::span<const float> weights, DeviceRows<float> result) override {
    require_block(spectra, amounts.size());
    require_channels(std::ssize(weights));
    require_channels(result.columns());
    require(result.rows() == spectra.rows(), "each spectrum needs a row of the result");
    const Block<const Unit> block = block_of<const Unit>(spectra);
    launch(stream_, subtract_kernel<P>, dim3(blocks_for(block.columns, kThreads), block.rows),
           kThreads, block, layout(), send(amounts, amounts_), send(weights, weights_),
           result.data(), result.stride());
    stream_.finish("subtract from spectra");
  }

 private:
  using Unit = typename P::Unit;

  /// Queues a copy to the device, and returns the device address.
  template <class From, class To>
  const To* send(std::span<const From> values, const Array<To>& place) const {
    stream_.copy(values.data(), place.data(), static_cast<Index>(values.size_bytes()));
    return place.data();
  }

  const Stream& stream_;
  Array<std::uint8_t> chosen_;
  Array<std::uint8_t> bits_;
  Array<std::uint8_t> levels_;
  Array<float> amounts_;
  Array<float> weights_;
  Array<double> sums_;  // Pinned.
};

}  // namespace

template <>
std::unique_ptr<Cleaner> Stages::make<Cleaner>(const Stream& stream, const Cleaner::Spec& spec) {
  return with_packing(spec.layout.type, [&](auto packing) -> std::unique_ptr<Cleaner> {
    return std::make_unique<CudaCleaner<decltype(packing)>>(stream, spec.layout, spec.max_spectra);
  });
}

}  // namespace stretto::gpu
