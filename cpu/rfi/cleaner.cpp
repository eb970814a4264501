// These are plain loops along a spectrum, which the compiler vectorises. They are memory-bound.
#include "stretto/rfi/cleaner.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "backend/arithmetic.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/raw/packing.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kPieceSpectra = 64;
constexpr Index kPieceUnits = 1024;

template <class P>
double sum_spectrum(const typename P::Unit* units, Index count) {
  if constexpr (P::kIsReal) {
    return sum_in_double(units, count);
  } else if constexpr (sizeof(*units) == 1) {
    // Runs of 256 bytes are summed in 16 bits, which gives twice as many lanes as 32 bits would.
    using Run = std::conditional_t<std::is_signed_v<typename P::Unit>, std::int16_t, std::uint16_t>;
    constexpr Index kRun = 256;
    std::int32_t sum = 0;
    for (Index first = 0; first < count; first += kRun) {
      Run run = 0;
      for (Index i = first; i < std::min(first + kRun, count); ++i) {
        for (int field = 0; field < P::kFields; ++field) {
          run = static_cast<Run>(run + P::sample(units[i], field));
        }
      }
      sum += run;
    }
    return sum;
  } else {
    std::int64_t sum = 0;
    for (Index i = 0; i < count; ++i) {
      sum += units[i];
    }
    return static_cast<double>(sum);
  }
}

template <class P>
class CpuCleaner final : public Cleaner {
 public:
  CpuCleaner(int threads, const RawLayout& layout, Index max_spectra)
      : Cleaner(layout, max_spectra), threads_(threads), units_(layout.channels / P::kFields) {}

  void sum_spectra(DeviceRows<const std::byte> spectra, std::span<double> sums) override {
    require_block(spectra, sums.size());
    for_each_row(spectra.rows(),
                 [&](Index row) { sums[row] = sum_spectrum<P>(units_of(spectra, row), units_); });
  }

  void sum_channels(DeviceRows<const std::byte> spectra, std::span<const std::uint8_t> chosen,
                    std::span<double> sums) override {
    require_block(spectra, chosen.size());
    require_channels(std::ssize(sums));
    parallel_pieces(threads_, {0, units_}, kPieceUnits,
                    [&](Range units, int) { sum_units(spectra, chosen, units, sums); });
  }

  void replace(DeviceRows<std::byte> spectra, std::span<const std::uint8_t> chosen,
               std::span<const std::byte> bits, std::span<const std::byte> levels) override {
    require_block(spectra, chosen.size());
    require_spectrum(bits);
    require_spectrum(levels);
    for_each_row(spectra.rows(), [&](Index row) {
      if (chosen[row] != 0) {
        blend(spectra.row_data(row), bits, levels);
      }
    });
  }

  void subtract(DeviceRows<const std::byte> spectra, std::span<const float> amounts,
                std::span<const float> weights, DeviceRows<float> result) override {
    require_block(spectra, amounts.size());
    require_channels(std::ssize(weights));
    require_channels(result.columns());
    for_each_row(spectra.rows(), [&](Index row) {
      float* values = result.row_data(row);
      unpack(units_of(spectra, row), values);
      const float amount = amounts[row];
      for (std::size_t channel = 0; channel < weights.size(); ++channel) {
        values[channel] -= amount * weights[channel];
      }
    });
  }

 private:
  using Unit = typename P::Unit;

  static const Unit* units_of(DeviceRows<const std::byte> spectra, Index row) {
    return reinterpret_cast<const Unit*>(spectra.row_data(row));
  }

  static void blend(std::byte* spectrum, std::span<const std::byte> bits,
                    std::span<const std::byte> levels) {
    for (std::size_t i = 0; i < bits.size(); ++i) {
      spectrum[i] ^= (spectrum[i] ^ levels[i]) & bits[i];
    }
  }

  template <class Work>
  void for_each_row(Index rows, const Work& work) const {
    parallel_pieces(threads_, {0, rows}, kPieceSpectra, [&](Range piece, int) {
      for (Index row = piece.begin; row < piece.end; ++row) {
        work(row);
      }
    });
  }

  void sum_units(DeviceRows<const std::byte> spectra, std::span<const std::uint8_t> chosen,
                 Range units, std::span<double> sums) const {
    using Sum = std::conditional_t<P::kIsReal, double, std::int32_t>;
    std::array<std::array<Sum, kPieceUnits>, P::kFields> totals{};
    for (Index row = 0; row < spectra.rows(); ++row) {
      const Unit* own = units_of(spectra, row) + units.begin;
      for (int field = 0; field < P::kFields && chosen[row] != 0; ++field) {
        for (Index i = 0; i < units.size(); ++i) {
          totals[field][i] += P::sample(own[i], field);
        }
      }
    }
    for (int field = 0; field < P::kFields; ++field) {
      for (Index i = 0; i < units.size(); ++i) {
        const int position = P::position(layout(), static_cast<int>(units.begin + i), field);
        sums[layout().position(position)] = totals[field][i];
      }
    }
  }

  void unpack(const Unit* units, float* values) const {
    const RawLayout own = layout();
    for (int unit = 0; unit < units_; ++unit) {
      for (int field = 0; field < P::kFields; ++field) {
        values[P::position(own, unit, field)] = static_cast<float>(P::sample(units[unit], field));
      }
    }
    if (own.descending) {
      std::reverse(values, values + own.channels);
    }
  }

  int threads_;
  int units_;  // Packed units per spectrum.
};

}  // namespace

template <>
std::unique_ptr<Cleaner> Stages::make<Cleaner>(const Context& context, const Cleaner::Spec& spec) {
  return with_packing(spec.layout.type, [&]<class P>(P) -> std::unique_ptr<Cleaner> {
    return std::make_unique<CpuCleaner<P>>(context.threads, spec.layout, spec.max_spectra);
  });
}

}  // namespace stretto::cpu
