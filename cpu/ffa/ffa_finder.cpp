// Each thread takes whole coarse frequencies.
#include "stretto/ffa/ffa_finder.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <tuple>
#include <vector>

#include "backend/arithmetic.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "ffa/ffa_kernels.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kPieceBins = 4096;

Index scratch_floats(const FfaPlan& plan) {
  Index floats = 0;
  for (const FfaBand& band : plan.bands) {
    floats = std::max(floats, ffa_scratch_floats(band));
  }
  return floats;
}

class CpuFfaFinder final : public FfaFinder {
 public:
  CpuFfaFinder(const Context& context, const FfaPlan& plan)
      : plan_(plan),
        threads_(context.threads),
        decimated_(context.ledger, plan.samples / 2),
        scratch_(context, scratch_floats(plan)) {}

  void integrate(DeviceRows<const Complex> spectrum, DeviceRows<Complex> sums) override {
    const double step_rad = std::numbers::pi / static_cast<double>(plan_.samples);
    parallel_pieces(threads_, {0, sums.columns()}, kPieceBins, [&](Range piece, int /*thread*/) {
      // 1 / (exp(2 i a) - 1) = -(1 + i cot a) / 2.
      std::complex<double> turn = std::polar(1.0, step_rad * static_cast<double>(piece.begin));
      const std::complex<double> step = std::polar(1.0, step_rad);
      for (Index bin = piece.begin; bin < piece.end; ++bin, turn = times(turn, step)) {
        const Complex value = bin < spectrum.columns() ? spectrum.data()[bin] : Complex();
        const float gain = -0.5F * std::sqrt(squared_gain(bin, std::norm(value)));
        sums.data()[bin] =
            bin == 0
                ? Complex()
                : gain * times(value, Complex(1.0F, static_cast<float>(turn.real() / turn.imag())));
      }
    });
  }

  void run(DeviceRows<const float> sums, Index bands, std::span<FfaPeak> cells) override {
    std::ranges::fill(cells, FfaPeak());
    for (const FfaBand& band : std::span(plan_.bands).first(bands)) {
      for (Index i = 0; i < band.grid.samples && band.decimation > 1; ++i) {
        decimated_[i] = sums.data()[i * band.decimation];
      }
      search(band, band.decimation > 1 ? decimated_.data() : sums.data(),
             cells.first(band.cells()));
      cells = cells.subspan(band.cells());
    }
  }

 private:
  void search(const FfaBand& band, const float* sums, std::span<FfaPeak> cells) const {
    std::mutex mutex;  // Two coarse frequencies can share a cell.
    parallel_items(threads_, band.coarse.size(), [&](Index item, int thread) {
      std::vector<FfaPeak> peaks(band.grid.segments);
      fold_and_score(
          {band, static_cast<int>(band.coarse.begin + item), sums, scratch_[thread], peaks});
      const std::lock_guard lock(mutex);
      Index trial = item * band.grid.segments;
      for (FfaPeak peak : peaks) {
        FfaPeak& cell = cells[trial / kFfaCellTrials];
        peak.trial = static_cast<int>(trial++ % kFfaCellTrials);
        if (std::tie(peak.snr, cell.trial) > std::tie(cell.snr, peak.trial)) {
          cell = peak;
        }
      }
    });
  }

  const FfaPlan& plan_;
  int threads_;
  Array<float> decimated_;
  PerThread<float> scratch_;
};

}  // namespace

template <>
std::unique_ptr<FfaFinder> Stages::make<FfaFinder>(const Context& context,
                                                   const FfaFinder::Spec& spec) {
  return std::make_unique<CpuFfaFinder>(context, spec.plan);
}

template <>
Footprint Stages::footprint<FfaFinder>(int threads, const FfaFinder::Spec& spec) {
  return {Array<float>::bytes(spec.plan.samples / 2) +
          PerThread<float>::bytes(threads, scratch_floats(spec.plan))};
}

}  // namespace stretto::cpu
