// Where everything lies in a raw file. Each format's parser makes a RawFile for SampleReader.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

/// An array of big-endian floats or doubles at the same place in every subint.
struct SubintArray {
  Index offset = 0;  ///< In bytes, from the start of the subint.
  Index count = 0;
  int element_bytes = 4;

  Range bytes() const { return {offset, offset + count * element_bytes}; }
};

/// Narrows an array [polarisation][channel] to the polarisations in use. An array [channel] applies
/// to all of them, and is unchanged.
constexpr SubintArray used_part(SubintArray array, const StoredSamples& samples) {
  if (array.count > samples.channels) {
    array.offset += samples.used.begin * samples.channels * array.element_bytes;
    array.count = samples.used.size() * samples.channels;
  }
  return array;
}

/// Spectra that follow one another both in the file and in time.
struct Run {
  Index first_stored = 0;  ///< The first one's index among the stored spectra.
  Range spectra;           ///< Indices in time from the file's start, counting gaps.
};

struct RawFile {
  RawFileInfo info;  ///< RawData fills in the extent, and the beam width if it is unknown.
  FileVersion version;

  /// The channels' centres in the order stored: a table, or else the first and the step.
  std::vector<double> freq_table_mhz;
  double first_channel_mhz = 0.0;
  double channel_step_mhz = 0.0;

  Index subint_bytes = 0;
  Index samples_offset = 0;  ///< In bytes, from the start of a subint.
  SubintArray scales;        ///< [polarisation][channel], or [channel] for all of them.
  SubintArray offsets;       ///< Laid out as `scales` is.
  SubintArray weights;       ///< [channel].
  std::vector<Run> runs;     ///< Ascending.

  Index subint_start(Index subint) const { return info.header_bytes + subint * subint_bytes; }
  /// The byte in which a stored spectrum begins.
  Index byte_of(Index spectrum) const {
    return subint_start(spectrum / info.subint_spectra) + samples_offset +
           spectrum % info.subint_spectra * info.samples.spectrum_bits() / 8;
  }
};

/// Spectra that follow one another in one file and in the observation.
struct Segment {
  Range spectra;
  Index file = 0;
  Index first_stored = 0;

  /// The indices in the file of some of its spectra.
  Range stored(Range own) const {
    return {own.begin - spectra.begin + first_stored, own.end - spectra.begin + first_stored};
  }
};

/// The first of these ascending segments that ends after a spectrum.
inline auto segment_from(std::span<const Segment> segments, Index spectrum) {
  return std::ranges::upper_bound(segments, spectrum, {},
                                  [](const Segment& segment) { return segment.spectra.end; });
}

/// These apply the overrides of signedness, polarisation and calibration. They throw InputError.
RawFile parse_sigproc_file(const InputFile& input, const RawOverrides& overrides);
RawFile parse_psrfits_file(const InputFile& input, const RawOverrides& overrides);

/// Throws InputError unless the counts, the sample time and the user's polarisation are possible.
void check_sampling(const RawFileInfo& info, const RawOverrides& overrides);

/// The sum of the absolute differences between consecutive spectra, with 8- or 16-bit samples read
/// as unsigned and as signed. With the wrong sign, noise jumps between the ends of the range.
struct TotalVariation {
  Index as_unsigned = 0;
  Index as_signed = 0;
};

/// Samples a few places among the spectra in the range `bytes` of a file.
TotalVariation total_variation(const InputFile& input, Range bytes, const StoredSamples& samples);
/// Samples the file's middle subint.
TotalVariation total_variation(const InputFile& input, const RawFile& file, Index subints);

/// Validated channel centres.
struct Band {
  std::vector<double> freq_mhz;  ///< Ascending.
  double channel_width_mhz = 0.0;
  bool descending = false;  ///< Whether the file stores the highest frequency first.
};

/// Applies the overrides of frequency, and notes any oddity in `file`. Throws InputError.
Band resolve_band(RawFile& file, const RawOverrides& overrides);

}  // namespace stretto
