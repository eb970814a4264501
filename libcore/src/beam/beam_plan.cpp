#include "stretto/beam/beam_plan.hpp"

#include <algorithm>

namespace stretto {
namespace {

/// The number of trials that lie wholly within the first `samples` of all the series, end to end.
Index trials_within(const BeamPlan& plan, Index samples) {
  Index trials = 0;
  for (const DedispersionPlan& range : plan.ranges) {
    trials += std::clamp<Index>(samples / range.output_samples(), 0, range.trials());
    samples -= range.trials() * range.output_samples();
  }
  return trials;
}

}  // namespace

Range BeamPlan::trials_of(Index range) const {
  Index first = 0;
  for (Index earlier = 0; earlier < range; ++earlier) {
    first += ranges[earlier].trials();
  }
  return {first, first + ranges.at(range).trials()};
}

Index BeamPlan::range_of(Index trial) const {
  Index range = 0;
  for (; trial >= ranges.at(range).trials(); ++range) {
    trial -= ranges[range].trials();
  }
  return range;
}

double BeamPlan::dm(Index trial) const {
  const Index range = range_of(trial);
  return ranges[range].dms()[trial - trials_of(range).begin];
}

double BeamPlan::trial_time_s(Index range, const ProcessorSpeed& speed) const {
  const DedispersionPlan& plan = ranges.at(range);
  const double widening = plan.sum_type() == SumType::packed ? 1.0 : 2.0;
  double seconds = static_cast<double>(plan.output_samples()) * widening * plan.layout().channels /
                       speed.additions_s +
                   1.0 / speed.series_s;
  for (const auto& search : searches) {
    seconds += search->trial_time_s(plan, speed);
  }
  return seconds;
}

Range shard_trials(const BeamPlan& plan, Index shard, Index shards) {
  require(Range{0, shards}.contains(shard), "a shard must be one of the shards");
  Index samples = 0;
  for (const DedispersionPlan& range : plan.ranges) {
    samples += range.trials() * range.output_samples();
  }
  const auto boundary = [&](Index part) {
    return trials_within(plan, samples / shards * part + samples % shards * part / shards);
  };
  return {boundary(shard), boundary(shard + 1)};
}

}  // namespace stretto
