// Converts the bytes of one file to the spectra that a RawSource gives.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "raw/raw_file.hpp"
#include "stretto/raw/encoded_source.hpp"

namespace stretto {

/// Element `index` of a byte buffer of any alignment. These two compile to plain loads and stores.
template <class T>
T load(const std::byte* bytes, Index index) {
  T value;
  std::memcpy(&value, bytes + index * kBytes<T>, sizeof value);
  return value;
}

template <class T>
void store(std::byte* bytes, Index index, T value) {
  std::memcpy(bytes + index * kBytes<T>, &value, sizeof value);
}

/// The narrowest layout that holds the values of `samples` exactly. `scaled` asks for floats.
RawLayout presented_layout(const StoredSamples& samples, bool scaled, bool descending);

/// Unpacks whole spectra in bulk, leaving the channels in the order in which they are packed.
void unpack_floats(const RawLayout& layout, std::span<const std::byte> packed,
                   std::span<float> values);

/// Sets values[i] to element i of `array`. `subint_bytes` holds the subint from byte `first_byte`
/// on. Real is float or double.
template <class Real>
void decode_array(const SubintArray& array, std::span<const std::byte> subint_bytes,
                  Index first_byte, std::span<Real> values);

/// An open file and the scratch space to convert it. Each thread needs its own.
class SampleReader {
 public:
  SampleReader(const RawFile& file, const RawLayout& layout);

  /// `stored` indexes the spectra in the file. Floats are not checked for NaN or infinity.
  void read(Range stored, std::span<std::byte> packed);
  /// Asks the operating system to start reading them.
  void read_ahead(Range stored) const;
  std::vector<ChannelScale> read_scales(Index subint);

 private:
  void load_terms(Index subint);
  void load_calibration(Index subint);
  void load_array(const SubintArray& array, Index subint, std::span<float> values);
  /// These take stored spectra that lie in one subint.
  void read_subint(Range spectra, std::span<std::byte> packed);
  const std::byte* read_native(Range spectra);
  void convert(const std::byte* native, Index spectra, std::byte* packed) const;
  template <class Stored>
  void convert_from(const std::byte* native, Index spectra, std::byte* packed) const;

  const RawFile& file_;
  const StoredSamples& samples_;
  RawLayout layout_;
  InputFile input_;
  bool scales_;        // The output is float, and needs scaling, summing or converting.
  bool masks_;         // The output is integer, and some weights are 0.
  bool passes_bytes_;  // Apart from byte order and masking, the bytes need no conversion.

  Index calibrated_subint_ = -1;
  std::vector<float> scale_;     // [used polarisation][channel]
  std::vector<float> offset_;    // [used polarisation][channel]
  std::vector<float> weight_;    // [channel]
  std::vector<std::byte> mask_;  // A spectrum with all bits set in the channels of weight 1.
  std::vector<std::byte> bytes_;
  std::vector<std::byte> expanded_;
};

}  // namespace stretto
