#pragma once

#include "stretto/dedisp/dm_plan.hpp"
#include "stretto/formats/plot/figure.hpp"

namespace stretto {

/// Each term of a plan's smearing against DM, with the plan's rows beside it.
Figure dm_plan_figure(const DmPlan& plan);

}  // namespace stretto
