// One observation, and the plan that the options make for it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "psrsearch/options.hpp"
#include "stretto/beam/beam_plan.hpp"

namespace stretto {

/// How a mask is to be made.
struct MaskRecipe {
  CellGrid grid;
  FlaggingSettings flagging;
  bool spares_broadband = true;  ///< freq_sigma may be raised: see freq_sigma_above_broadband().
};

class Beam {
 public:
  /// Opens the tool's inputs, and plans. Throws UsageError and InputError.
  explicit Beam(const SearchOptions& options);

  const RawData& raw() const { return raw_; }
  /// The first file's name, without its folder or suffix.
  std::string name() const { return raw_.path().stem(); }
  double sweep_s_per_dm() const;
  const BeamPlan& plan() const { return plan_; }
  const std::optional<BarycentricTrack>& track() const { return track_; }
  bool is_barycentric() const { return track_ || raw_.observation().barycentric; }
  const CleaningSettings& cleaning_settings() const { return cleaning_settings_; }
  /// Null if nothing is cleaned.
  const std::shared_ptr<const CleaningPlan>& cleaning() const { return cleaning_; }
  /// None if the user gave a mask, or wants none.
  const std::optional<MaskRecipe>& mask_recipe() const { return mask_recipe_; }

  /// Plans again, with the mask that the recipe gave. Throws InputError.
  void use_mask(const Path& path, Console& console);

 private:
  void plan_rows();

  RawData raw_;
  std::vector<DedispersionSettings> rows_;
  std::optional<BarycentricTrack> track_;
  CleaningSettings cleaning_settings_;
  std::shared_ptr<const CleaningPlan> cleaning_;
  std::optional<MaskRecipe> mask_recipe_;
  BeamPlan plan_;
};

}  // namespace stretto
