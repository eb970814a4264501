// Channels are gathered two to a row, as its real and imaginary parts, and scaled to unit variance.
// cuFFT transforms a batch of rows, and one block measures each channel. All are memory-bound.
#include <algorithm>

#include "backend/argmax_key.cuh"
#include "backend/complex_fft.hpp"
#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/raw/packing.hpp"
#include "stretto/rfi/rfi_stats.hpp"

namespace stretto::gpu {
namespace {

constexpr int kRowThreads = kWarp * kWarp;
constexpr int kTileWarps = 8;

/// The batch size ignores the memory budget, because cuFFT's rounding may depend on the batch size.
Index batch_rows(const RawLayout& layout, Index spectra) {
  constexpr Index kBatchBytes = 32 * kMebibyte;
  return std::clamp<Index>(kBatchBytes / (spectra * kBytes<Complex>), 1,
                           ceil_div(layout.channels, 2));
}

/// Returns the sample stored at `position` in a spectrum, or 0 beyond its end.
template <class Packing>
__device__ float sample_at(const RawLayout& layout, const std::byte* spectrum, int position) {
  if (position >= layout.channels) {
    return 0.0F;
  }
  const auto* units = reinterpret_cast<const typename Packing::Unit*>(spectrum);
  const int flip = layout.high_bits_first ? Packing::kFields - 1 : 0;
  return static_cast<float>(
      Packing::sample(units[position / Packing::kFields], (position % Packing::kFields) ^ flip));
}

/// A block transposes a tile of kWarp spectra (along x) by kWarp rows (along y).
template <class Packing>
__global__ void gather_kernel(RawLayout layout, const std::byte* interval, Index spectra,
                              int first_row, int row_count, float2* rows) {
  __shared__ float2 tile[kWarp][kWarp + 1];  // [spectrum][row]
  const Index tile_time = Index{blockIdx.x} * kWarp;
  const int tile_row = static_cast<int>(blockIdx.y) * kWarp;
  const int position = 2 * (first_row + tile_row + lane_id());
  for (int i = warp_id(); i < kWarp && tile_time + i < spectra; i += kTileWarps) {
    const std::byte* spectrum = interval + (tile_time + i) * layout.spectrum_bytes();
    tile[i][lane_id()] = make_float2(sample_at<Packing>(layout, spectrum, position),
                                     sample_at<Packing>(layout, spectrum, position + 1));
  }
  __syncthreads();
  const Index time = tile_time + lane_id();
  for (int i = warp_id(); i < kWarp && tile_row + i < row_count; i += kTileWarps) {
    if (time < spectra) {
      rows[(tile_row + i) * spectra + time] = tile[lane_id()][i];
    }
  }
}

/// Each block measures one channel, the real (y = 0) or imaginary (y = 1) part of row x, and scales
/// it to mean 0 and deviation 1 (0 if it is constant).
__global__ void __launch_bounds__(kRowThreads)
    standardise_kernel(float* rows, Index spectra, IntervalStats* cells) {
  float* values = rows + 2 * spectra * blockIdx.x + blockIdx.y;
  // Subtracting the first sample limits cancellation, and makes a constant's sums exactly 0.
  const double origin = values[0];
  double sum = 0.0;
  double squares = 0.0;
  for (Index t = threadIdx.x; t < spectra; t += kRowThreads) {
    const double offset = values[2 * t] - origin;
    sum += offset;
    squares += offset * offset;
  }
  const auto add = [](double a, double b) { return a + b; };
  sum = block_reduce(sum, add);
  squares = block_reduce(squares, add);
  const auto count = static_cast<double>(spectra);
  const double deviation = sqrt(fmax((squares - sum * sum / count) / (count - 1.0), 0.0));
  const double mean = origin + sum / count;
  const double scale = deviation > 0.0 ? 1.0 / deviation : 0.0;
  for (Index t = threadIdx.x; t < spectra; t += kRowThreads) {
    values[2 * t] = static_cast<float>((values[2 * t] - mean) * scale);
  }
  if (threadIdx.x == 0) {
    IntervalStats& cell = cells[2 * blockIdx.x + blockIdx.y];
    cell.mean = static_cast<float>(mean);
    cell.deviation = static_cast<float>(deviation);
  }
}

/// Each block finds one channel's highest power, on the same grid. The spectra of a row's two
/// channels are (Z_k + conj Z_-k) / 2 and (Z_k - conj Z_-k) / 2i.
__global__ void __launch_bounds__(kRowThreads)
    power_kernel(const float2* rows, Index spectra, IntervalStats* cells) {
  const float2* transform = rows + spectra * blockIdx.x;
  const float sign = blockIdx.y == 0 ? 1.0F : -1.0F;
  const auto twice_bin = [&](Index k) {
    return transform[k] + sign * conjugate(transform[spectra - k]);
  };
  const auto higher = [](ArgmaxKey a, ArgmaxKey b) { return a > b ? a : b; };
  ArgmaxKey highest = 0;
  for (Index k = RfiStats::kLowestBin + threadIdx.x; k <= spectra / 2; k += kRowThreads) {
    highest = higher(highest, make_key(power_of(twice_bin(k)), k));
  }
  highest = block_reduce(highest, higher);
  if (threadIdx.x == 0) {
    IntervalStats& cell = cells[2 * blockIdx.x + blockIdx.y];
    cell.max_power =
        cell.deviation > 0.0F ? key_power(highest) / static_cast<float>(4 * spectra) : 0.0F;
    cell.peak_bin = key_point(highest);
    const float2 peak = twice_bin(cell.peak_bin);
    cell.peak_phase_rad = blockIdx.y == 0 ? atan2f(peak.y, peak.x) : atan2f(-peak.x, peak.y);
  }
}

class CudaRfiStats final : public RfiStats {
 public:
  CudaRfiStats(const Stream& stream, const RawLayout& layout, Index spectra)
      : RfiStats(layout, spectra),
        stream_(stream),
        batch_(static_cast<int>(batch_rows(layout, spectra))),
        rows_(stream.array<Complex>(batch_ * spectra)),
        cells_(stream.array<IntervalStats>(round_up(layout.channels, 2))),
        fft_(stream, spectra, batch_) {}

