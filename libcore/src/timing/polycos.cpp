#include "stretto/timing/polycos.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <ranges>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

constexpr int kCoefficients = 12;
constexpr double kMinute_s = 60.0;
/// Middles are multiples of this, which a file's 11 decimals hold exactly.
constexpr double kGrid_days = 1.0 / 2048.0;

/// The polynomial that equals `function` at the Chebyshev nodes of -reach to reach.
template <class Function>
std::vector<double> interpolate(const Function& function, double reach) {
  std::array<long double, kCoefficients> nodes{};
  std::array<long double, kCoefficients> terms{};
  for (int i = 0; i < kCoefficients; ++i) {
    const double node = reach * std::cos(std::numbers::pi * (i + 0.5) / kCoefficients);
    nodes[i] = node;
    terms[i] = function(node);
  }
  // Newton's divided differences, and then their expansion in powers.
  for (int order = 1; order < kCoefficients; ++order) {
    for (int i = kCoefficients - 1; i >= order; --i) {
      terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
    }
  }
  for (int order = kCoefficients - 2; order >= 0; --order) {
    for (int i = order; i < kCoefficients - 1; ++i) {
      terms[i] -= nodes[order] * terms[i + 1];
    }
  }
  return {terms.begin(), terms.end()};
}

/// Fills in a polynomial whose middle and span are set.
Polyco fitted(const Predictor& predictor, Polyco polyco) {
  const double middle_s = polyco.middle.seconds_since(predictor.start());
  const auto turns_after = [&](double since_s) { return predictor.turns(middle_s + since_s); };
  // These two are rounded as a file has them, so that the coefficients make up the rest.
  polyco.turns = std::round(turns_after(0.0) * 64.0L) / 64.0L;
  polyco.freq_hz =
      std::round(static_cast<double>(turns_after(0.5) - turns_after(-0.5)) * 1e9) / 1e9;
  polyco.velocity = predictor.velocity(middle_s);
  polyco.coefficients = interpolate(
      [&](double minutes) {
        return turns_after(kMinute_s * minutes) - polyco.turns_after(kMinute_s * minutes);
      },
      0.5 * polyco.span_min);
  constexpr int kChecks = 64;
  for (int i = 0; i <= kChecks; ++i) {
    const double since_s = kMinute_s * polyco.span_min * (1.0 * i / kChecks - 0.5);
    const auto error = static_cast<double>(turns_after(since_s) - polyco.turns_after(since_s));
    polyco.error_turns = std::max(polyco.error_turns, std::abs(error));
  }
  return polyco;
}

}  // namespace

long double Polyco::turns_after(double since_middle_s) const {
  long double sum = 0.0L;
  for (const double coefficient : std::views::reverse(coefficients)) {
    sum = sum * (since_middle_s / kMinute_s) + coefficient;
  }
  return turns + static_cast<long double>(since_middle_s) * freq_hz + sum;
}

std::vector<Polyco> fit_polycos(const Predictor& predictor, double duration_s,
                                const std::string& name, const std::string& site) {
  constexpr double kTolerance_turns = 1e-4;
  const auto on_grid = [](double days) { return kGrid_days * std::floor(days / kGrid_days); };
  const Mjd& start = predictor.start();
  std::vector<Polyco> polycos;
  for (const double span_min : {kMaxPolycoSpan_s / kMinute_s, 30.0, 15.0, 8.0, 4.0, 2.0}) {
    const double span_days = span_min * kMinute_s / kSecondsPerDay;
    Polyco next{name,
                site,
                Mjd{start.day}.plus_days(on_grid(start.fraction + 0.5 * span_days)),
                span_min,
                predictor.dm(),
                predictor.receiver().freq_mhz};
    polycos.clear();
    for (double covered_s = -1.0; covered_s < duration_s;
         next.middle = next.middle.plus_days(on_grid(span_days))) {
      polycos.push_back(fitted(predictor, next));
      covered_s = next.middle.seconds_since(start) + 0.5 * span_min * kMinute_s;
    }
    if (std::ranges::max(polycos, {}, &Polyco::error_turns).error_turns < kTolerance_turns) {
      break;
    }
  }
  return polycos;
}

std::function<double(double)> join_polycos(std::vector<Polyco> polycos, const Mjd& start,
                                           double duration_s) {
  constexpr double kRounding_s = 1.0;
  const auto middle_s = [start](const Polyco& one) { return one.middle.seconds_since(start); };
  const auto reach_s = [](const Polyco& one) { return 0.5 * kMinute_s * one.span_min; };
  std::erase_if(polycos, [&](const Polyco& one) {
    return middle_s(one) + reach_s(one) < 0.0 || middle_s(one) - reach_s(one) > duration_s;
  });
  std::ranges::sort(polycos, {}, middle_s);

  std::vector<double> takeovers_s;  // [i]: when polynomial i + 1 takes over.
  double covered_s = 0.0;
  for (std::size_t i = 0; i < polycos.size(); ++i) {
    Polyco& one = polycos[i];
    if (middle_s(one) - reach_s(one) > covered_s + kRounding_s) {
      break;
    }
    covered_s = middle_s(one) + reach_s(one);
    // Files may leave out whole turns, so each polynomial takes them from the one before.
    const double time_s = i == 0 ? 0.0 : 0.5 * (middle_s(polycos[i - 1]) + middle_s(one));
    const long double before =
        i == 0 ? 0.0L : polycos[i - 1].turns_after(time_s - middle_s(polycos[i - 1]));
    one.turns -= std::round(one.turns_after(time_s - middle_s(one)) - before);
    if (i > 0) {
      takeovers_s.push_back(time_s);
    }
  }
  if (polycos.empty() || covered_s + kRounding_s < duration_s) {
    throw InputError(fmt::format("no polyco covers MJD {:.5f}, which the data include",
                                 start.plus_seconds(covered_s).days()));
  }
  return [polycos, takeovers_s, middle_s](double time_s) {
    const Polyco& one =
        polycos[std::ranges::upper_bound(takeovers_s, time_s) - takeovers_s.begin()];
    return static_cast<double>(one.turns_after(time_s - middle_s(one)));
  };
}

}  // namespace stretto
