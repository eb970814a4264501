#include <algorithm>

#include "correlator.hpp"
#include "factories.hpp"
#include "normaliser.hpp"
#include "parallel.hpp"
#include "stretto/plane_tiling.hpp"

namespace stretto::cpu {
namespace {

Index strip_bytes(const PlaneStrip& strip) {
  return Array<float>::bytes(2 * strip.bins.size() * (2 * strip.max_z_index + 1));
}

Index fixed_bytes(const AccelPlan& plan, int threads) {
  return Array<Complex>::bytes(plan.spectrum.bins.end) + Normaliser::bytes(plan, threads) +
         Correlation::bytes(plan.max_z_index(), threads);
}

class CpuPeakFinder final : public PeakFinder {
 public:
  CpuPeakFinder(const Context& context, const AccelPlan& plan, Index workspace_bytes)
      : threads_(context.threads),
        plan_(plan),
        normaliser_(context, plan),
        correlation_(context, *plan.bank),
        normalised_(context.ledger, plan.spectrum.bins.end),
        tiles_(tile_plane(plan, workspace_bytes - fixed_bytes(plan, threads_), strip_bytes)) {
    Index largest = 0;
    for (const PlaneTile& tile : tiles_) {
      largest = std::max(largest, tile_bytes(tile, strip_bytes));
    }
    plane_ = Array<float>(context.ledger, largest / kBytes<float>);
  }

  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override {
    normaliser_.run(spectrum.data(), normalised_.data());
    std::vector<Peak> peaks;
    std::mutex mutex;
    for (const PlaneTile& tile : tiles_) {
      std::vector<float*> starts{plane_.data()};
      for (const PlaneStrip& strip : tile.strips) {
        correlation_.run(normalised_.span(), strip.bins, strip.max_z_index,
                         [&](int z_index, int parity, Range bins, const float* powers) {
                           for (Index bin = bins.begin; bin < bins.end; ++bin) {
                             starts.back()[offset(strip, 2 * bin + parity) + z_index] =
                                 powers[bin - bins.begin];
                           }
                         });
        starts.push_back(starts.back() + strip_bytes(strip) / kBytes<float>);
      }
      parallel_pieces(threads_, tile.cells, 64, [&](Range cells, int) {
        for (Index cell = cells.begin; cell < cells.end; ++cell) {
          for (const Peak& peak : search_cell(tile, starts, cell)) {
            if (peak.harmonics > 0) {
              const std::lock_guard lock(mutex);
              peaks.push_back(peak);
            }
          }
        }
      });
    }
    return peaks;
  }

 private:
  static Index offset(const PlaneStrip& strip, Index half_bin) {
    return (half_bin - 2 * strip.bins.begin) * (2 * strip.max_z_index + 1) + strip.max_z_index;
  }

  std::vector<Peak> search_cell(const PlaneTile& tile, const std::vector<float*>& starts,
                                Index cell) const {
    const int top = plan_.max_z_index();
    const int most = plan_.settings.harmonics;
    const Range points =
        intersect({cell * kCellHalfBins, (cell + 1) * kCellHalfBins}, plan_.half_bins);
    std::vector<Peak> best(plan_.stages());
    std::vector<float> sums;
    for (Index half_bin = points.begin; half_bin < points.end; ++half_bin) {
      sums.assign(2 * top + 1, 0.0F);
      for (int stage = 0; stage < plan_.stages(); ++stage) {
        const int h = 1 << stage;
        for (int k = 1; k <= h; k += 2) {
          const int strip = tile.strip_of_harmonic[k * (most / h) - 1];
          const float* column =
              starts[strip] + offset(tile.strips[strip], subharmonic(half_bin, k, h));
          sums[top] += column[0];
          for (int z = 1; z <= top; ++z) {
            const int near = (z * k + h / 2) >> stage;
            sums[top + z] += column[near];
            sums[top - z] += column[-near];
          }
        }
        for (int z = -top; z <= top; ++z) {
          if (sums[top + z] > std::max(best[stage].power, plan_.thresholds[stage])) {
            best[stage] = {half_bin, z, h, sums[top + z]};
          }
        }
      }
    }
    return best;
  }

  int threads_;
  const AccelPlan& plan_;
  Normaliser normaliser_;
  Correlation correlation_;
  Array<Complex> normalised_;
  std::vector<PlaneTile> tiles_;
  Array<float> plane_;
};

}  // namespace

std::unique_ptr<PeakFinder> make_peak_finder(const Context& context, const AccelPlan& plan,
                                             Index workspace_bytes) {
  return std::make_unique<CpuPeakFinder>(context, plan, workspace_bytes);
}

Footprint peak_finder_bytes(const AccelPlan& plan, int threads) {
  const Index fixed = fixed_bytes(plan, threads);
  const Index least = plan.settings.harmonics * strip_bytes({{0, 64}, plan.max_z_index()});
  const Index whole = tile_bytes(make_plane_tile(plan, plan.cells()), strip_bytes);
  return {fixed + std::min(least, whole), fixed + std::min(whole, kGibibyte)};
}

}  // namespace stretto::cpu
