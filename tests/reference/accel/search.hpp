// The acceleration and jerk search, point by point.
#pragma once

#include <map>

#include "reference/base/types.hpp"

namespace reference {

enum class Level { median, local_power, photon, one };

struct Search {
  int zmax = 0;         ///< It must be even.
  Index first_bin = 0;  ///< The first bin of a truncated spectrum.
  Index low_bin = 1;    ///< The highest harmonic runs from here to high_bin, both included.
  Index high_bin = 1;
  Level level = Level::median;
  int wmax = 0;  ///< A multiple of 20.
  /// A search by resampling uses these instead of zmax: the number of trial accelerations, and the
  /// step in z / r between them.
  Index resamplings = 0;
  double drift_step = 0.0;

  /// The number of independent trials in a search that sums `harmonics`.
  double trials(int harmonics) const;
};

/// Divides each bin by the square root of the local noise power. Excluded bins become 0.
Spectrum normalise(const Spectrum& spectrum, const Search& search);

/// The powers of a normalised spectrum on the grid, computed as they are asked for.
class Plane {
 public:
  Plane(Spectrum normalised, int zmax) : spectrum_(std::move(normalised)), zmax_(zmax) {}

  const Spectrum& spectrum() const { return spectrum_; }

  /// [(z + zmax) / 2]: the sum of the powers at the grid points nearest to (r, z, w) k / harmonics,
  /// for k = 1 ... harmonics and r = half_bin / 2.
  Series harmonic_sums(Index half_bin, int harmonics, int w = 0);

 private:
  Spectrum spectrum_;
  int zmax_;
  // The key is w and the indices are [half_bin][(z + zmax) / 2]. Negative means not yet computed.
  std::map<int, std::vector<Series>> layers_;
};

}  // namespace reference
