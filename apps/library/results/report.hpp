// report.html: the viewer, over the lists that a beam has just written.
#pragma once

#include "library/results/pulse_results.hpp"

namespace stretto {

/// What the report says beyond the lists.
struct ReportNotes {
  std::vector<std::string> cautions;
  std::vector<Detail> search;  ///< It follows the description of the searches.
  RemovedSamples removed;
  Path mask_plot;  ///< It may be absent.
  const PulseReport* pulses = nullptr;
  std::vector<StepTime> times = {};
};

/// The page needs no other file. A plot that cannot be read is left out, with a warning.
std::string format_report(const BeamContext& context, const ReportNotes& notes);

}  // namespace stretto
