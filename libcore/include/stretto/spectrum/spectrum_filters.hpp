// The pipelines from spectra to cleaner spectra. Every item is a spectrum that starts at bin 0, and
// its shape has a duration.
#pragma once

#include "stretto/spectrum/transform.hpp"
#include "stretto/spectrum/whitening_plan.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// Removes the red noise of each item, as Whitener defines it.
void whiten(const Resources& resources, const WhiteningSettings& settings,
            const SeriesSource& source, TransformSink& sink);

/// Removes the birdies of each item, as ZapPlan defines it.
void zap(const Resources& resources, const ZapSettings& settings, const SeriesSource& source,
         TransformSink& sink);

}  // namespace stretto
