#include "stretto/beam/beam_plan.hpp"

#include <algorithm>

namespace stretto {
namespace {

/// The number of trials that lie wholly within the first `samples` of all the series, end to end.
Index trials_within(const BeamPlan& plan, Index samples) {
  Index trials = 0;
  for (const DedispersionPlan& row : plan.rows) {
    trials += std::clamp<Index>(samples / row.output_samples(), 0, row.trials());
    samples -= row.trials() * row.output_samples();
  }
  return trials;
}

}  // namespace

Range BeamPlan::trials_of(Index row) const {
  Index first = 0;
  for (Index earlier = 0; earlier < row; ++earlier) {
    first += rows[earlier].trials();
  }
  return {first, first + rows.at(row).trials()};
}

Index BeamPlan::row_of(Index trial) const {
  Index row = 0;
  for (; trial >= rows.at(row).trials(); ++row) {
    trial -= rows[row].trials();
  }
  return row;
}

double BeamPlan::dm(Index trial) const {
  const Index row = row_of(trial);
  return rows[row].dms()[trial - trials_of(row).begin];
}

std::vector<double> BeamPlan::dms() const {
  std::vector<double> all;
  for (const DedispersionPlan& row : rows) {
    all.insert(all.end(), row.dms().begin(), row.dms().end());
  }
  return all;
}

SeriesShape BeamPlan::series_shape(Index row) const {
  const Index samples = rows.at(row).output_samples();
  return {Domain::time, samples, static_cast<double>(samples) * rows[row].sample_time_s()};
}

AccelPlan BeamPlan::search_plan(Index row) const {
  const SeriesShape shape = series_shape(row);
  return plan_accel_search(search, {{0, shape.values / 2}, shape.duration_s}, bank);
}

Range shard_trials(const BeamPlan& plan, Index shard, Index shards) {
  require(Range{0, shards}.contains(shard), "a shard must be one of the shards");
  Index samples = 0;
  for (const DedispersionPlan& row : plan.rows) {
    samples += row.trials() * row.output_samples();
  }
  const auto boundary = [&](Index part) {
    return trials_within(plan, samples / shards * part + samples % shards * part / shards);
  };
  return {boundary(shard), boundary(shard + 1)};
}

}  // namespace stretto
