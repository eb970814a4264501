#include "accel/correlation_bands.hpp"

#include <algorithm>
#include <limits>

namespace stretto::gpu {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

/// Estimates the time per bin, relative to one template with a short segment and no overlap.
double band_cost(const Band& band, Index wanted_length) {
  constexpr double kBandTemplates = 12.0;  // The forward FFT and a launch's idle tail.
  constexpr double kLongSegmentCost = 1.3;
  constexpr double kUnwantedCost = 1000.0;
  if (band.step() < band.length / 8) {
    return kNever;
  }
  const bool is_tuned = wanted_length != 0 && band.lead <= kShortSegment / 8;
  const auto templates = static_cast<double>(2 * band.quads.size() * kQuad);
  return (templates + kBandTemplates) * band.length / band.step() *
         (band.length == kLongSegment ? kLongSegmentCost : 1.0) *
         (is_tuned && wanted_length != band.length ? kUnwantedCost : 1.0);
}

}  // namespace

std::vector<Band> plan_fused_bands(int max_z_index, int w_index, Index length) {
  // costs[end] is the least cost of covering the first `end` quads, and last[end] is the last band.
  const int quads = quads_for(max_z_index);
  std::vector<double> costs(quads + 1, kNever);
  std::vector<Band> last(quads + 1);
  costs[0] = 0.0;
  for (int end = 1; end <= quads; ++end) {
    for (int begin = 0; begin < end; ++begin) {
      for (const int own_length : {kShortSegment, kLongSegment}) {
        const Band band = Band::reaching({begin, end}, own_length, max_z_index, w_index);
        if (const double cost = costs[begin] + band_cost(band, length); cost < costs[end]) {
          costs[end] = cost;
          last[end] = band;
        }
      }
    }
  }
  require(costs[quads] < kNever, "every template must fit a segment");
  std::vector<Band> bands;
  for (Index end = quads; end > 0; end = last[end].quads.begin) {
    bands.push_back(last[end]);
  }
  std::reverse(bands.begin(), bands.end());
  return bands;
}

}  // namespace stretto::gpu
