// Plain loops along a spectrum, which the compiler vectorises.
#include "backend/arithmetic.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/raw/packing.hpp"
#include "stretto/rfi/subband_series.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kPieceSamples = 256;

/// An int cannot overflow: a subband has at most 2^13 channels of 16 bits.
template <class P>
double sum_units(const typename P::Unit* units, Index count) {
  if constexpr (P::kIsReal) {
    return sum_in_double(units, count);
  } else {
    int sum = 0;
    for (Index i = 0; i < count; ++i) {
      for (int field = 0; field < P::kFields; ++field) {
        sum += P::sample(units[i], field);
      }
    }
    return sum;
  }
}

template <class P>
class CpuSubbandSummer final : public SubbandSummer {
 public:
  CpuSubbandSummer(int threads, const RawLayout& layout) : threads_(threads), layout_(layout) {}

  void run(DeviceRows<const std::byte> spectra, int downsample, HostRows<float> sums) override {
    const SubbandGrid grid(layout_);
    require(spectra.rows() == sums.columns() * downsample && sums.rows() == grid.count() &&
                spectra.stride() == layout_.spectrum_bytes(),
            "each subband needs room for its sums");
    const auto* units = reinterpret_cast<const typename P::Unit*>(spectra.data());
    const Index stride = layout_.channels / P::kFields;
    parallel_pieces(threads_, {0, sums.columns()}, kPieceSamples, [&](Range piece, int) {
      for (int subband = 0; subband < grid.count(); ++subband) {
        const Range own = grid.positions_of(subband, layout_);
        float* row = sums.row_data(subband);
        for (Index t = piece.begin; t < piece.end; ++t) {
          double sum = 0.0;
          for (Index spectrum = t * downsample; spectrum < (t + 1) * downsample; ++spectrum) {
            sum += sum_units<P>(units + spectrum * stride + own.begin / P::kFields,
                                own.size() / P::kFields);
          }
          row[t] = static_cast<float>(sum);
        }
      }
    });
  }

 private:
  int threads_;
  RawLayout layout_;
};

}  // namespace

template <>
std::unique_ptr<SubbandSummer> Stages::make<SubbandSummer>(const Context& context,
                                                           const SubbandSummer::Spec& spec) {
  return with_packing(spec.layout.type, [&]<class P>(P) -> std::unique_ptr<SubbandSummer> {
    return std::make_unique<CpuSubbandSummer<P>>(context.threads, spec.layout);
  });
}

}  // namespace stretto::cpu
