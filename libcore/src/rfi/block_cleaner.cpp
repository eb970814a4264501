#include "rfi/block_cleaner.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "rfi/block_clipper.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/rfi/subband_series.hpp"

namespace stretto {
namespace {

Index raw_floats(const CleaningPlan& plan) {
  return ceil_div(plan.block_spectra() * plan.raw_layout().spectrum_bytes(), kBytes<float>);
}

/// Full cleaning. All its decisions are in the plan, so a block needs no other.
class BlockLeveller final : public BlockCleaner {
 public:
  BlockLeveller(const CleaningPlan& plan, RawLoader& loader)
      : plan_(plan),
        loader_(loader),
        stage_(loader.worker().make<Leveller>({plan_.raw_layout(), plan_.block_spectra()})),
        memory_(loader.worker(), 1, raw_floats(plan)),
        raw_(memory_.view().as<std::byte>().data(), plan_.block_spectra(),
             plan_.raw_layout().spectrum_bytes()) {
    // Missing spectra are blanked and never loaded, but the stage still reads their rows.
    loader.worker().fill_rows(memory_.view(), std::array{0.0F});
  }

  RemovedSamples clean(Index block, DeviceRows<std::byte> cleaned) override {
    const DeviceRows<const std::byte> raw = loader_.view_recorded(plan_.spectra_of(block), raw_);
    return loader_.monitor().time("clean", [&] {
      const std::vector<Blank> blanks = plan_.blanks(block);
      const std::vector<std::uint8_t> recorded = plan_.recorded(block);
      const Index start = plan_.spectra_of(block).begin;
      RemovedSamples removed;
      for (const MaskedStretch& stretch : plan_.stretches(block)) {
        for (Index first = stretch.spectra.begin, end = 0; first < stretch.spectra.end;
             first = end) {
          end = std::min(plan_.levelling().next_bend(first), stretch.spectra.end);
          const Range rows{first - start, end - start};
          const auto own = blanks.empty() ? std::span(blanks)
                                          : std::span(blanks).subspan(rows.begin, rows.size());
          stage_->run(raw.take_rows(rows), first, ramps(first, stretch.interval), own,
                      cleaned.take_rows(rows));
          count(stretch.interval, std::span(recorded).subspan(rows.begin, rows.size()), own,
                removed);
        }
      }
      return removed;
    });
  }

 private:
  std::vector<ChannelRamp> ramps(Index first_spectrum, Index interval) const {
    std::vector<ChannelRamp> ramps = plan_.levelling().ramps(first_spectrum);
    std::ranges::transform(
        ramps, plan_.masked_channels(interval), ramps.begin(),
        [](ChannelRamp ramp, int is_masked) { return is_masked != 0 ? ChannelRamp{} : ramp; });
    if (plan_.raw_layout().descending) {
      std::ranges::reverse(ramps);
    }
    return ramps;
  }

  void count(Index interval, std::span<const std::uint8_t> recorded, std::span<const Blank> blanks,
             RemovedSamples& removed) const {
    const Index spectra = std::ranges::count(recorded, 1);
    removed.read += spectra * plan_.raw_layout().channels;
    removed.masked += spectra * plan_.masked_count(interval);
    const SubbandGrid grid(plan_.cleaned_layout());
    std::array<Index, SubbandGrid::kMaxSubbands> blanked{};  // [subband]: spectra.
    for (std::size_t i = 0; i < blanks.size(); ++i) {
      for (unsigned left = recorded[i] != 0 ? blanks[i].subbands : 0; left != 0; left &= left - 1) {
        ++blanked[std::countr_zero(left)];
      }
    }
    for (int subband = 0; subband < grid.count() && !blanks.empty(); ++subband) {
      const Range own = grid.channels_of(subband);
      removed.clipped +=
          blanked[subband] *
          std::ranges::count(plan_.masked_channels(interval).subspan(own.begin, own.size()), 0);
    }
  }

  const CleaningPlan& plan_;
  RawLoader& loader_;
  std::unique_ptr<Leveller> stage_;
  DeviceBuffer<float> memory_;
  DeviceRows<std::byte> raw_;  // A block, in that memory.
};

}  // namespace

Index BlockCleaner::device_bytes(const CleaningPlan& plan) {
  const RawLayout& layout = plan.raw_layout();
  const Index spectra = plan.block_spectra();
  return raw_floats(plan) * kBytes<float> + (plan.is_full() ? Leveller::max_bytes(layout, spectra)
                                                            : Cleaner::max_bytes(layout, spectra));
}

std::unique_ptr<BlockCleaner> BlockCleaner::make(const CleaningPlan& plan, RawLoader& loader) {
  if (plan.is_full()) {
    return std::make_unique<BlockLeveller>(plan, loader);
  }
  return std::make_unique<BlockClipper>(plan, loader);
}

}  // namespace stretto
