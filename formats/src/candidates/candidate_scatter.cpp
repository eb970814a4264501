#include "candidates/candidate_scatter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "plot/svg_scatter.hpp"

namespace stretto {
namespace {

constexpr Colour kFaint{200, 205, 211};
constexpr double kMinSigma = 3.0;
/// Small points are thinned to one per square of a grid this wide, to bound the page's size.
constexpr double kThinningSquares = 160.0;

/// What the plots show of a candidate or a hit.
struct Detection {
  double period_ms;
  double dm;
  double sigma;
};

using Coordinate = double Detection::*;

Detection detection_of(const Candidate& candidate) {
  return {1000.0 * candidate.best_phase().period_s(), candidate.best_dm(),
          candidate.scores.single_trial_sigma};
}

Colour colour_of(const Candidate& candidate) {
  if (candidate.known) {
    return colours::kGreen;
  }
  return candidate.near_dm_zero ? colours::kOrange : colours::kBlue;
}

/// Small points for the hits of kept candidates, drawn over small points for every candidate.
std::vector<ScatterPoint> background(const CandidateList& list, const PlotAxis& x,
                                     const PlotAxis& y, Coordinate coordinate) {
  std::vector<ScatterPoint> points;
  std::unordered_set<Index> taken;
  const auto add = [&](const Detection& one, Colour colour) {
    if (one.sigma < y.low) {
      return;
    }
    const double column = std::floor(kThinningSquares * fraction_along(x, one.*coordinate));
    const double row = std::floor(0.5 * kThinningSquares * fraction_along(y, one.sigma));
    if (taken.insert(static_cast<Index>(column * kThinningSquares + row)).second) {
      points.push_back({one.*coordinate, one.sigma, colour});
    }
  };
  for (const Candidate& candidate : list.kept()) {
    for (const Hit& hit : candidate.hits) {
      add({1000.0 / hit.frequency_hz, hit.dm, hit.single_trial_sigma}, colours::kSky);
    }
  }
  for (const Candidate& candidate : list.all) {
    add(detection_of(candidate), kFaint);
  }
  std::ranges::reverse(points);
  return points;
}

std::string plot(const CandidateList& list, std::size_t listed, const PlotAxis& x,
                 const PlotAxis& y, Coordinate coordinate) {
  std::vector<ScatterPoint> points = background(list, x, y, coordinate);
  const auto kept = list.kept();
  for (std::size_t i = listed; i-- > 0;) {
    const Detection one = detection_of(kept[i]);
    points.push_back({one.*coordinate, std::max(one.sigma, y.low), colour_of(kept[i]), 5.0,
                      fmt::format("Candidate {}: {:.4f} ms, DM {:.2f}, sigma {:.1f}", i + 1,
                                  one.period_ms, one.dm, one.sigma),
                      candidate_anchor(i)});
  }
  return svg_scatter(x, y, points);
}

std::string legend_entry(Colour colour, const char* meaning) {
  return fmt::format(
      R"(<span class="key"><span style="color:#{:02x}{:02x}{:02x}">&#9679;</span> {}</span> )",
      colour.red, colour.green, colour.blue, meaning);
}

}  // namespace

std::string candidate_anchor(std::size_t position) {
  return fmt::format("candidate-{}", position + 1);
}

std::string candidate_scatter_html(const CandidateList& list, std::size_t listed) {
  if (list.searches.empty()) {
    return {};
  }
  PlotAxis sigma{"Sigma", kMinSigma, 20.0, true};
  PlotAxis period{"Period (ms)", 0.5, 20000.0, true};
  for (const Candidate& candidate : list.all) {
    const Detection one = detection_of(candidate);
    sigma.high = std::max(sigma.high, 1.2 * one.sigma);
    period.low = std::min(period.low, 0.8 * one.period_ms);
    period.high = std::max(period.high, 1.2 * one.period_ms);
  }
  const std::vector<double> dms = list.trial_dms();
  const double margin = std::max(0.02 * (dms.back() - dms.front()), 0.1);
  const PlotAxis dm{"DM (pc/cm\u00b3)", dms.front() - margin, dms.back() + margin};
  return fmt::format(
      "<div class=\"columns\">\n{}{}</div>\n<p class=\"note\">{}{}{}{}{}</p>\n",
      plot(list, listed, period, sigma, &Detection::period_ms),
      plot(list, listed, dm, sigma, &Detection::dm), legend_entry(colours::kBlue, "candidate"),
      legend_entry(colours::kGreen, "known pulsar"), legend_entry(colours::kOrange, "near DM 0"),
      legend_entry(colours::kSky, "the same at other DMs"), legend_entry(kFaint, "rejected"));
}

}  // namespace stretto
