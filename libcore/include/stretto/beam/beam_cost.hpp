// Rough times for searching a beam, scaled from the measurements in docs/performance.md.
#pragma once

#include "stretto/beam/beam_plan.hpp"

namespace stretto {

struct ProcessorSpeed {
  double raw_bytes_s = 0.0;  ///< From the page cache; a disk is slower.
  double additions_s = 0.0;  ///< Of one channel's sample to one trial's.
  double samples_s = 0.0;    ///< Through a search with one template.
  double powers_s = 0.0;     ///< Samples times templates, with 8 harmonics.
};

/// An H100.
ProcessorSpeed gpu_speed();
ProcessorSpeed cpu_speed(int threads);

/// For each sample of a series that is transformed and searched once.
double sample_search_time_s(const AccelSettings& settings, const ProcessorSpeed& speed);

/// For dedispersing and searching one trial of a row, without reading the raw data.
double trial_time_s(const BeamPlan& plan, Index row, const ProcessorSpeed& speed);

}  // namespace stretto
