// Simulated signals in a real observation.
#pragma once

#include <mutex>
#include <vector>

#include "stretto/raw/filled_source.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

/// Adds the signals of a simulation, without its noise, to real data, keeping their sample type.
///
/// The signal in each channel is scaled by that channel's noise, and the S/N is shared among the
/// channels that vary. It is the S/N of the output samples: integers are dithered (rounded up or
/// down at random, with the right mean), so that a signal far below one level survives even in
/// 1-bit data. Gaps are filled with the channels' means.
class InjectedFilterbank : public RawSource {
 public:
  /// A channel is dead, and left alone, wherever it holds one value for this many spectra.
  static constexpr Index kDeadSpectra = 64;

  /// Measures the noise of `data`, which must outlive this. Throws UsageError for an impossible
  /// signal, and InputError if every channel is dead.
  InjectedFilterbank(const RawSource& data, Simulation simulation);

  /// The data's shape, but with no gaps, and with a byte's first sample in its low bits.
  const RawShape& shape() const override { return shape_; }
  void read(Range spectra, std::span<std::byte> packed) const override;

  int live_channels() const;
  /// The share of the S/N that is left if the channels are summed without weights.
  double unweighted_share() const;
  /// The share of the signal's height, in all that was read so far, that did not saturate.
  double unsaturated_share() const;

 private:
  struct Channel {
    float deviation = 0.0F;
    // Saturated samples cannot move further, so the signal in the others is scaled up by this.
    float rise_gain = 1.0F;
    float fall_gain = 1.0F;
  };

  /// [spectrum][position]
  std::vector<float> read_values(Range spectra) const;
  void measure_channels();
  void add_signal(Index first, std::span<const float> signal, std::span<float> values) const;

  FilledSource source_;
  RawLayout source_layout_;
  RawShape shape_;
  Simulation simulation_;
  std::vector<Channel> channels_;  // [position]

  mutable std::mutex mutex_;
  mutable double wanted_energy_ = 0.0;
  mutable double added_energy_ = 0.0;
};

}  // namespace stretto
