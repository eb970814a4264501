#include "stretto/dedisp/dedispersion_schedule.hpp"

#include <algorithm>

#include "rfi/raw_feed.hpp"
#include "stretto/dedisp/dedisperser.hpp"

namespace stretto {
namespace {

constexpr Index kLongestChunk = 32768;
// To save memory, a pass takes fewer trials before its chunks get shorter than kShortestFastChunk.
// At kFewTrials or fewer, rereading the data would cost more, so the chunks shrink instead.
constexpr Index kShortestFastChunk = 4096;
constexpr Index kFewTrials = 256;
constexpr Index kShortestChunk = 512;
static_assert(kShortestChunk >= kMaxDecimation, "a chunk must give an output sample");
constexpr Index kLoadBytes = 8 * kMebibyte;
constexpr Index kMaxPatternUses = Index{1} << 23;

Index pass_worker_bytes(const Resources& resources, const DedispersionPlan& plan,
                        const DedispersionPass& pass, int threads) {
  const Index row_buffers = plan.decimation() > 1 ? 2 : 1;
  return resources.backend
             .footprint<Dedisperser>({plan, pass.patterns, pass.chunk_samples}, threads)
             .least +
         FeedShape{plan.layout(), plan.cleaning(), plan.downsample(), pass.load_samples}
             .device_bytes() +
         row_buffers * pass.patterns.trials.size() * pass.chunk_samples * kBytes<float>;
}

/// Sizes the workers and chunks of a pass whose patterns are set. Returns the bytes that it takes.
Index fit_pass(const Resources& resources, const DedispersionPlan& plan, DedispersionPass& pass) {
  const Index samples = plan.data_samples() * plan.decimation();
  // Each worker loads one sweep more than it dedisperses, so give it at least two sweeps.
  const Index worker_samples = std::max<Index>(2 * Index{pass.patterns.sweep}, kShortestFastChunk);
  const Index worker_limit = std::min<Index>(samples / worker_samples, kRawDataWorkers);
  const Index share = ceil_div(samples, max_workers(resources, worker_limit));
  const Index shortest =
      pass.patterns.trials.size() > kFewTrials ? kShortestFastChunk : kShortestChunk;
  const Index sample_bytes = plan.downsample() * plan.layout().spectrum_bytes();
  const auto worker_bytes = [&](int threads) {
    return pass_worker_bytes(resources, plan, pass, threads);
  };

  Index bytes = 0;
  for (Index chunk = kLongestChunk; chunk >= shortest; chunk /= 2) {
    pass.chunk_samples = std::min(chunk, round_up(share, kShortestChunk));
    pass.load_samples = std::clamp<Index>(
        std::min(kLoadBytes, resources.memory_bytes / 16) / sample_bytes, 1, pass.chunk_samples);
    pass.workers = fit_workers(resources, worker_limit, worker_bytes);
    bytes = pass.workers * worker_bytes(threads_per_worker(resources, pass.workers));
    const bool overlaps = pass.workers > 1 || max_workers(resources, worker_limit) == 1;
    if (bytes <= resources.memory_bytes && overlaps) {
      break;
    }
  }
  return bytes;
}

}  // namespace

DedispersionPass schedule_dedispersion(const Resources& resources, const DedispersionPlan& plan,
                                       Range trials) {
  const Index groups = ceil_div(plan.summed_channels(), plan.group_channels());
  const Index max_uses =
      std::min(kMaxPatternUses, resources.memory_bytes / 8 / kBytes<DelayPatterns::Use>);
  Index count = std::clamp<Index>(max_uses / groups, 1, trials.size());
  count = ceil_div(trials.size(), ceil_div(trials.size(), count));  // Passes of equal size.
  while (true) {
    DedispersionPass pass;
    pass.patterns = find_delay_patterns(plan, {trials.begin, trials.begin + count},
                                        plan.group_channels(), resources.threads);
    const Index bytes = fit_pass(resources, plan, pass);
    if (bytes <= resources.memory_bytes) {
      return pass;
    }
    if (count == 1) {
      throw_too_large("dedispersion", bytes, resources.memory_bytes);
    }
    count = ceil_div(count, 2);
  }
}

}  // namespace stretto
