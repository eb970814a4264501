#include <algorithm>
#include <limits>

#include "backend/stages.hpp"
#include "dedisp/dedispersion_tables.hpp"
#include "stretto/dedisp/dedisperser.hpp"

namespace stretto::gpu {
namespace {

/// The tables address the partial sums with 32-bit indices, in units of four words.
constexpr Index kMaxPartialWords = Index{1} << 34;

/// The number of 32-bit words that hold a chunk's samples, rounded up to whole tiles.
int span_of(const DedispersionPlan& plan, Index samples) {
  return static_cast<int>(
      round_up(ceil_div(samples, plan.sum_type() == SumType::packed ? 2 : 1), kTileWords));
}

RingType ring_type(const DedispersionPlan& plan) {
  switch (plan.sum_type()) {
    case SumType::packed:
      return plan.largest_sample() <= 0xFF ? RingType::u8 : RingType::u16;
    case SumType::integer:
      return RingType::u32;
    case SumType::real:
      break;
  }
  return RingType::f32;
}

/// Sizes the rings, without allocating. They have slack because a chunk is rounded up to tiles.
Rings rings_for(const DedispersionPlan& plan, const DelayPatterns& patterns, Index chunk_samples) {
  const Index capacity = round_up(chunk_samples + patterns.sweep + 3 * Index{kTileWords}, 32);
  return {nullptr, ring_type(plan), plan.layout().channels, static_cast<int>(capacity)};
}

Index ring_bytes(const Rings& rings) {
  const Index sample_bytes = rings.type == RingType::u8 ? 1 : rings.type == RingType::u16 ? 2 : 4;
  return rings.channels * rings.pitch() * sample_bytes;
}

int shared_words(const Device& device) {
  const Index bytes = std::min(device.params().shared_kib * 1024, device.shared_bytes() / 2);
  return static_cast<int>(bytes / 128 * 32);
}

SumRules rules_for(const DedispersionPlan& plan, const DelayPatterns& patterns) {
  SumRules rules{plan.sum_type(), 0, 0, plan.downsample()};
  if (rules.type != SumType::real) {
    rules.bias =
        Index{sample_bias(plan.layout().type)} * plan.downsample() * plan.summed_channels();
  }
  if (rules.type == SumType::packed) {
    rules.groups_per_carry =
        static_cast<int>(0x7FFF / (plan.largest_sample() * patterns.group_channels));
    require(rules.groups_per_carry > 0, "a group's packed sum must be under 2^15");
  }
  return rules;
}

class CudaDedisperser : public Dedisperser {
 public:
  CudaDedisperser(const Stream& stream, const DedispersionPlan& plan, const DelayPatterns& patterns,
                  Index chunk_samples)
      : stream_(stream),
        plan_(plan),
        patterns_(patterns),
        chunk_samples_(chunk_samples),
        rules_(rules_for(plan, patterns)),
        rings_(rings_for(plan, patterns, chunk_samples)),
        ring_memory_(stream.array<std::byte>(ring_bytes(rings_))),
        offsets_(stream.upload(patterns.offsets)) {
    // A chunk's padding words read stale ring contents, which must not overflow a packed sum.
    stream.zero(ring_memory_);
    rings_.samples = ring_memory_.data();

    const PatternLayout layout = lay_out_patterns(patterns, span_of(plan, chunk_samples));
    require(layout.words <= kMaxPartialWords, "the partial sums must be addressable");
    rows_ = stream.upload(layout.rows);
    words_ = stream.array<std::uint32_t>(layout.words);
    partials_ = {words_.data(),           rows_.data(),          offsets_.data(), rows_.size(),
                 patterns.group_channels, layout.max_extra_words};

    const Device& device = stream.device();
    const StepTables tables = plan_steps(
        patterns, layout, static_cast<int>(device.params().trials_per_warp), shared_words(device));
    first_steps_ = stream.upload(tables.first_steps);
    runs_ = stream.upload(tables.runs);
    headers_ = stream.upload(tables.headers);
    steps_ = {tables.trials_per_warp, shared_words(device), first_steps_.data(), runs_.data(),
              headers_.data()};
  }

  void load(Index first_sample, DeviceRows<const std::byte> spectra) override {
    require(spectra.columns() == plan_.layout().spectrum_bytes() &&
                spectra.stride() == spectra.columns() && spectra.rows() > 0 &&
                spectra.rows() % plan_.downsample() == 0,
            "the spectra must be adjacent and make whole samples");
    unpack_spectra(stream_, plan_.layout(), plan_.downsample(), first_sample, spectra, rings_);
    stream_.finish("unpack spectra");
    const Index end = first_sample + spectra.rows() / plan_.downsample();
    held_ = {
        std::max(first_sample == held_.end ? held_.begin : first_sample, end - rings_.capacity),
        end};
  }

  void run(Index first_sample, DeviceRows<float> series) override {
    require(series.rows() == patterns_.trials.size() && series.columns() <= chunk_samples_,
            "the series must fit the trials and the chunk");
    require(held_.begin <= first_sample &&
                first_sample + series.columns() + patterns_.sweep <= held_.end,
            "a chunk and its sweep must be loaded");
    const int span = span_of(plan_, series.columns());
    sum_patterns(stream_, rings_, first_sample, span, partials_);
    sum_trials(stream_, words_.data(), span, steps_, rules_, series);
    stream_.finish("dedisperse");
  }

 private:
  const Stream& stream_;
  const DedispersionPlan& plan_;
  const DelayPatterns& patterns_;
  Index chunk_samples_;
  SumRules rules_;
  Rings rings_;
  Range held_;
  Array<std::byte> ring_memory_;
  Array<std::int32_t> offsets_;
  Array<PatternRow> rows_;
  Array<std::uint32_t> words_;
  PartialSums partials_{};
  Array<std::int32_t> first_steps_;
  Array<SharedRun> runs_;
  Array<std::uint16_t> headers_;
  TrialSteps steps_{};
};

}  // namespace

template <>
std::unique_ptr<Dedisperser> Stages::make<Dedisperser>(const Stream& stream,
                                                       const Dedisperser::Spec& spec) {
  return std::make_unique<CudaDedisperser>(stream, spec.plan, spec.patterns, spec.chunk_samples);
}

template <>
Footprint Stages::footprint<Dedisperser>(const Device& device, const Dedisperser::Spec& spec) {
  const PatternLayout layout =
      lay_out_patterns(spec.patterns, span_of(spec.plan, spec.chunk_samples));
  if (layout.words > kMaxPartialWords) {
    return {std::numeric_limits<Index>::max() / 1024};  // More than any budget.
  }
  return {ring_bytes(rings_for(spec.plan, spec.patterns, spec.chunk_samples)) +
          (layout.words + std::ssize(spec.patterns.offsets)) * kBytes<std::uint32_t> +
          std::ssize(layout.rows) * kBytes<PatternRow> +
          step_tables_bytes(spec.patterns, static_cast<int>(device.params().trials_per_warp),
                            shared_words(device))};
}

}  // namespace stretto::gpu
