// The header of SIGPROC's filterbanks (.fil) and time series (.tim).
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Room for a frequency table of kMaxChannels entries.
inline constexpr Index kMaxSigprocHeaderBytes = 8 * kMebibyte;
inline constexpr int kMaxSigprocStringBytes = 4096;
/// A start time beyond this MJD means a damaged header.
inline constexpr double kMaxMjd = 1e6;

/// The keys that Stretto uses, under SIGPROC's names. The defaults stand for absent keys. The
/// parser checks only the syntax; each reader checks that the values make sense.
struct SigprocHeader {
  static constexpr int kFilterbank = 1;
  static constexpr int kTimeSeries = 2;

  std::string source_name;
  std::string rawdatafile;
  std::string telescope;  ///< A name, which some writers give beside or in place of the id.
  std::optional<int> telescope_id;
  std::optional<int> machine_id;
  std::optional<int> ibeam;
  int data_type = kFilterbank;
  int nchans = 0;
  int nbits = 0;
  int nifs = 1;
  int signed_key = 0;  ///< 0 is unsigned and -1 is signed; writers disagree about +1.
  bool barycentric = false;
  double tstart_mjd = 0.0;
  double tsamp_s = 0.0;
  double fch1_mhz = 0.0;  ///< The centre of the first channel in the file.
  double foff_mhz = 0.0;
  std::vector<double> fchannel_mhz;  ///< In the file's order. If given, it overrides fch1 and foff.
  double src_raj = 0.0;              ///< hhmmss.s as a number.
  double src_dej = 0.0;              ///< ddmmss.s as a number.
  std::optional<double> refdm;

  Index header_bytes = 0;  ///< Where the samples start. format_sigproc_header() ignores it.
};

/// Parses the header at the start of `bytes`; anything may follow it. An unknown key is skipped
/// with a warning. `origin` names the file in errors and warnings. Throws InputError.
SigprocHeader parse_sigproc_header(std::span<const std::byte> bytes, const Path& origin,
                                   const WarningHandler& warn);

/// Parses the header of a file, and reads little more than the header.
SigprocHeader read_sigproc_header(const InputFile& file, const WarningHandler& warn);

/// Returns the bytes of a header. Strings are cut to the 80 bytes that other readers accept, and
/// empty or unset keys are left out.
std::string format_sigproc_header(const SigprocHeader& header);

/// Looks up the telescope and instrument, and converts the position and time. The beam width stays
/// 0. An invalid position becomes 0, 0. Throws InputError if the start time is not a date.
Observation sigproc_observation(const SigprocHeader& header, const Path& origin,
                                const WarningHandler& warn);

/// Whether a file's 8- or 16-bit samples are signed. If the header says +1, which is ambiguous, it
/// warns and picks the interpretation in which samples vary least from spectrum to spectrum.
bool sigproc_samples_are_signed(const SigprocHeader& header, const InputFile& file,
                                const WarningHandler& warn);

}  // namespace stretto
