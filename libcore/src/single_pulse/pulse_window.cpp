#include "single_pulse/pulse_window.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>
#include <utility>

#include "stretto/base/dispersion.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/raw/packing.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {
namespace {

constexpr int kColumns = WindowGrid::kColumns;
constexpr Index kPieceBytes = kMebibyte / 2;
/// The windows that one thread fills at a time take at most this.
constexpr Index kBatchBytes = 64 * kMebibyte;

/// Spectra that were read, and in which the same channels are masked.
struct Piece {
  Range spectra;
  const std::byte* packed;
  std::span<const std::uint8_t> masked;  // [channel], or empty.
};

class WindowSums {
 public:
  WindowSums(const RawLayout& layout, WindowGrid grid)
      : layout_(layout),
        window_{std::move(grid), std::vector<float>(Index{kColumns} * layout.channels)},
        counts_(window_.means.size()),
        origins_(layout.channels, NAN) {}

  template <class Packing>
  void add(const Piece& piece) {
    const WindowGrid& grid = window_.grid;
    const Range spectra = intersect(piece.spectra, grid.spectra());
    const Index length = grid.column_spectra();
    std::vector<Sum<Packing>> line(spectra.empty() ? 0 : layout_.channels);
    for (Index first = spectra.begin, end = 0; first < spectra.end; first = end) {
      // A step is a column of the highest channel. Each other channel has its own column there.
      const Index step = (first - grid.first_spectrum()) / length;
      end = std::min(spectra.end, grid.first_spectrum() + (step + 1) * length);
      const auto first_within = [&](Index lag) {
        return std::ranges::lower_bound(grid.lags(), lag, std::greater<>()) - grid.lags().begin();
      };
      const Range channels{first_within(step), first_within(step - kColumns)};
      if (!channels.empty()) {
        sum_spectra<Packing>(piece, {first, end}, channels, line);
        add_line<Packing>(line, piece, end - first, channels, step);
      }
    }
  }

  PulseWindow finish() && {
    const auto whole = static_cast<float>(window_.grid.column_spectra());
    std::ranges::transform(
        window_.means, counts_, window_.means.begin(),
        [=](float sum, float count) { return count == whole ? sum / whole : NAN; });
    drop_constant_runs();
    return std::move(window_);
  }

 private:
  /// A long run of equal values stands in for lost data. At a channel's highest value, it may
  /// instead be a burst that saturates.
  void drop_constant_runs() {
    constexpr Index kShortestRun = 12;
    const Index channels = layout_.channels;
    std::vector<float> highest(channels, -HUGE_VALF);
    std::vector<int> lengths(channels);
    std::vector<int> longest(channels);
    const auto repeats = [&](Index i) {
      const float value = window_.means[i];
      return std::abs(value - window_.means[i - channels]) <= 1e-5F * std::abs(value);
    };
    for (Index column = 1; column < kColumns; ++column) {
      for (Index channel = 0; channel < channels; ++channel) {
        const Index i = column * channels + channel;
        highest[channel] = std::max(highest[channel], window_.means[i]);
        lengths[channel] = repeats(i) ? lengths[channel] + 1 : 0;
        longest[channel] = std::max(longest[channel], lengths[channel]);
      }
    }
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index first = 0, end = 1; longest[channel] + 1 >= kShortestRun && first < kColumns;
           first = end++) {
        while (end < kColumns && repeats(end * channels + channel)) {
          ++end;
        }
        if (end - first >= kShortestRun &&
            window_.means[first * channels + channel] < highest[channel]) {
          for (Index column = first; column < end; ++column) {
            window_.means[column * channels + channel] = NAN;
          }
        }
      }
    }
  }

  /// A piece is too short for an int to overflow.
  template <class Packing>
  using Sum = std::conditional_t<Packing::kIsReal, double, int>;

  /// Writes line[field][unit], for the units that hold `channels`.
  template <class Packing>
  void sum_spectra(const Piece& piece, Range spectra, Range channels,
                   std::span<Sum<Packing>> line) const {
    const Index all_units = layout_.channels / Packing::kFields;
    const auto [low, high] = std::minmax({layout_.position(static_cast<int>(channels.begin)),
                                          layout_.position(static_cast<int>(channels.end - 1))});
    const Range units{low / Packing::kFields, high / Packing::kFields + 1};
    for (int field = 0; field < Packing::kFields; ++field) {
      Sum<Packing>* __restrict sums = &line[field * all_units];
      std::fill(sums + units.begin, sums + units.end, 0);
      for (Index spectrum = spectra.begin; spectrum < spectra.end; ++spectrum) {
        const auto* __restrict from =
            reinterpret_cast<const typename Packing::Unit*>(piece.packed) +
            (spectrum - piece.spectra.begin) * all_units;
        for (Index unit = units.begin; unit < units.end; ++unit) {
          sums[unit] += Packing::sample(from[unit], field);
        }
      }
    }
  }

  template <class Packing>
  void add_line(std::span<const Sum<Packing>> line, const Piece& piece, Index spectra,
                Range channels, Index step) {
    const Index all_units = layout_.channels / Packing::kFields;
    const unsigned flip = layout_.high_bits_first ? Packing::kFields - 1 : 0;
    const auto count = static_cast<double>(spectra);
    for (Index channel = channels.begin; channel < channels.end; ++channel) {
      if (piece.masked.empty() || piece.masked[channel] == 0) {
        const unsigned position = layout_.position(static_cast<int>(channel));
        const double sum =
            line[(position % Packing::kFields ^ flip) * all_units + position / Packing::kFields];
        // A high baseline would cost the floats their precision.
        if (std::isnan(origins_[channel])) {
          origins_[channel] = sum / count;
        }
        const Index i = (step - window_.grid.lags()[channel]) * layout_.channels + channel;
        window_.means[i] += static_cast<float>(sum - count * origins_[channel]);
        counts_[i] += static_cast<float>(count);
      }
    }
  }

  RawLayout layout_;
  PulseWindow window_;  // Its means are sums until the end.
  std::vector<float> counts_;
  std::vector<double> origins_;  // [channel]
};

