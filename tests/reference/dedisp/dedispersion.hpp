#pragma once

#include <cstddef>
#include <span>

#include "reference/base/types.hpp"

namespace reference {

struct Filterbank {
  enum class Coding { unsigned_integer, signed_integer, floating_point };

  std::span<const std::byte> bytes;  ///< [spectrum][position], gaps included.
  int bits = 8;
  Coding coding = Coding::unsigned_integer;
  bool descending = false;
  bool high_bits_first = false;
  std::vector<double> freq_mhz;  ///< Ascending.
  double sample_time_s = 0.0;
  Index spectra = 0;
  std::vector<Interval> gaps;
};

/// Channel 0 is the lowest frequency.
double sample(const Filterbank& data, Index spectrum, Index channel);

/// The dispersion delay relative to `top_freq_mhz`, rounded to the nearest sample.
Index delay_samples(double dm, double freq_mhz, double top_freq_mhz, double sample_time_s);

/// Returns [trial][output_samples]. Each channel is shifted by its own delay, and the sum is
/// averaged over groups of `downsample`. Gaps and spectra past the end are filled with each
/// channel's mean before them. Each series is padded with its own mean.
std::vector<Series> dedisperse(const Filterbank& data, const std::vector<double>& dms,
                               int downsample, Index output_samples);

struct TwoStages {
  Index subbands = 1;
  int downsample = 1;
  Index first_spectrum = 0;
};

/// Returns [sub-band][samples]. A sub-band's channels are aligned with its highest channel at `dm`,
/// to the nearest spectrum, then summed and downsampled. Gaps are filled as in dedisperse().
std::vector<Series> make_subbands(const Filterbank& data, const TwoStages& stages, double dm,
                                  Index samples);

/// Returns [trial][output_samples]. Sub-bands are formed at the mean DM, shifted by the delay of
/// their highest channel, and summed. Each series is padded with its own mean.
std::vector<Series> dedisperse_in_two_stages(const Filterbank& data, const TwoStages& stages,
                                             const std::vector<double>& dms, Index output_samples);

/// Barycentres a series. `drift` gives the shift in samples every `step_samples`, and is
/// interpolated linearly. A sample is repeated where the rounded drift rises, and dropped where it
/// falls. The result is cut to `output_samples`, or padded with its mean.
Series follow_drift(const Series& series, const Series& drift, double step_samples,
                    Index output_samples);

/// The smallest fast FFT length of at least `samples`. Such a length is a power of two, or a power
/// of ten times m, where m is 1000 or a multiple of 16 in 1008 ... 10000 with no prime factor above
/// 11.
Index good_length(Index samples);

}  // namespace reference
