// A thread gathers a group of neighbouring channels into rows. Each row holds two channels as its
// real and imaginary parts, so that one complex FFT of any length transforms both. Each channel is
// first scaled to unit variance, so that a strong one's rounding error does not swamp a weak one.
// FFTW limits the speed.
#include "stretto/rfi/rfi_stats.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/fftw.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/raw/packing.hpp"

namespace stretto::cpu {
namespace {

constexpr int kGroupRows = 8;
constexpr int kGroupChannels = 2 * kGroupRows;
using PairStats = std::array<IntervalStats, 2>;

Index row_stride(Index spectra) {
  return odd_stride(spectra, kBytes<Complex>);
}

/// Room for a group's rows, and one more row for the FFT's output.
Index scratch_size(Index spectra) {
  return (kGroupRows + 1) * row_stride(spectra);
}

/// Gathers kGroupChannels channels in stored order from `first`, which is a multiple of that
/// number. Channels past the end of the spectrum are 0.
template <class Packing>
void gather(const RawLayout& layout, const std::byte* interval, Index spectra, int first,
            Complex* rows) {
  using Unit = typename Packing::Unit;
  constexpr int kFields = Packing::kFields;
  constexpr int kUnits = kGroupChannels / kFields;
  constexpr Index kSpectraAhead = 16;
  const int present = std::min(kUnits, (layout.channels - first) / kFields);
  const int flip = layout.high_bits_first ? kFields - 1 : 0;
  const Index step = layout.channels / kFields;
  const Index stride = row_stride(spectra);
  const Unit* from = reinterpret_cast<const Unit*>(interval) + first / kFields;
  std::array<Unit, kUnits> padded{};
  for (Index t = 0; t < spectra; ++t) {
    __builtin_prefetch(from + std::min(t + kSpectraAhead, spectra - 1) * step);
    const Unit* units = from + t * step;
    if (present < kUnits) {
      std::copy_n(units, present, padded.begin());
      units = padded.data();
    }
    const auto sample = [&](int i) {
      return static_cast<float>(Packing::sample(units[i / kFields], (i % kFields) ^ flip));
    };
    for (int row = 0; row < kGroupRows; ++row) {
      rows[row * stride + t] = {sample(2 * row), sample(2 * row + 1)};
    }
  }
}

/// Measures a row's two channels, and scales each to mean 0 and deviation 1 (0 if it is constant).
PairStats standardise(Complex* row, Index spectra) {
  auto* values = reinterpret_cast<float*>(row);
  // Subtracting the first sample limits cancellation, and makes a constant's sums exactly 0.
  const std::array<double, 2> origin{values[0], values[1]};
  std::array<double, 2> sum{};
  std::array<double, 2> squares{};
  for (Index t = 0; t < spectra; ++t) {
    for (int part = 0; part < 2; ++part) {
      const double offset = values[2 * t + part] - origin[part];
      sum[part] += offset;
      squares[part] += offset * offset;
    }
  }
  const auto count = static_cast<double>(spectra);
  std::array<double, 2> mean{};
  std::array<double, 2> scale{};
  PairStats pair;
  for (int part = 0; part < 2; ++part) {
    const double variance = (squares[part] - sum[part] * sum[part] / count) / (count - 1.0);
    const double deviation = std::sqrt(std::max(variance, 0.0));
    mean[part] = origin[part] + sum[part] / count;
    scale[part] = deviation > 0.0 ? 1.0 / deviation : 0.0;
    pair[part] = {0.0F, static_cast<float>(mean[part]), static_cast<float>(deviation)};
  }
  for (Index t = 0; t < spectra; ++t) {
    for (int part = 0; part < 2; ++part) {
      values[2 * t + part] = static_cast<float>((values[2 * t + part] - mean[part]) * scale[part]);
    }
  }
  return pair;
}

/// The spectra of a row's two channels are (Z_k + conj Z_-k) / 2 and (Z_k - conj Z_-k) / 2i.
void find_powers(const Complex* transform, Index spectra, PairStats& pair) {
  const auto keep_higher = [](IntervalStats& cell, Index k, float re, float im) {
    if (const float power = re * re + im * im; power > cell.max_power) [[unlikely]] {
      cell.max_power = power;
      cell.peak_bin = static_cast<int>(k);
      cell.peak_phase_rad = std::atan2(im, re);
    }
  };
  for (Index k = RfiStats::kLowestBin; k <= spectra / 2; ++k) {
    const Complex z = transform[k];
    const Complex w = transform[spectra - k];
    keep_higher(pair[0], k, z.real() + w.real(), z.imag() - w.imag());
    keep_higher(pair[1], k, z.imag() + w.imag(), w.real() - z.real());
  }
  for (IntervalStats& cell : pair) {
    cell.max_power =
        cell.deviation > 0.0F ? cell.max_power / static_cast<float>(4 * spectra) : 0.0F;
  }
}

/// The memory for FFTW's tables in the worst case: a length with a large prime factor.
Index plan_bytes(Index spectra) {
  return 4 * spectra * kBytes<Complex>;
}

class CpuRfiStats final : public RfiStats {
 public:
  CpuRfiStats(const Context& context, const RawLayout& layout, Index spectra)
      : RfiStats(layout, spectra),
        threads_(context.threads),
        scratch_(context, scratch_size(spectra)),
        plan_memory_(context.ledger.reserve(plan_bytes(spectra))),
        fft_(spectra, Direction::forward) {}

 private:
  void measure(const std::byte* interval, std::span<IntervalStats> cells) override {
    parallel_pieces(threads_, {0, layout().channels}, kGroupChannels, [&](Range group, int thread) {
      Complex* rows = scratch_[thread];
      with_packing(layout().type, [&]<class Packing>(Packing) {
        gather<Packing>(layout(), interval, spectra(), static_cast<int>(group.begin), rows);
      });
      measure_rows(rows, cells.subspan(group.begin, group.size()));
    });
  }

  void measure_rows(Complex* rows, std::span<IntervalStats> cells) const {
    const Index stride = row_stride(spectra());
    Complex* transform = rows + kGroupRows * stride;
    for (Index first = 0; first < std::ssize(cells); first += 2, rows += stride) {
      PairStats pair = standardise(rows, spectra());
      fft_.run(rows, transform);
      find_powers(transform, spectra(), pair);
      std::copy_n(pair.begin(), std::min<Index>(2, std::ssize(cells) - first), &cells[first]);
    }
  }

  int threads_;
  PerThread<Complex> scratch_;
  Allocation plan_memory_;
  FftwPlan fft_;
};

}  // namespace

template <>
std::unique_ptr<RfiStats> Stages::make<RfiStats>(const Context& context,
                                                 const RfiStats::Spec& spec) {
  return std::make_unique<CpuRfiStats>(context, spec.layout, spec.spectra);
}

template <>
Footprint Stages::footprint<RfiStats>(int threads, const RfiStats::Spec& spec) {
  return {PerThread<Complex>::bytes(threads, scratch_size(spec.spectra)) +
          plan_bytes(spec.spectra)};
}

}  // namespace stretto::cpu
