#include <cmath>

#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "spectrum/median.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kWindowsPerPiece = 128;

class CpuWhitener final : public Whitener {
 public:
  CpuWhitener(const Context& context, const WhiteningPlan& plan)
      : threads_(context.threads), plan_(plan), levels_(context.ledger, std::ssize(plan.windows)) {
    require(!plan.windows.empty(), "whitening needs a window");
  }

  void run(DeviceRows<Complex> spectra) override {
    require(spectra.columns() == plan_.bins, "the spectra must have the plan's length");
    const Range windows{0, levels_.size()};
    for (Index row = 0; row < spectra.rows(); ++row) {
      Complex* spectrum = spectra.row_data(row);
      parallel_pieces(threads_, windows, kWindowsPerPiece,
                      [&](Range piece, int) { measure(spectrum, piece); });
      parallel_pieces(threads_, windows, kWindowsPerPiece,
                      [&](Range piece, int) { divide(spectrum, piece); });
      spectrum[0] = 1.0F;
    }
  }

 private:
  void measure(const Complex* spectrum, Range windows) {
    std::vector<MedianKey> scratch;
    for (Index own = windows.begin; own < windows.end; ++own) {
      const Range bins = plan_.windows[own];
      scratch.resize(median_scratch_size(bins.size()));
      levels_[own] = median_level({spectrum + bins.begin, spectrum + bins.end}, scratch.data());
    }
  }

  void divide(Complex* spectrum, Range windows) const {
    const Index count = levels_.size();
    for (Index own = windows.begin; own < windows.end; ++own) {
      const Index end = own + 1 == count ? plan_.bins : plan_.windows[own].end;
      const Index anchor = level_anchor(plan_.windows[own]);
      const auto divide_part = [&](Range bins, Index before) {
        const LevelLine line = whitening_line(plan_.windows.data(), levels_.data(), count, before);
        for (Index bin = bins.begin; bin < bins.end; ++bin) {
          const double level = line.at(bin);
          const double factor = level > 0.0 ? 1.0 / std::sqrt(level) : 0.0;
          spectrum[bin] = Complex(std::complex<double>(spectrum[bin]) * factor);
        }
      };
      divide_part({plan_.windows[own].begin, anchor}, own - 1);
      divide_part({anchor, end}, own);
    }
  }

  int threads_;
  const WhiteningPlan& plan_;
  Array<double> levels_;  // [window]
};

}  // namespace

template <>
std::unique_ptr<Whitener> Stages::make<Whitener>(const Context& context,
                                                 const WhiteningPlan& plan) {
  return std::make_unique<CpuWhitener>(context, plan);
}

}  // namespace stretto::cpu
