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

/// In samples of `sample_time_s`, rounded to the nearest.
Index delay_samples(double dm, double freq_mhz, double top_freq_mhz, double sample_time_s);

/// [trial][output_samples]: each channel shifted by its own delay, summed, and averaged over runs
/// of `downsample`. Gaps and the spectra past the end hold the channels' means before them, and
/// samples past the data hold the mean of their series.
std::vector<Series> dedisperse(const Filterbank& data, const std::vector<double>& dms,
                               int downsample, Index output_samples);

struct TwoStages {
  Index subbands = 1;
  int downsample = 1;
  Index first_spectrum = 0;
};

/// [sub-band][samples]: its channels aligned with its highest at `dm`, to the nearest spectrum,
/// summed, and then averaged over runs of `downsample`. Missing spectra are filled as above.
std::vector<Series> make_subbands(const Filterbank& data, const TwoStages& stages, double dm,
                                  Index samples);

/// [trial][output_samples]: the sub-bands at the mean DM, each shifted by its highest channel's
/// delay and summed. The result is padded with its mean.
std::vector<Series> dedisperse_in_two_stages(const Filterbank& data, const TwoStages& stages,
                                             const std::vector<double>& dms, Index output_samples);

/// Moves each sample by its drift, which is in samples, given every `step_samples`, and linear in
/// between. Where the rounded drift rises a sample is repeated, and where it falls one is dropped.
/// The result is cut to `output_samples`, or padded with its mean.
Series follow_drift(const Series& series, const Series& drift, double step_samples,
                    Index output_samples);

/// The first length from `samples` on that is a power of two, or a power of ten times either 1000
/// or a multiple of 16 in 1008 ... 10000 with no prime factor above 11.
Index good_length(Index samples);

}  // namespace reference
