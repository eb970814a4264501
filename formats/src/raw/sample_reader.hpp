// From the bytes of one file to the spectra that a RawSource presents.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "raw/raw_file.hpp"

namespace stretto {

/// The narrowest layout that holds the values of `samples` exactly. `scaled` asks for floats.
RawLayout presented_layout(const StoredSamples& samples, bool scaled, bool descending);

/// Unpacks whole spectra in bulk, leaving the channels in the order in which they are packed.
void unpack_floats(const RawLayout& layout, std::span<const std::byte> packed,
                   std::span<float> values);

/// values[i] = element i of `array`, where `row_bytes` holds the row from byte `first_byte` on.
/// Real is float or double.
template <class Real>
void decode_array(const RowArray& array, std::span<const std::byte> row_bytes, Index first_byte,
                  std::span<Real> values);

/// An open file and the scratch space to convert it. Each thread needs its own.
class SampleReader {
 public:
  SampleReader(const RawFile& file, const RawLayout& layout);

  /// `stored` counts through the file. Floats are left as they come, finite or not.
  void read(Range stored, std::span<std::byte> packed);

 private:
  void load_calibration(Index row);
  void load_array(const RowArray& array, Index row, std::span<float> values);
  /// These take spectra counted from the start of the row.
  void read_row(Index row, Range spectra, std::span<std::byte> packed);
  const std::byte* read_native(Index row, Range spectra);
  void convert(const std::byte* native, Index spectra, std::byte* packed) const;
  template <class Stored>
  void convert_from(const std::byte* native, Index spectra, std::byte* packed) const;

  const RawFile& file_;
  const StoredSamples& samples_;
  RawLayout layout_;
  InputFile input_;
  bool scales_;        // The output is float, and some term of the calibration matters.
  bool masks_;         // The output is integer, and some weights are 0.
  bool passes_bytes_;  // Byte order and masking aside, the output is the input.

  Index calibrated_row_ = -1;
  std::vector<float> scale_;     // [used polarisation][channel]
  std::vector<float> offset_;    // [used polarisation][channel]
  std::vector<float> weight_;    // [channel]
  std::vector<std::byte> mask_;  // A spectrum with all bits set in the channels of weight 1.
  std::vector<std::byte> bytes_;
  std::vector<std::byte> expanded_;
};

}  // namespace stretto
