// A seeded spectrum, a plan to search it, and the reference's answer.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "reference/accel/resample.hpp"
#include "reference/accel/search.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/backend/backend.hpp"

namespace stretto::test {

/// Returns a cached template bank, so that each size is built only once.
std::shared_ptr<const TemplateBank> shared_bank(int max_z_index, int max_w_index = 0);

/// The error allowed in an amplitude on the grid. A single-precision FFT spreads the rounding error
/// of a bright bin over its whole segment, so this depends on the brightest bin and on the noise.
double amplitude_tolerance(const reference::Spectrum& normalised);

/// The error that an amplitude tolerance allows in a sum of powers.
double power_tolerance(double power, int harmonics, double amplitude_tolerance);

struct SearchSpec {
  enum class Content {
    pulsars,    ///< Sloping noise, a huge bin 0 and three pulsars.
    zero,       ///< Every bin is zero.
    half_zero,  ///< The same as `pulsars`, but zero for longer than a window.
    spike,      ///< The same as `pulsars`, with one bin whose power overflows a float.
  };

  Index bins = 3001;
  int zmax = 0;
  int wmax = 0;
  Range trials = {};  ///< Trial accelerations. If there are any, the search resamples.
  int harmonics = 8;
  Normalisation normalisation = Normalisation::median;
  Index first_bin = 0;  ///< The first bin of a truncated spectrum.
  Index low_bin = 1;
  Index high_bin = 1'000'000'000;
  Content content = Content::pulsars;
  double signal = 7.0;  ///< The amplitude of each harmonic, relative to the noise.
  double scale = 1.0;
  bool every_peak_window = true;  ///< Use thresholds of 0 instead of 2 sigma.
  std::uint64_t seed = 1;

  std::string describe() const;
};

class SearchExample {
 public:
  explicit SearchExample(const SearchSpec& spec);

  const AccelPlan& plan() const { return plan_; }
  const std::vector<Complex>& values() const { return values_; }
  const reference::Resampled& resampled() const { return *resampled_; }

  /// Returns the peaks, sorted by harmonic level and then by position. `share` sets the workspace
  /// size, from the minimum (0) to the preferred (1). The test fails if the stage takes more
  /// memory, or changes the spectrum.
  std::vector<Peak> run(Backend& backend, int threads, double share) const;

  /// For each peak window and harmonic level, the peak must match the reference's best point and
  /// power, up to rounding. If that point is under the threshold, there must be no peak.
  void check(const std::vector<Peak>& peaks) const;

 private:
  struct Best {
    Index half_bin = 0;
    Index z_index = 0;
    int w_index = 0;
    double power = -1.0;
  };

  /// Returns one sum for each of z_indices_.
  reference::Series harmonic_sums(Index half_bin, int w_index, int level) const;
  const std::vector<Best>& best_points(int level) const;
  std::string fault(int level, Index peak_window, const Peak* peak) const;

  std::vector<Complex> values_;
  AccelPlan plan_;
  reference::Search search_;
  Range z_indices_;
  std::unique_ptr<reference::Plane> plane_;
  std::unique_ptr<reference::Resampled> resampled_;  // The reference for a search by resampling.
  double amplitude_tolerance_ = 0.0;
  std::vector<double> thresholds_;               // [level]
  mutable std::vector<std::vector<Best>> best_;  // [level][peak window], found on first use
};

/// Sorts by harmonic level, and then by position.
std::vector<Peak> sorted(std::vector<Peak> peaks);

void check_identical(const std::string& what, const std::vector<Peak>& got,
                     const std::vector<Peak>& expected);

}  // namespace stretto::test
