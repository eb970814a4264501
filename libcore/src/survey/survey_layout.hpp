// Which beams of a survey were recorded together, and which lie near each other.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "stretto/survey/survey.hpp"

namespace stretto {

using Direction = std::array<double, 3>;

Direction direction_of(const SkyPosition& position);
/// The chord between two directions, which is their angle if that is small.
double chord_deg(const Direction& a, const Direction& b);

/// Beams are given by their places in the survey.
class SurveyLayout {
 public:
  /// A source can be seen in two beams this many widths apart.
  static constexpr double kNear_widths = 2.2;
  /// No source is about equally strong in two beams this far apart.
  static constexpr double kFar_widths = 3.0;

  explicit SurveyLayout(std::span<const SurveyBeam> beams);

  /// Beams that one telescope recorded at one time share a pointing.
  int pointing(int beam) const { return beams_[beam].pointing; }
  /// Searches of the same data share an observation.
  int observation(int beam) const { return beams_[beam].observation; }
  int observations_in(int pointing) const { return observations_in_[pointing]; }
  double widths_apart(int a, int b) const;
  const Direction& direction(int beam) const { return beams_[beam].direction; }

  // The sky is cut into cells. Those around a beam hold every beam that is near it.
  int cells() const { return cells_; }
  int cell(int beam) const { return beams_[beam].cell; }
  std::span<const int> cells_around(int beam) const { return beams_[beam].around; }

 private:
  struct Place {
    Direction direction{};
    double width_deg = 0.0;
    int pointing = 0;
    int observation = 0;
    int cell = 0;
    std::vector<int> around;
  };

  void find_pointings(std::span<const SurveyBeam> beams);
  void find_cells();

  std::vector<Place> beams_;
  std::vector<int> observations_in_;
  int cells_ = 0;
};

/// The largest difference in DM at which two signals can be one source.
double dm_tolerance(const Survey& survey, const SurveySignal& a, const SurveySignal& b);
bool have_one_dm(const Survey& survey, const SurveySignal& a, const SurveySignal& b);

double sweep_s_per_dm(const SurveyBeam& beam);

}  // namespace stretto
