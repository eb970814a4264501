// Trials run in sequence, each on all threads: resample by copying runs of samples, FFT, compute
// the powers at whole and half bins, and sum harmonics. The FFT limits the speed.
#include "stretto/accel/resample_finder.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "accel/normaliser.hpp"
#include "backend/arithmetic.hpp"
#include "backend/parallel.hpp"
#include "backend/simd.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/resample_plan.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kValuesPerPiece = 1 << 14;
/// Harmonics are summed over aligned blocks of this many half bins.
constexpr int kBlock = 256;

using Sums = std::array<float, kBlock>;

/// Adds the subharmonic K / kMaxHarmonics to the sum at each half bin of a block. The indices
/// repeat in a pattern known at compile time, so the compiler emits shuffles.
template <int K>
void add_fraction(const float* __restrict powers, float* __restrict sums) {
  for (int group = 0; group < kBlock / kMaxHarmonics; ++group) {
    STRETTO_UNROLL
    for (int i = 0; i < kMaxHarmonics; ++i) {
      sums[i] += powers[subharmonic(i, K, kMaxHarmonics)];
    }
    powers += K;
    sums += kMaxHarmonics;
  }
}

constexpr auto kAddFraction = []<int... K>(std::integer_sequence<int, K...>) {
  return std::array{add_fraction<K + 1>...};
}
(std::make_integer_sequence<int, kMaxHarmonics>{});

bool any_above(const Sums& sums, float threshold) {
  int count = 0;
  for (const float sum : sums) {
    count += sum > threshold ? 1 : 0;
  }
  return count > 0;
}

/// Writes the powers at bins[0] and half a bin above it.
void take_two_powers(const Complex* bins, float* powers) {
  Complex between;
  for (int t = 0; t < kHalfBinReach; ++t) {
    between += half_bin_weight(t) * (bins[-t] - bins[1 + t]);
  }
  powers[0] = bins[0].real() * bins[0].real() + bins[0].imag() * bins[0].imag();
  powers[1] = between.real() * between.real() + between.imag() * between.imag();
}

/// The lengths of the stage's arrays.
struct Sizes {
  explicit Sizes(const ResamplePlan& plan)
      : phases(2 * plan.samples()),
        spectrum(plan.samples() / 2 + 2 * kPadding),
        powers(round_up(plan.search.half_bins.end + 1, kBlock)),
        bests(plan.search.levels() * plan.search.peak_windows().size()) {}

  /// The number of zero bins on each side of a trial's spectrum.
  static constexpr Index kPadding = kAlignment / kBytes<Complex>;
  static_assert(kPadding >= kHalfBinReach);

  Index phases;
  Index spectrum;
  Index powers;
  Index bests;
};

class CpuResampleFinder final : public ResampleFinder {
 public:
  CpuResampleFinder(const Context& context, const ResamplePlan& plan, const Sizes& sizes)
      : threads_(context.threads),
        plan_(plan),
        search_(plan.search),
        bins_(plan.samples() / 2),
        knots_(plan.orbit_knots()),
        normaliser_(context, plan.search),
        fft_(Stages::make<RealFft>(context, {plan.samples()})),
        phases_(context.ledger, sizes.phases),
        padded_(context.ledger, sizes.spectrum),
        powers_(context.ledger, sizes.powers),
        bests_(context.ledger, sizes.bests) {
    touch_pages(std::as_writable_bytes(phases_.span()), threads_);
    std::ranges::fill(padded_.span(), Complex{});
    std::ranges::fill(powers_.span(), 0.0F);
  }

  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override {
    require(spectrum.rows() == 1 && spectrum.columns() == bins_,
            "a resample finder takes one spectrum of its plan's length");
    make_phases(spectrum.data());
    std::ranges::fill(bests_.span(), Peak{});
    const Range blocks{search_.half_bins.begin / kBlock, ceil_div(search_.half_bins.end, kBlock)};
    for (Index trial = plan_.trials().begin; trial < plan_.trials().end; ++trial) {
      take_powers(spectrum_of(trial).data());
      parallel_pieces(threads_, blocks, kValuesPerPiece / kBlock, [&](Range piece, int) {
        for (Index block = piece.begin; block < piece.end; ++block) {
          search_block(block, static_cast<int>(trial));
        }
      });
    }
    std::vector<Peak> peaks;
    std::ranges::copy_if(bests_.span(), std::back_inserter(peaks),
                         [](const Peak& peak) { return peak.harmonics > 0; });
    return peaks;
  }

