// A thread makes one sum, and a warp's threads take neighbouring subbands, so that together they
// read whole spectra. The sums are transposed in shared memory and written directly to pinned
// memory. The bus to the host limits the speed.
#include <algorithm>
#include <cstdint>

#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/raw/packing.hpp"
#include "stretto/rfi/subband_series.hpp"

namespace stretto::gpu {
namespace {

constexpr Index kPieceSamples = 8192;

static_assert(SubbandGrid::kMaxSubbands == kWarp);

/// Loads `AtOnce` units at a time. An int cannot overflow: a subband has at most 2^13 channels of
/// 16 bits.
template <class P, int AtOnce>
__device__ __forceinline__ auto sum_units(const typename P::Unit* units, int count) {
  struct alignas(AtOnce * sizeof(*units)) Vector {
    typename P::Unit units[AtOnce];
  };
  std::conditional_t<P::kIsReal, double, int> sum = 0;
  for (int i = 0; i < count / AtOnce; ++i) {
    const Vector vector = reinterpret_cast<const Vector*>(units)[i];
    unroll<AtOnce * P::kFields>([&](auto j) {
      sum += P::sample(vector.units[j.value / P::kFields], j.value % P::kFields);
    });
  }
  return sum;
}

// A block takes kWarp samples, one for each warp. `sums` is [subband][kPieceSamples].
template <class P>
__global__ void __launch_bounds__(kWarp* kWarp)
    sum_subbands_kernel(const typename P::Unit* units, RawLayout layout, int samples,
                        int downsample, float* sums) {
  __shared__ float tile[kWarp][kWarp + 1];  // [sample][subband]
  const SubbandGrid grid(layout);
  const int first = blockIdx.x * kWarp;
  if (const Index t = first + warp_id(); t < samples && lane_id() < grid.count()) {
    const Range own = grid.positions_of(lane_id(), layout);
    const int count = static_cast<int>(own.size()) / P::kFields;
    double sum = 0.0;
    for (Index spectrum = t * downsample; spectrum < (t + 1) * downsample; ++spectrum) {
      const auto* from = units + (spectrum * layout.channels + own.begin) / P::kFields;
      const bool has_vectors =
          (reinterpret_cast<std::uintptr_t>(from) | count * sizeof(*from)) % sizeof(uint4) == 0;
      sum += has_vectors ? sum_units<P, sizeof(uint4) / sizeof(*from)>(from, count)
                         : sum_units<P, 1>(from, count);
    }
    tile[warp_id()][lane_id()] = static_cast<float>(sum);
  }
  __syncthreads();
  if (first + lane_id() < samples && warp_id() < grid.count()) {
    sums[warp_id() * kPieceSamples + first + lane_id()] = tile[lane_id()][warp_id()];
  }
}

template <class P>
class CudaSubbandSummer final : public SubbandSummer {
 public:
  CudaSubbandSummer(const Stream& stream, const RawLayout& layout)
      : stream_(stream),
        layout_(layout),
        sums_(stream.pinned_array<float>(SubbandGrid(layout).count() * kPieceSamples)) {}

  void run(DeviceRows<const std::byte> spectra, int downsample, HostRows<float> sums) override {
    require(spectra.rows() == sums.columns() * downsample &&
                sums.rows() == SubbandGrid(layout_).count() &&
                spectra.stride() == layout_.spectrum_bytes(),
            "each subband needs room for its sums");
    for (Index first = 0; first < sums.columns(); first += kPieceSamples) {
      const auto count = static_cast<int>(std::min(kPieceSamples, sums.columns() - first));
      launch(stream_, sum_subbands_kernel<P>, blocks_for(count, kWarp), kWarp * kWarp,
             reinterpret_cast<const typename P::Unit*>(spectra.row_data(first * downsample)),
             layout_, count, downsample, sums_.data());
      stream_.finish("sum subbands");
      for (Index subband = 0; subband < sums.rows(); ++subband) {
        std::copy_n(sums_.data() + subband * kPieceSamples, count, sums.row_data(subband) + first);
      }
    }
  }

 private:
  const Stream& stream_;
  RawLayout layout_;
  Array<float> sums_;  // Pinned.
};

}  // namespace

template <>
std::unique_ptr<SubbandSummer> Stages::make<SubbandSummer>(const Stream& stream,
                                                           const SubbandSummer::Spec& spec) {
  return with_packing(spec.layout.type, [&](auto packing) -> std::unique_ptr<SubbandSummer> {
    return std::make_unique<CudaSubbandSummer<decltype(packing)>>(stream, spec.layout);
  });
}

}  // namespace stretto::gpu
