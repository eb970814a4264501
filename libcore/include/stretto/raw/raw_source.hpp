// Filterbank data as the pipelines see them, whatever file or simulation they come from.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// The spectra in a block, for formats that have no subints of their own. It is PRESTO's value.
inline constexpr Index kDefaultBlockSpectra = 2400;

inline constexpr int kMaxChannels = 1 << 18;

/// Unsigned, signed or floating point, and the number of bits. Little-endian.
enum class SampleType { u1, u2, u4, u8, i8, u16, i16, f32 };

constexpr int sample_bits(SampleType type) {
  switch (type) {
    case SampleType::u1:
      return 1;
    case SampleType::u2:
      return 2;
    case SampleType::u4:
      return 4;
    case SampleType::u8:
    case SampleType::i8:
      return 8;
    case SampleType::u16:
    case SampleType::i16:
      return 16;
    case SampleType::f32:
      break;
  }
  return 32;
}

/// What must be added to a signed sample to make it unsigned; 0 for the other types.
constexpr int sample_bias(SampleType type) {
  return type == SampleType::i8 || type == SampleType::i16 ? 1 << (sample_bits(type) - 1) : 0;
}

/// How one spectrum (one sample from each channel) is packed. It fills whole bytes.
/// Channel 0 is the lowest frequency, whatever the order in memory.
struct RawLayout {
  int channels = 0;
  SampleType type = SampleType::u8;
  bool descending = false;       ///< The highest frequency comes first.
  bool high_bits_first = false;  ///< Below 8 bits, a byte's first sample is in its top bits.

  constexpr Index spectrum_bytes() const { return Index{channels} * sample_bits(type) / 8; }
  /// The position of a channel in the packed spectrum. This function is its own inverse.
  constexpr int position(int channel) const {
    return descending ? channels - 1 - channel : channel;
  }
  friend bool operator==(const RawLayout&, const RawLayout&) = default;
};

/// Unpacks one spectrum into values[channel]. It is slow; backends have their own bulk unpacking.
void unpack_spectrum(const RawLayout& layout, std::span<const std::byte> spectrum,
                     std::span<float> values);

/// The inverse of unpack_spectrum. Integer samples are rounded and saturate.
void pack_spectrum(const RawLayout& layout, std::span<const float> values,
                   std::span<std::byte> spectrum);

struct RawShape {
  RawLayout layout;
  std::vector<double> freq_mhz;  ///< [channel]: centres, ascending.
  double channel_width_mhz = 0.0;
  double sample_time_s = 0.0;
  Index spectra = 0;        ///< Gaps included.
  std::vector<Range> gaps;  ///< Unrecorded spectra, ascending. No gap touches another or an end.

  double duration_s() const { return static_cast<double>(spectra) * sample_time_s; }
  /// The stretches between the gaps, in order.
  std::vector<Range> recorded() const;
};

class EncodedSource;

class RawSource {
 public:
  virtual ~RawSource() = default;

  virtual const RawShape& shape() const = 0;

  /// Fills `packed` with spectra that lie in the data and outside every gap. Float samples are
  /// finite. Several threads may read at once, in any order, and get the same values each time.
  virtual void read(Range spectra, std::span<std::byte> packed) const = 0;

  /// A hint that those of these spectra that are recorded will be read soon. It does not wait.
  virtual void read_ahead(Range /*spectra*/) const {}
  /// Null unless the same data can be had in that form.
  virtual const EncodedSource* encoded() const { return nullptr; }
};

}  // namespace stretto
