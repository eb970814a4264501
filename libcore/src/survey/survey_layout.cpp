#include "survey/survey_layout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "stretto/base/dispersion.hpp"
#include "stretto/survey/survey_sources.hpp"

namespace stretto {
namespace {

/// Without a fold, the DM is known to a quarter of the pulse's width.
double dm_error_of(const Survey& survey, const SurveySignal& signal) {
  if (signal.dm_error > 0.0) {
    return signal.dm_error;
  }
  const double width_s = signal.is_burst ? signal.duration_s : signal.duty_cycle / signal.freq_hz;
  const double sweep_s = sweep_s_per_dm(survey.beams[signal.beam]);
  return sweep_s > 0.0 ? 0.25 * width_s / sweep_s : HUGE_VAL;
}

}  // namespace

Direction direction_of(const SkyPosition& position) {
  const double ra = position.ra_deg * kRadiansPerDegree;
  const double dec = position.dec_deg * kRadiansPerDegree;
  return {std::cos(dec) * std::cos(ra), std::cos(dec) * std::sin(ra), std::sin(dec)};
}

double chord_deg(const Direction& a, const Direction& b) {
  const Direction step{a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return std::sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]) / kRadiansPerDegree;
}

double beam_width_deg(const SurveyBeam& beam) {
  constexpr double kDish_m = 64.0;
  const double centre_hz = 0.5e6 * (beam.low_mhz + beam.high_mhz);
  return beam.width_deg > 0.0 || centre_hz <= 0.0
             ? beam.width_deg
             : 1.2 * kSpeedOfLight_m_s / (centre_hz * kDish_m) / kRadiansPerDegree;
}

double sweep_s_per_dm(const SurveyBeam& beam) {
  return beam.low_mhz > 0.0 ? sweep_s_per_dm(beam.low_mhz, beam.high_mhz) : 0.0;
}

double topocentric_hz(const Survey& survey, const SurveySignal& signal) {
  return signal.freq_hz * (1.0 - survey.beams[signal.beam].velocity);
}

double dm_tolerance(const Survey& survey, const SurveySignal& a, const SurveySignal& b) {
  // Scattering and changes of the profile across the band shift a DM by more than its error.
  return 3.0 * std::hypot(dm_error_of(survey, a), dm_error_of(survey, b)) +
         std::max(1.0, 0.01 * a.dm);
}

bool have_one_dm(const Survey& survey, const SurveySignal& a, const SurveySignal& b) {
  return std::abs(a.dm - b.dm) <= dm_tolerance(survey, a, b);
}

SurveyLayout::SurveyLayout(std::span<const SurveyBeam> beams) : beams_(beams.size()) {
  for (std::size_t i = 0; i < beams.size(); ++i) {
    beams_[i].direction = direction_of(beams[i].position);
    beams_[i].width_deg = beam_width_deg(beams[i]);
  }
  find_pointings(beams);
  find_cells();
}

double SurveyLayout::widths_apart(int a, int b) const {
  return chord_deg(direction(a), direction(b)) / std::max(beams_[a].width_deg, beams_[b].width_deg);
}

/// A beam belongs to a pointing if it starts within the first half of that pointing's first beam.
void SurveyLayout::find_pointings(std::span<const SurveyBeam> beams) {
  std::vector<int> order(beams.size());
  std::iota(order.begin(), order.end(), 0);
  // Data that start at the very same time are from one telescope, whatever a search was told.
  std::map<double, std::string_view> telescopes;
  for (const SurveyBeam& beam : beams) {
    telescopes.try_emplace(beam.start_mjd, beam.telescope);
  }
  const auto telescope_of = [&](const SurveyBeam& beam) { return telescopes.at(beam.start_mjd); };
  std::ranges::sort(order, {},
                    [&](int i) { return std::pair(telescope_of(beams[i]), beams[i].start_mjd); });
  const SurveyBeam* first = nullptr;
  std::map<std::tuple<std::string, double, double, double>, int> observations;
  for (const int i : order) {
    const SurveyBeam& beam = beams[i];
    if (first == nullptr || telescope_of(beam) != telescope_of(*first) ||
        (beam.start_mjd - first->start_mjd) * kSecondsPerDay > 0.5 * first->duration_s) {
      first = &beam;
      observations_in_.push_back(0);
    }
    const auto [entry, is_new] = observations.try_emplace(
        {beam.name, beam.start_mjd, beam.position.ra_deg, beam.position.dec_deg},
        observations.size());
    observations_in_.back() += is_new ? 1 : 0;
    beams_[i].pointing = static_cast<int>(observations_in_.size()) - 1;
    beams_[i].observation = entry->second;
  }
}

/// A cell is a cube of twice the greatest reach, so what is near a beam lies in at most eight.
void SurveyLayout::find_cells() {
  double reach = 1e-6;
  for (const Place& place : beams_) {
    reach = std::max(reach, kNear_widths * place.width_deg * kRadiansPerDegree);
  }
  const auto cube_of = [=](const Direction& direction, int corner, double step) {
    std::array<Index, 3> cube{};
    for (int axis = 0; axis < 3; ++axis) {
      const double moved = direction[axis] + ((corner >> axis & 1) != 0 ? step : -step);
      cube[axis] = static_cast<Index>(std::floor(moved / (2.0 * reach)));
    }
    return cube;
  };
  std::map<std::array<Index, 3>, int> numbers;
  for (Place& place : beams_) {
    place.cell =
        numbers.try_emplace(cube_of(place.direction, 0, 0.0), numbers.size()).first->second;
  }
  cells_ = static_cast<int>(numbers.size());
  for (Place& place : beams_) {
    for (int corner = 0; corner < 8; ++corner) {
      const auto found = numbers.find(cube_of(place.direction, corner, reach));
      if (found != numbers.end() && std::ranges::count(place.around, found->second) == 0) {
        place.around.push_back(found->second);
      }
    }
  }
}

}  // namespace stretto
