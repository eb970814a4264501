// Everything that a user can ask of the search of a beam. The defaults are psrsearch's.
#pragma once

#include <optional>
#include <vector>

#include "library/preparation/barycentring.hpp"
#include "library/preparation/cleaning.hpp"
#include "library/preparation/masking.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/beam/beam_list.hpp"
#include "stretto/beam/trial_dms.hpp"
#include "stretto/formats/dedisp/dm_plan_files.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"

namespace stretto {

struct AccelConfig {
  AccelSettings settings = {};
  ZapConfig zapping = {};
  bool keeps_zapping_velocity = false;  ///< Otherwise barycentring sets it.
};

struct SinglePulseConfig {
  PulseSettings settings = {};
  double low_dm = ClusterSettings().low_dm;
};

/// One part of the trial DMs.
struct Shard {
  Index number = 0;  ///< From 0.
  Index count = 1;
};

struct BeamConfig {
  std::vector<Path> inputs;  ///< The raw files of one observation, in any order.
  RawOverrides overrides = {};
  Path directory = {};  ///< For the results. A search that it holds already is resumed.

  CleaningConfig cleaning = {.mode = CleaningMode::full};
  std::optional<MaskConfig> mask = MaskConfig{};  ///< One is made, unless `cleaning` names a mask.
  BarycentreConfig barycentre = {};
  TrialDmSettings dms = {};
  std::optional<SavedDmPlan> dm_plan = {};  ///< In place of `dms`.

  // The searches. make_searches() turns these into the beam's list.
  AccelConfig accel = {};
  std::optional<SinglePulseConfig> pulses = {};

  ListSettings list = {};

  std::optional<Shard> shard = {};  ///< Search only this part, and list nothing.
  bool merges = false;              ///< Search nothing, and list what the shards found.
};

}  // namespace stretto
