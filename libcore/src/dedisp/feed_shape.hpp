#pragma once

#include "rfi/raw_feed.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"

namespace stretto {

inline FeedShape feed_shape(const DedispersionPlan& plan, Index load_samples) {
  return {plan.layout(), plan.cleaning(), plan.downsample(), load_samples};
}

}  // namespace stretto
