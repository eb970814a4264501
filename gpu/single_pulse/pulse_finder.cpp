// The host side of the single-pulse search. It usually synchronises twice per series: once for the
// fits, and once for the crossings, which the kernels write directly to pinned memory.
#include <algorithm>
#include <vector>

#include "backend/stages.hpp"
#include "single_pulse/pulse_kernels.hpp"
#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto::gpu {
namespace {

constexpr Index kBatchCrossings = 1 << 16;

Index count_tiles(const PulsePlan& plan) {
  return ceil_div(plan.samples + plan.widest(), kPulseTile);
}

std::vector<Index> first_blocks(const PulsePlan& plan) {
  std::vector<Index> blocks(count_tiles(plan));
  for (Index tile = 0; tile < std::ssize(blocks); ++tile) {
    blocks[tile] = plan.block_from(tile * kPulseTile - plan.widest());
  }
  return blocks;
}

class CudaPulseFinder final : public PulseFinder {
 public:
  CudaPulseFinder(const Stream& stream, const PulsePlan& plan)
      : PulseFinder(plan),
        stream_(stream),
        blocks_(stream.upload(plan.blocks)),
        first_blocks_(stream.upload(first_blocks(plan))),
        fits_(stream.array<BlockFit>(blocks_.size())),
        offsets_(stream.array<Index>(first_blocks_.size() + 1)),
        host_fits_(stream.pinned_array<BlockFit>(blocks_.size())),
        chosen_(stream.pinned_array<Index>(kMaxBlocksInParts)),
        moments_(stream.pinned_array<PartMoments>(kMaxBlocksInParts * PulseBlock::kParts)),
        crossings_(stream.pinned_array<Crossing>(kBatchCrossings)),
        total_(stream.pinned_array<Index>(1)) {}

  void fit_blocks(DeviceRows<const float> series, std::span<BlockFit> fits) override {
    require_fits(series, fits.size());
    enqueue_block_fits(stream_, plan(), series.data(), blocks_.data(), fits_.data());
    stream_.copy(fits_.data(), host_fits_.data(), fits_.size() * kBytes<BlockFit>);
    stream_.finish("fit the blocks of a series");
    std::copy_n(host_fits_.data(), fits.size(), fits.begin());
  }

  void average_runs(DeviceRows<const float> series, DeviceRows<float> means) override {
    require_means(series, means);
    enqueue_run_means(stream_, series.data(), means.data(), means.columns());
    stream_.finish("downsample a series");
  }

  void measure_parts(DeviceRows<const float> series, std::span<const Index> blocks,
                     std::span<PartMoments> moments) override {
    require_parts(series, blocks, moments.size());
    std::ranges::copy(blocks, chosen_.data());
    enqueue_part_moments(stream_, series.data(), blocks_.data(), {chosen_.data(), blocks.size()},
                         moments_.data());
    stream_.finish("measure the parts of blocks");
    std::copy_n(moments_.data(), moments.size(), moments.begin());
  }

  void find(DeviceRows<const float> series, std::span<const BlockFit> fits,
            const CrossingHandler& handle) override {
    require_fits(series, fits.size());
    std::ranges::copy(fits, host_fits_.data());
    stream_.copy(host_fits_.data(), fits_.data(), fits_.size() * kBytes<BlockFit>);
    const BoxcarSearch search{series.data(),  blocks_.data(),       fits_.data(),
                              blocks_.size(), first_blocks_.data(), first_blocks_.size(),
                              offsets_.data()};
    enqueue_crossing_counts(stream_, plan(), search, total_.data());
    Index first = 0;
    do {
      enqueue_crossings(stream_, plan(), search, {first, first + kBatchCrossings},
                        crossings_.data());
      stream_.finish("search a series for pulses");
      handle({crossings_.data(),
              static_cast<std::size_t>(std::min(kBatchCrossings, *total_.data() - first))});
      first += kBatchCrossings;
    } while (first < *total_.data());
  }

 private:
  const Stream& stream_;
  Array<PulseBlock> blocks_;
  Array<Index> first_blocks_;
  Array<BlockFit> fits_;
  Array<Index> offsets_;
  // These are in pinned host memory.
  Array<BlockFit> host_fits_;
  Array<Index> chosen_;
  Array<PartMoments> moments_;
  Array<Crossing> crossings_;
  Array<Index> total_;
};

}  // namespace

template <>
std::unique_ptr<PulseFinder> Stages::make<PulseFinder>(const Stream& stream,
                                                       const PulsePlan& plan) {
  return std::make_unique<CudaPulseFinder>(stream, plan);
}

template <>
Footprint Stages::footprint<PulseFinder>(const Device& /*device*/, const PulsePlan& plan) {
  return {std::ssize(plan.blocks) *
          (kBytes<PulseBlock> + kBytes<BlockFit>)+(2 * count_tiles(plan) + 1) * kBytes<Index>};
}

}  // namespace stretto::gpu