  DeviceRows<const Complex> spectrum_of(Index trial) override {
    require(plan_.trials().contains(trial), "a trial must be one of the plan's");
    const DeviceRows<Complex> spectrum(&padded_[Sizes::kPadding], 1, bins_);
    float* series = spectrum.as<float>().data();
    if (knots_.empty()) {
      resample(ResampleShifts(plan_.samples()), trial, series);
    } else {
      resample(plan_.orbit_shifts(knots_), trial, series);
    }
    fft_->forward(spectrum.as<float>());
    *spectrum.data() = 0.0F;
    return spectrum;
  }

 private:
  template <class Shifts>
  void resample(const Shifts& shifts, Index trial, float* series) const {
    const Index samples = plan_.samples();
    parallel_pieces(threads_, {0, samples}, kValuesPerPiece, [&](Range piece, int) {
      for (Index first = piece.begin; first < piece.end; first += kResampleRun) {
        const Index shift = shifts.at(trial, first / kResampleRun);
        std::copy_n(&phases_[(shift & 1) * samples + first + (shift >> 1)],
                    std::min<Index>(kResampleRun, samples - first), series + first);
      }
    });
  }

  void make_phases(const Complex* spectrum) {
    const DeviceRows<float> rows(phases_.data(), 2, plan_.samples());
    Complex* whole = rows.as<Complex>().row_data(0);
    Complex* half = rows.as<Complex>().row_data(1);
    normaliser_.run(spectrum, whole);
    const double step_rad = std::numbers::pi / static_cast<double>(plan_.samples());
    parallel_pieces(threads_, {0, bins_}, kValuesPerPiece, [&](Range piece, int) {
      const std::complex<double> step = std::polar(1.0, step_rad);
      std::complex<double> turn = std::polar(1.0, step_rad * static_cast<double>(piece.begin));
      for (Index bin = piece.begin; bin < piece.end; ++bin, turn = times(turn, step)) {
        half[bin] = times(whole[bin], Complex(turn));
      }
    });
    fft_->inverse(rows);
  }

  void take_powers(const Complex* spectrum) {
    parallel_pieces(threads_, {0, ceil_div(search_.half_bins.end, 2)}, kValuesPerPiece,
                    [&](Range piece, int) {
                      for (Index bin = piece.begin; bin < piece.end; ++bin) {
                        take_two_powers(spectrum + bin, &powers_[2 * bin]);
                      }
                    });
  }

  void search_block(Index block, int trial) {
    Sums sums{};
    for (int level = 0; level < search_.levels(); ++level) {
      const int harmonics = 1 << level;
      for (int k = 1; k <= harmonics; k += 2) {
        const int fraction = k * (kMaxHarmonics / harmonics);
        kAddFraction[fraction - 1](&powers_[block * (kBlock / kMaxHarmonics) * fraction],
                                   sums.data());
      }
      if (any_above(sums, search_.thresholds[level])) {
        keep_bests(sums, block * kBlock, level, trial);
      }
    }
  }

  /// Trials run in order, so the earlier one wins a tie at the same half bin.
  void keep_bests(const Sums& sums, Index first_half_bin, int level, int trial) {
    const Range windows = search_.peak_windows();
    const Range own = intersect({first_half_bin, first_half_bin + kBlock}, search_.half_bins);
    for (Index half_bin = own.begin; half_bin < own.end; ++half_bin) {
      const float power = sums[half_bin - first_half_bin];
      Peak& best = bests_[level * windows.size() + half_bin / kPeakWindowHalfBins - windows.begin];
      if (power > search_.thresholds[level] &&
          (power > best.power || (power == best.power && half_bin < best.half_bin))) {
        best = {half_bin, trial, 1 << level, power};
      }
    }
  }

  int threads_;
  ResamplePlan plan_;
  const AccelPlan& search_;
  Index bins_;
  std::vector<double> knots_;
  Normaliser normaliser_;
  std::unique_ptr<RealFft> fft_;
  Array<float> phases_;    // [0 or 1][n]: the normalised series at n, and at n + 1/2
  Array<Complex> padded_;  // A trial's series, and then its spectrum
  Array<float> powers_;    // [half_bin]
  Array<Peak> bests_;      // [level][window]; harmonics is 0 until a sum passes the threshold
};

}  // namespace

template <>
std::unique_ptr<ResampleFinder> Stages::make<ResampleFinder>(const Context& context,
                                                             const ResamplePlan& plan) {
  return std::make_unique<CpuResampleFinder>(context, plan, Sizes(plan));
}

template <>
Footprint Stages::footprint<ResampleFinder>(int threads, const ResamplePlan& plan) {
  const Sizes sizes(plan);
  return {Normaliser::bytes(plan.search, threads) +
          Stages::footprint<RealFft>(threads, {plan.samples()}).least +
          Array<float>::bytes(sizes.phases + sizes.powers) + Array<Complex>::bytes(sizes.spectrum) +
          Array<Peak>::bytes(sizes.bests) + plan.orbit_knot_count() * kBytes<double>};
}

}  // namespace stretto::cpu
