// One observation, and the plan that a configuration makes for it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "library/beam/beam_config.hpp"
#include "stretto/beam/beam_search.hpp"

namespace stretto {

/// How the beam's own mask is made.
struct MaskRecipe {
  CellGrid grid;
  FlaggingSettings flagging;
};

class Beam {
 public:
  /// Opens the inputs and plans, and writes nothing. Throws UsageError and InputError.
  Beam(const BeamConfig& config, int threads, const Messages& messages);

  const RawData& raw() const { return raw_; }
  /// The first file's name, without its folder or suffix.
  std::string name() const { return raw_.path().stem(); }
  double sweep_s_per_dm() const;
  const BeamPlan& plan() const { return plan_; }
  /// Null unless orbits are searched.
  const OrbitBank* orbit_bank() const {
    return config_.orbits ? config_.orbits->settings.orbits.get() : nullptr;
  }
  /// The trials that this run is to search.
  Range own_trials() const { return own_trials_; }
  const std::optional<BarycentricTrack>& track() const { return track_; }
  /// As the dedispersed series have it: at the barycentre, if there is a track.
  Observation observation() const;
  const CleaningSettings& cleaning() const { return cleaning_; }
  /// None if the user gave a mask, or wants none.
  const std::optional<MaskRecipe>& mask_recipe() const { return mask_recipe_; }

  /// Plans again, with the mask that the recipe gave. Throws InputError.
  void use_mask(const Path& path, const WarningHandler& warn);
  /// Plans again, with what full cleaning measured. The searches then zap the tones. They also keep
  /// the candidates at simple ratios to stronger ones, and leave it to sifting to group them.
  void use_interference(Interference interference);
  /// Plans again, with the DM ranges that another release chose.
  void use_ranges(std::vector<DedispersionSettings> ranges);
  /// Drops the searches that have no section in `stored`, as a later release's may not.
  void keep_searches_of(const PassResult& stored);

 private:
  void plan_ranges();

  BeamConfig config_;
  int threads_;
  RawData raw_;
  std::vector<DedispersionSettings> ranges_;
  std::optional<BarycentricTrack> track_;
  CleaningSettings cleaning_;
  std::optional<MaskRecipe> mask_recipe_;
  BeamPlan plan_;
  Range own_trials_;
};

}  // namespace stretto
