// Refines a candidate's orbit on its fold.
#pragma once

#include <optional>

#include "fold/fold_harmonics.hpp"
#include "stretto/timing/orbit.hpp"

namespace stretto {

struct OrbitFit {
  Spin spin;
  std::optional<Orbit> orbit;   ///< None if a steady acceleration fits nearly as well.
  bool is_much_better = false;  ///< A new fold would be noticeably stronger.
};

/// `subints` hold `duration_s` of data, turned to this spin and orbit. A fitted orbit has a steady
/// spin, and keeps its eccentricity.
OrbitFit refine_orbit(const SubintHarmonics& subints, double duration_s, const Spin& spin,
                      const Orbit& orbit);

}  // namespace stretto
