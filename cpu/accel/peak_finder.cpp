// The search has three steps. The correlation fills a plane with one-byte upper bounds on the
// powers. Harmonic sums of those bounds flag the few peak windows that may hold a peak. Direct sums
// over the spectrum then give the exact powers in those windows.
#include <algorithm>

#include "accel/block_search.hpp"
#include "accel/normaliser.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/peak_finder.hpp"

namespace stretto::cpu {
namespace {

/// A larger plane is cut into tiles, at the cost of computing its low harmonics more than once.
constexpr Index kPreferredBytes = 1536 * kMebibyte;
/// A jerk search allows larger tiles, because tiling costs it more and it runs far longer.
constexpr Index kPreferredJerkBytes = 4 * kGibibyte;
/// Narrower tiles would discard most of each segment that they correlate.
constexpr Index kMinTileWindows = 128;
constexpr Index kBlocksPerPiece = 64;

/// Neighbouring z values have nearly the same power, so they can share one bound, which shrinks the
/// plane and its memory traffic. A sum of more terms needs tighter bounds, or noise flags too many
/// windows. Loose bounds also slow the search near bright signals, so only searches with zmax >
/// 600, which would otherwise need several tiles, pool more than four values.
ZRows choose_rows(const AccelPlan& plan) {
  const int harmonics = plan.settings.harmonics;
  const int max_pooled = plan.settings.zmax > 600 ? 8 : 4;
  return {plan.max_z_index(), harmonics <= 8 ? max_pooled : kMaxHarmonics / harmonics};
}

/// The memory needed in addition to the tiles.
Index fixed_bytes(const AccelPlan& plan, int threads) {
  const ZRows rows = choose_rows(plan);
  return Array<Complex>::bytes(plan.spectrum.bins.end) + Normaliser::bytes(plan, threads) +
         PowerUpperBounds::fixed_bytes(plan, rows, threads) +
         threads * BlockSearch::bytes(HarmonicTerms(plan, rows));
}

class CpuPeakFinder final : public PeakFinder {
 public:
  CpuPeakFinder(const Context& context, const AccelPlan& plan, Index workspace_bytes)
      : threads_(context.threads),
        plan_(plan),
        normaliser_(context, plan),
        normalised_(context.ledger, plan.spectrum.bins.end),
        terms_(plan, choose_rows(plan)),
        plane_(context, plan, choose_rows(plan), workspace_bytes - fixed_bytes(plan, threads_)) {
    touch_pages(std::as_writable_bytes(normalised_.span()), threads_);
    searches_.reserve(threads_);
    for (int thread = 0; thread < threads_; ++thread) {
      searches_.emplace_back(context.ledger, plan, terms_, plane_);
    }
  }

  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override {
    require(spectrum.rows() == 1 && spectrum.columns() == normalised_.size(),
            "a peak finder takes one spectrum of its plan's length");
    normaliser_.run(spectrum.data(), normalised_.data());
    for (BlockSearch& search : searches_) {
      search.start(normalised_.span());
    }
    BestPeaks best(plan_);
    for (const PlaneTile& tile : plane_.tiles()) {
      plane_.fill(tile, normalised_.span());
      for (int w_index = -plan_.max_w_index(); w_index <= plan_.max_w_index(); ++w_index) {
        search_windows(tile.windows, w_index, best);
      }
    }
    return std::move(best).take();
  }

 private:
  void search_windows(Range windows, int w_index, BestPeaks& best) {
    const Range blocks{windows.begin / kBlockWindows, ceil_div(windows.end, kBlockWindows)};
    parallel_pieces(threads_, blocks, kBlocksPerPiece, [&](Range piece, int thread) {
      for (Index block = piece.begin; block < piece.end; ++block) {
        searches_[thread].run(block, windows, w_index);
      }
    });
    for (BlockSearch& search : searches_) {
      search.deliver(best);
    }
  }

  int threads_;
  const AccelPlan& plan_;
  Normaliser normaliser_;
  Array<Complex> normalised_;
  HarmonicTerms terms_;
  PowerUpperBounds plane_;
  std::vector<BlockSearch> searches_;  // [thread]
};

}  // namespace

template <>
std::unique_ptr<PeakFinder> Stages::make<PeakFinder>(const Context& context,
                                                     const PeakFinder::Spec& spec) {
  return std::make_unique<CpuPeakFinder>(context, spec.plan, spec.workspace_bytes);
}

template <>
Footprint Stages::footprint<PeakFinder>(int threads, const PeakFinder::Spec& spec) {
  const StripBytes strip_bytes = PowerUpperBounds::strip_bytes(choose_rows(spec.plan));
  const Index fixed = fixed_bytes(spec.plan, threads);
  const Index whole =
      fixed + tile_bytes(make_plane_tile(spec.plan, spec.plan.peak_windows()), strip_bytes);
  // The worst case is at high frequencies, where no two harmonics share a strip.
  const Index far_window = Index{1} << 32;
  const PlaneTile narrow = make_plane_tile(spec.plan, {far_window, far_window + kMinTileWindows});
  const Index least = std::min(whole, fixed + tile_bytes(narrow, strip_bytes));
  const Index most = spec.plan.max_w_index() == 0 ? kPreferredBytes : fixed + kPreferredJerkBytes;
  return {least, std::max(least, std::min(whole, most))};
}

}  // namespace stretto::cpu