/// Calls `take` for the recorded spectra of a range. The pieces end at fixed places, so that a
/// window's sums do not depend on which others are read with it.
void read_pieces(const RawSource& source, const CleaningPlan* cleaning, Range wanted,
                 const std::function<void(const Piece&)>& take) {
  const Index width = source.shape().layout.spectrum_bytes();
  const Index length = std::clamp<Index>(kPieceBytes / width, 1, 4096);
  std::vector<std::byte> packed(length * width);
  const auto read = [&](Range spectra, std::span<const std::uint8_t> masked) {
    for (Index first = spectra.begin, end = 0; first < spectra.end; first = end) {
      end = std::min(spectra.end, round_up(first + 1, length));
      source.read({first, end}, std::span(packed).first((end - first) * width));
      take({{first, end}, packed.data(), masked});
    }
  };
  for (const Range& stretch : source.shape().recorded()) {
    const Range spectra = intersect(stretch, wanted);
    if (cleaning == nullptr || spectra.empty()) {
      read(spectra, {});
      continue;
    }
    const Index block_spectra = cleaning->block_spectra();
    for (Index block = spectra.begin / block_spectra; block * block_spectra < spectra.end;
         ++block) {
      for (const MaskedStretch& part : cleaning->stretches(block)) {
        read(intersect(part.spectra, spectra), cleaning->masked_channels(part.interval));
      }
    }
  }
}

/// Pulses whose windows overlap.
struct Batch {
  Range spectra;
  std::vector<Index> pulses;
};

std::vector<Batch> make_batches(const RawShape& raw, std::span<const RawPulse> pulses,
                                int threads) {
  std::vector<Batch> singles(pulses.size());
  parallel_for(std::ssize(pulses), threads, [&](Index i) {
    singles[i] = {WindowGrid(raw, pulses[i]).spectra(), {i}};
  });
  std::ranges::sort(singles, {}, [](const Batch& one) { return one.spectra.begin; });
  const Index window_bytes = 2 * kBytes<float> * kColumns * raw.layout.channels;
  const Index most =
      std::min(kBatchBytes / window_bytes, std::ssize(pulses) / (Index{2} * threads));
  std::vector<Batch> batches;
  for (Batch& single : singles) {
    if (batches.empty() || std::ssize(batches.back().pulses) >= most ||
        single.spectra.begin >= batches.back().spectra.end) {
      batches.push_back(std::move(single));
    } else {
      batches.back().spectra.end = std::max(batches.back().spectra.end, single.spectra.end);
      batches.back().pulses.push_back(single.pulses.front());
    }
  }
  return batches;
}

}  // namespace

WindowGrid::WindowGrid(const RawShape& raw, const RawPulse& pulse) {
  constexpr Index kPulseColumns = 8;
  require(!pulse.spectra.empty(), "a pulse has a width");
  const Index width = pulse.spectra.size();
  column_spectra_ = std::max<Index>(1, (width + kPulseColumns / 2) / kPulseColumns);
  column_s_ = static_cast<double>(column_spectra_) * raw.sample_time_s;
  const Index columns = (width + column_spectra_ / 2) / column_spectra_;
  on_pulse_ = {(kColumns - columns) / 2, (kColumns - columns) / 2 + columns};
  first_spectrum_ = pulse.spectra.begin + (width - columns * column_spectra_) / 2 -
                    on_pulse_.begin * column_spectra_;
  const auto delay_s = [&](double freq_mhz) {
    return dispersion_delay_s(1.0, freq_mhz * (1.0 + pulse.velocity));
  };
  for (const double freq_mhz : raw.freq_mhz) {
    delays_per_dm_s_.push_back(delay_s(freq_mhz) - delay_s(raw.freq_mhz.back()));
    lags_.push_back(std::llround(pulse.event.dm * delays_per_dm_s_.back() / column_s_));
  }
}

void read_windows(const RawSource& source, const CleaningPlan* cleaning,
                  std::span<const RawPulse> pulses, int threads,
                  const std::function<void(Index, const PulseWindow&)>& take) {
  const RawShape& raw = source.shape();
  const std::vector<Batch> batches = make_batches(raw, pulses, threads);
  parallel_for(std::ssize(batches), threads, [&](Index number) {
    const Batch& batch = batches[number];
    std::vector<WindowSums> windows;
    windows.reserve(batch.pulses.size());
    for (const Index pulse : batch.pulses) {
      windows.emplace_back(raw.layout, WindowGrid(raw, pulses[pulse]));
    }
    read_pieces(source, cleaning, batch.spectra, [&](const Piece& piece) {
      for (WindowSums& window : windows) {
        with_packing(raw.layout.type, [&](auto packing) { window.add<decltype(packing)>(piece); });
      }
    });
    for (std::size_t i = 0; i < windows.size(); ++i) {
      take(batch.pulses[i], std::move(windows[i]).finish());
    }
  });
}

}  // namespace stretto
