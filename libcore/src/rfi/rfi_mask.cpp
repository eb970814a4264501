#include "stretto/rfi/rfi_mask.hpp"

#include <algorithm>

#include "base/order_statistics.hpp"

namespace stretto {

bool CellStatistics::is_padding(Index interval) const {
  for (Index i = grid.cell(interval, 0); i < grid.cell(interval + 1, 0); ++i) {
    if (max_power[i] != 1.0F || mean[i] != 0.0F || deviation[i] != 0.0F) {
      return false;
    }
  }
  return true;
}

std::vector<Index> CellStatistics::measured_intervals() const {
  std::vector<Index> measured;
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    if (!is_padding(interval)) {
      measured.push_back(interval);
    }
  }
  return measured;
}

std::vector<float> replacement_levels(const CellStatistics& statistics) {
  const CellGrid& grid = statistics.grid;
  const std::vector<Index> measured = statistics.measured_intervals();
  std::vector<float> levels(grid.channels);
  std::vector<float> means(measured.size());
  for (int channel = 0; channel < grid.channels && !measured.empty(); ++channel) {
    std::ranges::transform(measured, means.begin(), [&](Index interval) {
      return statistics.mean[grid.cell(interval, channel)];
    });
    levels[channel] = static_cast<float>(trimmed_moments(means).mean);
  }
  return levels;
}

double RfiMask::masked_fraction() const {
  return static_cast<double>(std::ranges::count(cells, 1)) / static_cast<double>(cells.size());
}

}  // namespace stretto
