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
#include "stretto/ffa/ffa_plan.hpp"
#include "stretto/formats/dedisp/dm_plan_files.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"
#include "stretto/search/segments.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"

namespace stretto {

/// The birdies that every periodic search zaps.
struct BirdieConfig {
  ZapConfig zapping = {};
  bool keeps_velocity = false;  ///< Otherwise barycentring sets it.
};

inline AccelSettings default_accel_settings() {
  AccelSettings settings;
  settings.coherent = true;
  return settings;
}

struct SinglePulseConfig {
  PulseSettings settings = {};
  double low_dm = ClusterSettings().low_dm;
};

struct OrbitConfig {
  OrbitRequest request;
  AccelSettings settings;  ///< See AccelSettings::for_orbits(). A Beam adds the bank.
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
  std::optional<AccelSettings> accel = default_accel_settings();
  bool keeps_screened_peaks = false;  ///< Otherwise the number of DMs sets it.
  std::vector<int> segments = {1};    ///< `accel` runs for each of these numbers of parts.
  std::optional<OrbitConfig> orbits = {};
  Segmentation stretch = {};  ///< The part of the data that the periodicity searches take.
  std::optional<FfaSettings> slow = FfaSettings{};
  std::optional<SinglePulseConfig> pulses = {};
  BirdieConfig birdies = {};

  ListSettings list = {};

  std::optional<Shard> shard = {};  ///< Search only this part, and list nothing.
  bool merges = false;              ///< Search nothing, and list what the shards found.
};

}  // namespace stretto