 private:
  void measure(const std::byte* interval, std::span<IntervalStats> cells) override {
    const auto gather =
        with_packing(layout().type, [](auto packing) { return &gather_kernel<decltype(packing)>; });
    const int all_rows = static_cast<int>(cells_.size() / 2);
    for (int first = 0; first < all_rows; first += batch_) {
      // In a short last batch, cuFFT also transforms the stale rows, whose results are ignored.
      const int count = std::min(batch_, all_rows - first);
      IntervalStats* own = cells_.data() + 2 * first;
      launch(stream_, gather, dim3(blocks_for(spectra(), kWarp), blocks_for(count, kWarp)),
             kTileWarps * kWarp, layout(), interval, spectra(), first, count,
             as_float2(rows_.data()));
      launch(stream_, standardise_kernel, dim3(count, 2), kRowThreads,
             reinterpret_cast<float*>(rows_.data()), spectra(), own);
      fft_.forward(rows_.data());
      launch(stream_, power_kernel, dim3(count, 2), kRowThreads, as_float2(rows_.data()), spectra(),
             own);
    }
    stream_.copy(cells_.data(), cells.data(), std::ssize(cells) * kBytes<IntervalStats>);
    stream_.finish("measure an interval");
  }

  const Stream& stream_;
  int batch_;
  Array<Complex> rows_;
  Array<IntervalStats> cells_;
  ComplexFft fft_;
};

}  // namespace

template <>
std::unique_ptr<RfiStats> Stages::make<RfiStats>(const Stream& stream, const RfiStats::Spec& spec) {
  return std::make_unique<CudaRfiStats>(stream, spec.layout, spec.spectra);
}

template <>
Footprint Stages::footprint<RfiStats>(const Device& device, const RfiStats::Spec& spec) {
  const Index batch = batch_rows(spec.layout, spec.spectra);
  return {batch * spec.spectra * kBytes<Complex> +
          round_up(spec.layout.channels, 2) * kBytes<IntervalStats> +
          ComplexFft::workspace_bytes(device, spec.spectra, batch)};
}

}  // namespace stretto::gpu
