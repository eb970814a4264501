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
/// Small points are thinned to one in each cell of a grid so fine, which bounds the page's size.
constexpr double kThinningCells = 160.0;

using Coordinate = double (*)(const SiftedCandidate&);

double period_ms(const SiftedCandidate& sifted) {
  return 1000.0 / sifted.frequency_hz;
}

double dm_of(const SiftedCandidate& sifted) {
  return sifted.dm;
}

Colour colour_of(const SiftedCandidate& sifted, const CandidateNotes& notes) {
  if (notes.known) {
    return colours::kGreen;
  }
  return sifted.near_dm_zero ? colours::kOrange : colours::kBlue;
}

/// The hits of kept candidates, and all else, as small points.
void add_background(const SiftResult& result, const PlotAxis& x, const PlotAxis& y,
                    Coordinate coordinate, std::vector<ScatterPoint>& points) {
  std::unordered_set<Index> taken;
  for (const bool of_kept : {true, false}) {
    for (const SiftedCandidate& sifted : result.all) {
      const bool is_hit = sifted.verdict == Verdict::duplicate &&
                          result.all[*sifted.stronger].verdict == Verdict::kept;
      if (is_hit != of_kept || sifted.sigma < y.low) {
        continue;
      }
      const double column = std::floor(kThinningCells * fraction_along(x, coordinate(sifted)));
      const double row = std::floor(0.5 * kThinningCells * fraction_along(y, sifted.sigma));
      if (taken.insert(static_cast<Index>(column * kThinningCells + row)).second) {
        points.push_back({coordinate(sifted), sifted.sigma, is_hit ? colours::kSky : kFaint});
      }
    }
  }
  std::ranges::reverse(points);
}

std::string plot(const SiftRecord& record, std::size_t listed, const PlotAxis& x, const PlotAxis& y,
                 Coordinate coordinate) {
  const SiftResult& result = record.result;
  std::vector<ScatterPoint> points;
  add_background(result, x, y, coordinate, points);
  for (std::size_t i = listed; i-- > 0;) {
    const SiftedCandidate& sifted = result.all[result.kept[i]];
    points.push_back({coordinate(sifted), std::max(sifted.sigma, y.low),
                      colour_of(sifted, record.notes_at(i)), 5.0,
                      fmt::format("Candidate {}: {:.4f} ms, DM {:.2f}, sigma {:.1f}", i + 1,
                                  period_ms(sifted), sifted.dm, sifted.sigma),
                      candidate_anchor(i)});
  }
  return svg_scatter(x, y, points);
}

std::string key_entry(Colour colour, const char* meaning) {
  return fmt::format(
      R"(<span class="key"><span style="color:#{:02x}{:02x}{:02x}">&#9679;</span> {}</span> )",
      colour.red, colour.green, colour.blue, meaning);
}

}  // namespace

std::string candidate_anchor(std::size_t position) {
  return fmt::format("candidate-{}", position + 1);
}

std::string candidate_scatter_html(const SiftRecord& record, std::size_t listed) {
  const SiftResult& result = record.result;
  PlotAxis sigma{"Sigma", kMinSigma, 20.0, true};
  PlotAxis period{"Period (ms)", 0.5, 20000.0, true};
  for (const SiftedCandidate& sifted : result.all) {
    sigma.high = std::max(sigma.high, 1.2 * sifted.sigma);
    period.low = std::min(period.low, 0.8 * period_ms(sifted));
    period.high = std::max(period.high, 1.2 * period_ms(sifted));
  }
  const std::vector<double>& dms = result.trial_dms;
  const double margin = std::max(0.02 * (dms.back() - dms.front()), 0.1);
  const PlotAxis dm{"DM (pc/cm\u00b3)", dms.front() - margin, dms.back() + margin};
  return fmt::format(
      "<div class=\"columns\">\n{}{}</div>\n<p class=\"note\">{}{}{}{}{}</p>\n",
      plot(record, listed, period, sigma, period_ms), plot(record, listed, dm, sigma, dm_of),
      key_entry(colours::kBlue, "candidate"), key_entry(colours::kGreen, "known pulsar"),
      key_entry(colours::kOrange, "near DM 0"), key_entry(colours::kSky, "the same at other DMs"),
      key_entry(kFaint, "rejected"));
}

}  // namespace stretto
