// Simulated observations: white Gaussian noise, pulsars, single pulses and interference. A sample
// is a function of the seed and of its own position, so the data are the same for any threads and
// any order of reads.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "stretto/raw/raw_source.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

struct CircularOrbit {
  double period_s = 0.0;
  double axis_lt_s = 0.0;    ///< The projected semi-major axis.
  double phase_turns = 0.0;  ///< Past the ascending node, at the middle of the observation.
};

/// With t counted from the middle of the observation, at the highest channel, the pulsar has turned
///
///     (t + a t^2 / 2c + j t^3 / 6c - x sin(2 pi (t / Pb + orbital phase))) / period
///
/// times, plus a constant. Lower channels get each pulse later, and do not smear it.
struct SimulatedPulsar {
  double period_s = 0.0;
  double dm = 0.0;
  /// The Gaussian pulse's full width at half maximum, over the period: above 0 and at most 1/2.
  /// The sample time is added to that width in quadrature.
  double duty_cycle = 0.05;
  /// What a matched filter would reach over the whole observation, before the samples are rounded:
  /// the root of the sum of the squares of the signal, whose mean is 0, over the noise's deviation.
  double snr = 20.0;
  double phase_turns = 0.0;        ///< At the start. A pulse peaks at each whole turn.
  double acceleration_m_s2 = 0.0;  ///< Positive for a rising frequency, as searches report it.
  double jerk_m_s3 = 0.0;
  std::optional<CircularOrbit> orbit = {};
};

/// r, z and w averaged over an observation, as in a FourierCandidate.
struct MeanMotion {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
};

MeanMotion mean_motion(const SimulatedPulsar& pulsar, double duration_s);

/// One Gaussian pulse. At a DM of 0 it is a broadband burst of interference.
struct SimulatedPulse {
  double time_s = 0.0;  ///< Of its peak at the highest channel, from the start of the first sample.
  double dm = 0.0;
  double width_s = 1e-3;  ///< At half maximum. The sample time is added to it in quadrature.
  double snr = 20.0;      ///< Of a matched filter, if the whole pulse lies in the observation.
  double low_mhz = 0.0;   ///< It fills the channels whose centres lie in this band.
  double high_mhz = std::numeric_limits<double>::infinity();
};

/// Narrow-band interference: the same signal is added to each channel whose centre lies in a band.
struct BadBand {
  double low_mhz = 0.0;
  double high_mhz = 0.0;
  double rms = 3.0;                     ///< In units of a channel's noise.
  std::optional<double> period_s = {};  ///< Of a sine wave. Without it the signal is white noise.
  std::optional<double> cycle_s = {};   ///< If set, it is on for the first half of each cycle.
};

/// A smooth random baseline, the same in every channel.
struct BaselineDrift {
  double rms = 0.0;  ///< In units of a channel's noise.
  double timescale_s = 1.0;
};

/// Mains hum, like any periodic interference across the band, is a pulsar with a DM of 0.
struct Simulation {
  std::vector<SimulatedPulsar> pulsars = {};
  std::uint64_t seed = 1;
  bool noise = true;  ///< If false, the pulses keep the height that they would have with noise.
  std::vector<SimulatedPulse> pulses = {};
  std::vector<BadBand> bad_bands = {};  ///< Not for a time series.
  BaselineDrift drift = {};
  double rolloff_db = 0.0;  ///< See bandpass_gains(). Only for simulated samples of 8 bits or more.
};

/// [position]: a rounded bandpass, which multiplies the level, the noise and the signals. In
/// decibels it is a parabola, from 0 at the band's centre to -rolloff_db at its edges.
std::vector<float> bandpass_gains(int channels, double rolloff_db);

/// Polarisations have their own noise, and share the signals so that their sum has the S/N.
struct Polarisation {
  int number = 0;
  int count = 1;
};

/// Throws UsageError unless every signal is valid for data of this shape.
void check_simulation(const Simulation& simulation, const RawShape& raw);

/// How noise of mean 0 and deviation 1 is stored in samples of some type.
struct SampleScale {
  double mean = 0.0;
  double deviation = 1.0;
};

/// Rounding to 1, 2 and 4 bits keeps 80%, 94% and 99% of the S/N.
SampleScale simulated_scale(SampleType type);

class SimulatedFilterbank : public RawSource {
 public:
  /// Throws UsageError for an impossible shape or signal.
  SimulatedFilterbank(RawShape shape, Simulation simulation, Polarisation polarisation = {});

  const RawShape& shape() const override { return shape_; }
  void read(Range spectra, std::span<std::byte> packed) const override;

 private:
  RawShape shape_;
  Simulation simulation_;
  Polarisation polarisation_;
  std::vector<float> gains_;  // Empty for a flat band.
};

/// Dedispersed series, with noise of mean 0 and deviation 1. Every item has the same pulsars and
/// pulses, whose DMs are ignored, but its own noise and baseline drift.
class SimulatedSeries : public SeriesSource {
 public:
  /// Throws UsageError for an impossible signal, or unless `samples` is positive and even.
  SimulatedSeries(Index samples, double sample_time_s, Simulation simulation, Index items = 1);

  Index items() const override { return items_; }
  SeriesShape shape(Index item) const override;
  /// The pieces may come in any order, and from several threads at once.
  void read(Index item, Index first, std::span<float> values) const override;

 private:
  Index samples_;
  double sample_time_s_;
  Simulation simulation_;
  Index items_;
};

/// Channels of equal width that cover a band, with no gaps.
RawShape make_raw_shape(const RawLayout& layout, double low_edge_mhz, double bandwidth_mhz,
                        double sample_time_s, Index spectra);

}  // namespace stretto
