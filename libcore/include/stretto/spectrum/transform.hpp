// The pipeline from time series to spectra, and back.
#pragma once

#include "stretto/backend/resources.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

/// Takes each item to the other domain, as RealFft defines it.
void transform(const Resources& resources, const SeriesSource& source, TransformSink& sink);

}  // namespace stretto
