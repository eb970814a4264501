// TEMPO's polynomials for a pulsar's phase at one site and frequency.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stretto/timing/ephemeris.hpp"

namespace stretto {

/// With d the minutes since `middle`, the phase is `turns` + 60 d freq_hz + the sum of
/// coefficients[n] d^n.
struct Polyco {
  std::string name;
  std::string site;  ///< "@" for the barycentre.
  Mjd middle = {};
  double span_min = 0.0;
  double dm = 0.0;
  double radio_mhz = 0.0;  ///< 0 for infinite frequency.
  double velocity = 0.0;
  double error_turns = 0.0;
  long double turns = 0.0L;
  double freq_hz = 0.0;
  std::vector<double> coefficients = {};

  long double turns_after(double since_middle_s) const;
};

/// The longest span of a polynomial. A Predictor must reach this far beyond the data.
inline constexpr double kMaxPolycoSpan_s = 3600.0;

/// Covers `duration_s` from the predictor's start. The spans are as long as leaves an error of
/// under 1e-4 turns, and at least 2 minutes. Each has the `name` and `site` given.
std::vector<Polyco> fit_polycos(const Predictor& predictor, double duration_s,
                                const std::string& name, const std::string& site);

/// Returns the phase against the seconds since `start`, from whichever polynomial is nearest. Its
/// whole turns count from about `start`. Throws InputError unless they cover `duration_s`.
std::function<double(double)> join_polycos(std::vector<Polyco> polycos, const Mjd& start,
                                           double duration_s);

}  // namespace stretto
