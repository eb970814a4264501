// What a format's parser hands to the one reader of samples: where everything lies in a file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

/// An array of big-endian floats or doubles at the same place in every row.
struct RowArray {
  Index offset = 0;  ///< In bytes, from the start of the row.
  Index count = 0;
  int element_bytes = 4;

  Range bytes() const { return {offset, offset + count * element_bytes}; }
};

/// Of an array [polarisation][channel], the polarisations in use. An array [channel] serves all.
constexpr RowArray used_part(RowArray array, const StoredSamples& samples) {
  if (array.count > samples.channels) {
    array.offset += samples.used.begin * samples.channels * array.element_bytes;
    array.count = samples.used.size() * samples.channels;
  }
  return array;
}

/// Spectra that follow one another both in the file and in time.
struct Run {
  Index first_stored = 0;  ///< Counted through the file.
  Range spectra;           ///< Counted in time, from the file's start.
};

struct RawFile {
  RawFileInfo info;  ///< All but the extent and the beam of a SIGPROC file.
  FileVersion version;

  /// The channels' centres in the order stored: a table, or else the first and the step.
  std::vector<double> freq_table_mhz;
  double first_channel_mhz = 0.0;
  double channel_step_mhz = 0.0;

  Index row_bytes = 0;
  Index samples_offset = 0;  ///< In bytes, from the start of a row.
  RowArray scales;           ///< [polarisation][channel], or [channel] for all of them.
  RowArray offsets;          ///< The same.
  RowArray weights;          ///< [channel].
  std::vector<Run> runs;     ///< Ascending.

  Index row_start(Index row) const { return info.header_bytes + row * row_bytes; }
};

/// These apply the overrides of signedness, polarisation and calibration. They throw InputError.
RawFile parse_sigproc_file(const InputFile& input, const RawOverrides& overrides);
RawFile parse_psrfits_file(const InputFile& input, const RawOverrides& overrides);

/// Throws InputError unless the counts, the sample time and the user's polarisation are possible.
void check_sampling(const RawFileInfo& info, const RawOverrides& overrides);

/// How far 8- or 16-bit integers step from one spectrum to the next, in all, when read each way.
/// Read with the wrong sign, noise jumps between the two ends of the range.
struct Roughness {
  Index as_unsigned = 0;
  Index as_signed = 0;
};

/// Looks at a few places among the spectra that fill `bytes` of a file.
Roughness measure_roughness(const InputFile& input, Range bytes, const StoredSamples& samples);
/// The same, for the file's middle row.
Roughness measure_roughness(const InputFile& input, const RawFile& file, Index rows);

/// Channel centres that a dedispersion can use.
struct Band {
  std::vector<double> freq_mhz;  ///< Ascending.
  double channel_width_mhz = 0.0;
  bool descending = false;  ///< The order in which they are stored.
};

/// Applies the overrides of frequency, and notes any oddity in `file`. Throws InputError.
Band resolve_band(RawFile& file, const RawOverrides& overrides);

}  // namespace stretto
