// Simulated observations: white Gaussian noise and any number of pulsars. A sample is a function of
// the seed and of its own position, so the data are the same for any threads and any order of
// reads.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stretto/raw_source.hpp"
#include "stretto/series_source.hpp"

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

/// Means over an observation, as a Candidate has them.
struct MeanMotion {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
};

MeanMotion mean_motion(const SimulatedPulsar& pulsar, double duration_s);

struct Simulation {
  std::vector<SimulatedPulsar> pulsars = {};
  std::uint64_t seed = 1;
  bool noise = true;  ///< Without it the pulses keep the height that they would have had.
};

/// How noise of mean 0 and deviation 1 is stored in samples of some type.
struct SampleScale {
  double mean = 0.0;
  double deviation = 1.0;
};

/// Of the S/N, rounding to 1, 2 and 4 bits keeps 80%, 94% and 99%.
SampleScale simulated_scale(SampleType type);

class SimulatedFilterbank : public RawSource {
 public:
  /// Throws UsageError for an impossible shape or pulsar.
  SimulatedFilterbank(RawShape shape, Simulation simulation);

  const RawShape& shape() const override { return shape_; }
  void read(Range spectra, std::span<std::byte> packed) const override;

 private:
  RawShape shape_;
  Simulation simulation_;
};

/// Dedispersed series, with noise of mean 0 and deviation 1. Every item has the same pulsars, whose
/// DMs play no part, in noise of its own.
class SimulatedSeries : public SeriesSource {
 public:
  /// Throws UsageError for an impossible pulsar, or unless `samples` is positive and even.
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
