// Raw data on disk: one observation, in one or many SIGPROC or PSRFITS files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

inline constexpr int kMaxPolarisations = 16;
inline constexpr Index kMaxSpectra = Index{1} << 40;
/// The limit on total gap length over recorded length. Longer gaps mean a wrong start time.
inline constexpr Index kMaxGapRatio = 100;

enum class RawFormat { sigproc, psrfits };

/// PRESTO's -invert does not reverse a band. It asserts that the band falls in PSRFITS, or rises in
/// a SIGPROC file. This chooses what invert_band does when the header already says so.
enum class RedundantInvert { reverse, reverse_and_warn, ignore };

/// Values from the user, which take precedence over the headers.
struct RawOverrides {
  std::optional<RawFormat> format;  ///< Files of the other format are refused.
  std::optional<std::string> telescope;
  std::optional<double> ra_deg;
  std::optional<double> dec_deg;
  std::optional<Mjd> start;                 ///< Of the earliest file; the others shift with it.
  std::optional<double> first_channel_mhz;  ///< The centre of the channel that is stored first.
  std::optional<double> channel_step_mhz;   ///< Negative if the highest frequency is stored first.
  bool invert_band = false;                 ///< The channels are stored in the other order.
  RedundantInvert redundant_invert = RedundantInvert::reverse;
  std::optional<bool> is_signed;
  std::optional<int> polarisation;  ///< Read this one alone, counted from 0.
  bool ignore_weights = false;
  bool ignore_scales = false;
  bool ignore_offsets = false;

  bool any() const {
    return format || telescope || ra_deg || dec_deg || start || first_channel_mhz ||
           channel_step_mhz || invert_band || is_signed.has_value() || polarisation ||
           ignore_weights || ignore_scales || ignore_offsets;
  }
};

/// The layout of the samples in a file: [time][polarisation][channel], with no padding.
struct StoredSamples {
  int channels = 0;
  int polarisations = 1;
  int bits = 8;
  bool is_float = false;
  bool is_signed = false;  ///< For integers: two's complement.
  bool big_endian = false;
  bool high_bits_first = false;  ///< Below 8 bits, a byte's first sample is in its top bits.
  Range used{0, 1};              ///< The polarisations that are summed: one or two.

  constexpr Index spectrum_samples() const { return Index{channels} * polarisations; }
  constexpr Index spectrum_bits() const { return spectrum_samples() * bits; }
  friend bool operator==(const StoredSamples&, const StoredSamples&) = default;
};

/// value = ((sample - zero) * scale + offset) * weight. A flag is false if its term changes nothing
/// in any subint, or if the user has turned it off.
struct Calibration {
  double zero = 0.0;
  bool scales = false;
  bool offsets = false;
  bool weights = false;
  bool fractional_weights = false;  ///< Some weight is neither 0 nor 1.

  bool keeps_integers() const { return zero == 0.0 && !scales && !offsets && !fractional_weights; }
};

/// Describes one file as Stretto reads it. Unknown text is empty.
struct RawFileInfo {
  Path path;
  RawFormat format = RawFormat::sigproc;
  Observation observation;
  std::string project;
  std::string frontend;
  std::optional<int> beam_number;  ///< Within a multibeam receiver.
  std::string feed;                ///< "LIN" or "CIRC".
  std::string polarisation_order;  ///< Such as "AABBCRCI" or "IQUV".
  double coherent_dm = 0.0;        ///< The DM removed within each channel.
  /// SIGPROC's refdm. Some writers put the coherent DM there, and others the source's.
  double reference_dm = 0.0;
  double sample_time_s = 0.0;
  StoredSamples samples;
  Calibration calibration;
  Index header_bytes = 0;    ///< The bytes before the first subint.
  Index subint_spectra = 0;  ///< A SIGPROC file is one subint.
  Index spectra = 0;         ///< The spectra stored in the file.
  Range extent;              ///< The observation's spectra that it spans, dropped subints included.
  std::vector<std::string> oddities;  ///< Each says what was found and how it is read.

  /// Whether its writer had already summed two polarisations.
  bool holds_total_intensity() const {
    return samples.polarisations == 1 &&
           (format == RawFormat::sigproc || polarisation_order == "AA+BB" ||
            polarisation_order == "INTEN");
  }
};

/// read() gives samples in their stored type if that is exact. It gives wider integers if two
/// polarisations are summed or a spectrum does not fill whole bytes, and floats if samples must be
/// scaled. No file stays open between calls, so an observation may have thousands.
class RawData : public RawSource {
 public:
  /// Takes the files in any order. It reads their headers, and the times and calibration of each
  /// PSRFITS subint. Oddities go to `warn` once all files are accepted. Throws InputError.
  RawData(const std::vector<Path>& paths, const RawOverrides& overrides,
          const WarningHandler& warn);
  ~RawData() override;

  const RawShape& shape() const override;
  /// A float that is NaN, infinite or large enough to overflow a sum is replaced by its channel's
  /// mean over the spectra around it. Throws InputError.
  void read(Range spectra, std::span<std::byte> packed) const override;
  void read_ahead(Range spectra) const override;
  const EncodedSource* encoded() const override;

  /// In time order.
  const std::vector<RawFileInfo>& files() const;
  const Observation& observation() const { return files().front().observation; }
  /// The file to name in messages.
  const Path& path() const { return files().front().path; }
  /// How many spectra PRESTO reads and clips at a time: a PSRFITS subint, or the default block.
  Index block_spectra() const;

  /// [file]: how many floats read() has replaced. However often a sample is read, it counts once.
  std::vector<Index> replaced_samples() const;
  /// Warns once for each file in which floats were replaced.
  void report_replacements(const WarningHandler& warn) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Recognises the format from a file's first bytes. Throws InputError if the file is unreadable.
std::optional<RawFormat> detect_raw_format(const Path& path);

}  // namespace stretto
