#include <algorithm>

#include "accel/correlation.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/peak_finder.hpp"

namespace stretto::cpu {
namespace {

class CpuCorrelator final : public Correlator {
 public:
  CpuCorrelator(const Context& context, const TemplateBank& bank, Index bins)
      : bins_(bins), rows_{bank.max_z_index(), 1}, correlation_(context, bank, rows_) {}

  void run(DeviceRows<const Complex> spectrum, int parity, DeviceRows<float> powers) override {
    require(spectrum.rows() == 1 && spectrum.columns() == bins_ && (parity == 0 || parity == 1),
            "a correlator takes one spectrum of its own length");
    require(powers.rows() == rows_.all().size() && powers.columns() == bins_,
            "the powers need a row for each z and a column for each bin");
    correlation_.run(std::span(spectrum.data(), bins_), {0, bins_}, 0, rows_.all(),
                     {parity, parity + 1}, [&](const RowPowers& piece) {
                       std::copy_n(piece.powers[parity], piece.bins.size(),
                                   powers.row_data(piece.row) + piece.bins.begin);
                     });
  }

 private:
  Index bins_;
  ZRows rows_;
  Correlation correlation_;
};

}  // namespace

template <>
std::unique_ptr<Correlator> Stages::make<Correlator>(const Context& context,
                                                     const Correlator::Spec& spec) {
  return std::make_unique<CpuCorrelator>(context, spec.bank, spec.bins);
}

}  // namespace stretto::cpu
