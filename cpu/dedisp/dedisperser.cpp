#include "stretto/dedisp/dedisperser.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "dedisp/tile_sums.hpp"

namespace stretto::cpu {
namespace {

Index partials_bytes(const DelayPatterns& patterns, const SumStorage& storage) {
  const Index size = storage_bytes(storage.partial);
  return TileProgram::scratch_size(patterns, size) * size;
}

Index totals_bytes(const DelayPatterns& patterns) {
  return TileProgram::block_trials(patterns) * TileProgram::kSamples * kBytes<std::uint32_t>;
}

class CpuDedisperser final : public Dedisperser {
 public:
  CpuDedisperser(const Context& context, const DedispersionPlan& plan,
                 const DelayPatterns& patterns, Index chunk_samples)
      : threads_(context.threads),
        plan_(plan),
        patterns_(patterns),
        storage_(plan, patterns),
        history_(context, plan.layout(), plan.downsample(), storage_.sample,
                 chunk_samples + patterns.sweep, TileProgram::kLongestPiece),
        program_(context.ledger, patterns, storage_.max_groups, storage_bytes(storage_.partial)),
        partials_(context, partials_bytes(patterns, storage_)),
        totals_(context, totals_bytes(patterns)) {}

  void load(Index first_sample, DeviceRows<const std::byte> spectra) override {
    history_.load(first_sample, spectra);
  }

  void run(Index first_sample, DeviceRows<float> series) override {
    require(series.rows() == patterns_.trials.size(), "the series need a row for each trial");
    require(history_.held().begin <= first_sample &&
                first_sample + series.columns() + patterns_.sweep <= history_.held().end,
            "the samples and their sweep must have been loaded");
    // Consecutive tiles cover the same times, so they share input samples in the last-level cache.
    const Index blocks = std::ssize(program_.blocks());
    const Index tiles = blocks * ceil_div(series.columns(), TileProgram::kSamples);
    parallel_items(threads_, tiles, [&](Index tile, int thread) {
      const TileProgram::Block& block = program_.blocks()[tile % blocks];
      const Index first = tile / blocks * TileProgram::kSamples;
      const Range columns =
          intersect({first, first + TileProgram::kSamples}, {0, series.columns()});
      sum_tile(
          {plan_, patterns_, history_, block, history_.position(first_sample + first),
           series.take_rows(block.rows).take_columns(columns), partials_[thread], totals_[thread]},
          storage_);
    });
  }

 private:
  int threads_;
  const DedispersionPlan& plan_;
  const DelayPatterns& patterns_;
  SumStorage storage_;
  ChannelHistory history_;
  TileProgram program_;
  PerThread<std::byte> partials_;
  PerThread<std::byte> totals_;
};

}  // namespace

template <>
std::unique_ptr<Dedisperser> Stages::make<Dedisperser>(const Context& context,
                                                       const Dedisperser::Spec& spec) {
  return std::make_unique<CpuDedisperser>(context, spec.plan, spec.patterns, spec.chunk_samples);
}

template <>
Footprint Stages::footprint<Dedisperser>(int threads, const Dedisperser::Spec& spec) {
  const SumStorage storage(spec.plan, spec.patterns);
  return {ChannelHistory::bytes(spec.plan.layout().channels, storage.sample,
                                spec.chunk_samples + spec.patterns.sweep,
                                TileProgram::kLongestPiece) +
          TileProgram::bytes(spec.patterns) +
          PerThread<std::byte>::bytes(threads, partials_bytes(spec.patterns, storage)) +
          PerThread<std::byte>::bytes(threads, totals_bytes(spec.patterns))};
}

}  // namespace stretto::cpu
