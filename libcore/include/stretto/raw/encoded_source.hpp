// Raw data as their files store them, where that is smaller than the spectra that they stand for. A
// GPU takes them in this form, and scales and sums them itself.
#pragma once

#include <span>
#include <vector>

#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// A spectrum is [polarisation][channel], in integers of up to 8 bits, and fills whole bytes.
struct EncodedLayout {
  int channels = 0;
  int polarisations = 1;
  Range used{0, 1};  ///< The polarisations that are summed: one or two.
  int bits = 8;
  bool is_signed = false;
  bool high_bits_first = false;

  constexpr Index spectrum_bytes() const { return Index{channels} * polarisations * bits / 8; }
};

/// A channel's value is the sum over the used polarisations of
/// ((sample - zero) * scale + offset) * weight, with each operation rounded to a float.
struct ChannelScale {
  float zero = 0.0F;
  float scales[2] = {1.0F, 1.0F};
  float offsets[2] = {0.0F, 0.0F};
  float weight = 1.0F;
};

/// Recorded spectra that share their scales.
struct ScaledStretch {
  Range spectra;
  /// [position in a spectrum]. It is empty if a term is so large that only RawSource::read() can
  /// give the values.
  std::vector<ChannelScale> channels;
};

/// Several threads may call it at once.
class EncodedSource {
 public:
  virtual ~EncodedSource() = default;

  virtual const EncodedLayout& layout() const = 0;
  /// The stretch that holds a recorded spectrum.
  virtual ScaledStretch stretch_at(Index spectrum) const = 0;
  /// Fills `encoded` with spectra of one stretch.
  virtual void read(Range spectra, std::span<std::byte> encoded) const = 0;
};

}  // namespace stretto
