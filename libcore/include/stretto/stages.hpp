// The stages that a backend implements. A call has finished when it returns. A stage allocates when
// it is made, borrows its lane and its plan, and gives the same bits for any number of threads and
// any size of chunk, batch or workspace.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "stretto/candidate.hpp"
#include "stretto/probe.hpp"
#include "stretto/rows.hpp"

namespace stretto {

/// Evaluates a DedispersionPlan for the trials of one DelayPatterns. Samples are counted after
/// downsampling. It remembers the last `chunk_samples + sweep` samples that it was given.
class Dedisperser {
 public:
  virtual ~Dedisperser() = default;

  /// Takes samples from `first_sample` on: `spectra` is [downsample * samples][spectrum_bytes],
  /// with adjacent rows. Each call carries on where the last ended, or else starts afresh.
  virtual void load(Index first_sample, DeviceRows<const std::byte> spectra) = 0;

  /// Writes series[trial][t] for at most `chunk_samples` samples from `first_sample`. They, and
  /// the `sweep` samples after them, must be among those remembered.
  virtual void run(Index first_sample, DeviceRows<float> series) = 0;
};

/// Transforms rows of an even number N of floats, in place. A spectrum is N / 2 complex values,
/// X_k = sum of x_n exp(-2 pi i k n / N), with the real X_(N/2) as the imaginary part of X_0.
/// The mean goes round the transform, not through it, so that its rounding reaches no other bin.
class RealFft {
 public:
  virtual ~RealFft() = default;

  virtual void forward(DeviceRows<float> rows) = 0;
  /// Divides by N, and so undoes forward().
  virtual void inverse(DeviceRows<float> rows) = 0;
};

/// Divides each bin, in place, by the root of whitening_level(), or zeroes it if that is not
/// positive. Bin 0 becomes 1.
class Whitener {
 public:
  virtual ~Whitener() = default;

  virtual void run(DeviceRows<Complex> spectra) = 0;
};

/// Evaluates an AccelPlan: normalisation, correlation, harmonic sums and thresholds.
class PeakFinder {
 public:
  virtual ~PeakFinder() = default;

  /// For one row: the best point of every cell and stage, if it passes the stage's threshold, in
  /// any order. Of equal powers the lower half_bin is best, and then the lower z_index.
  virtual std::vector<Peak> run(DeviceRows<const Complex> spectrum) = 0;
};

/// The correlation of PeakFinder alone, with its powers kept: to look at, to test and to time.
class Correlator {
 public:
  virtual ~Correlator() = default;

  /// Writes powers[z_index + max_z_index][bin] at half_bin = 2 * bin + parity, for one row, which
  /// is taken as it stands. `powers` has as many columns as `spectrum`.
  virtual void run(DeviceRows<const Complex> spectrum, int parity, DeviceRows<float> powers) = 0;
};

/// Unscaled inverse transforms of short rows, by the means that the backend offers for segments of
/// a correlation. Like Correlator, it is there to test and to time.
class BatchFft {
 public:
  static constexpr std::array kLengths = {1024, 4096};

  virtual ~BatchFft() = default;

  /// Both are whole allocations of the planned shape, and distinct.
  virtual void run(DeviceRows<const Complex> from, DeviceRows<Complex> to) = 0;
};

/// Evaluates ProbeResult for any number of points.
class Prober {
 public:
  virtual ~Prober() = default;

  virtual void run(DeviceRows<const Complex> spectrum, std::span<const ProbePoint> points,
                   std::span<ProbeResult> results) = 0;
};

}  // namespace stretto
