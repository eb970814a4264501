// The kernels that both correlation methods share, and the Correlator stage.
#include "accel/correlation.cuh"
#include "backend/stages.hpp"
#include "stretto/accel/peak_finder.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;

// Grid: [quad][parity and member][position]. It runs only when a plan is set up.
template <bool Jerk>
__global__ void place_kernel(BankView bank, Band band, float scale, float2* table, int layer) {
  const int w_index = Jerk ? layer : 0;
  const int z_index = z_index_of(band.quads.begin + blockIdx.z, blockIdx.y % kQuad);
  const int parity = blockIdx.y / kQuad;
  const int position = global_thread();
  const int tap = position - band.lead - first_tap_bin(parity, z_index, w_index);
  float2 value{};
  if (abs(z_index) <= bank.max_z_index && 0 <= tap &&
      tap < 2 * template_half_width(z_index, w_index)) {
    value = scale * reinterpret_cast<const float2*>(bank.taps(z_index, parity, w_index))[tap];
  }
  table[Index{blockIdx.z * gridDim.y + blockIdx.y} * band.length + position] = value;
}

// One warp per segment; memory-bound.
__global__ void error_kernel(PaddedRow spectrum, Band band, Index first_bin, Index segments,
                             float* floors) {
  // Relative to sqrt(the segment's total power). The worst case is a few ulps of an isolated spike.
  constexpr float kRelativeError = 0x1p-20F;
  if (const Index segment = global_thread() / kWarp; segment < segments) {
    const Index first = first_bin + segment * band.step() - band.lead;
    float sum = 0.0F;
#pragma unroll 8
    for (int i = lane_id(); i < band.length; i += kWarp) {
      sum += power_of(spectrum[first + i]);
    }
    sum = warp_sum(sum);
    if (lane_id() == 0) {
      floors[segment] =
          (1.0F + 1.0F / kErrorSlack) * kRelativeError * kRelativeError * kBoundScale * sum;
    }
  }
}

class CudaCorrelator : public Correlator {
 public:
  CudaCorrelator(const Stream& stream, const TemplateBank& bank, Index bins)
      : stream_(stream), rows_(2 * bank.max_z_index() + 1) {
    const CorrelationMaker& maker = correlation_maker(stream.device());
    const DeviceBank taps(stream, bank);
    correlation_ =
        maker.make(stream, taps, 1.0F, maker.bytes(stream.device(), bank, bins).preferred);
  }

  void run(DeviceRows<const Complex> spectrum, int parity, DeviceRows<float> powers) override {
    require(powers.rows() == rows_ && powers.columns() == spectrum.columns(),
            "the plane must fit the bank and the spectrum");
    correlation_->write_powers(spectrum, parity, powers);
    stream_.finish("correlate a spectrum");
  }

 private:
  const Stream& stream_;
  Index rows_;
  std::unique_ptr<Correlation> correlation_;
};

}  // namespace

void place_templates(const Stream& stream, const BankView& bank, const Band& band, int w_index,
                     float power_scale, Complex* table) {
  launch(stream, w_index == 0 ? place_kernel<false> : place_kernel<true>,
         dim3(band.length / kThreads, 2 * kQuad, band.quads.size()), kThreads, bank, band,
         std::sqrt(power_scale) / band.length, as_float2(table), w_index);
}

void find_error_floors(const Stream& stream, DeviceRows<const Complex> spectrum, const Band& band,
                       Index first_bin, Index segments, float* floors) {
  launch(stream, error_kernel, blocks_for(segments, kThreads / kWarp), kThreads,
         PaddedRow(spectrum), band, first_bin, segments, floors);
}

template <>
std::unique_ptr<Correlator> Stages::make<Correlator>(const Stream& stream,
                                                     const Correlator::Spec& spec) {
  return std::make_unique<CudaCorrelator>(stream, spec.bank, spec.bins);
}

}  // namespace stretto::gpu
