// The science of searching one observation, or beam: every trial DM, and what is done with each.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/series/series_source.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// Trials are numbered through all the rows, in order.
struct BeamPlan {
  std::vector<DedispersionPlan> rows;  ///< Each has a downsampling of its own, and an even length.
  AccelSettings search;
  std::shared_ptr<const TemplateBank> bank;  ///< From make_template_bank().
  ZapSettings zapping = {};
  std::optional<PulseSettings> pulses = {};  ///< Without them, single pulses are not searched for.

  Index trials() const { return trials_of(std::ssize(rows) - 1).end; }
  Range trials_of(Index row) const;
  Index row_of(Index trial) const;
  double dm(Index trial) const;
  /// [trial]
  std::vector<double> dms() const;
  SeriesShape series_shape(Index row) const;
  /// Throws InputError if the settings leave nothing of the row's spectrum.
  AccelPlan search_plan(Index row) const;
};

/// Part `shard`, from 0, of `shards` stretches that make up the trials and have about as many
/// samples each. Some are empty if there are more shards than trials.
Range shard_trials(const BeamPlan& plan, Index shard, Index shards);

}  // namespace stretto
