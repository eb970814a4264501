// The pages of a search for single pulses.
#pragma once

#include <limits>
#include <string>

#include "stretto/formats/plot/figure.hpp"
#include "stretto/formats/single_pulse/pulse_files.hpp"
#include "stretto/single_pulse/waterfall.hpp"

namespace stretto {

/// PRESTO's four panels, for the events from `start_s` to `end_s`: histograms of S/N and of DM, S/N
/// against DM, and DM against time. The best candidates are numbered, and interference is orange.
/// The figure's size in memory does not grow with the number of events.
Figure pulse_summary_figure(const PulseRecord& record, double start_s = 0.0,
                            double end_s = std::numeric_limits<double>::infinity());

/// The dynamic spectrum, with the profile above it, the spectrum beside it, and S/N over DM and
/// time below.
Figure waterfall_figure(const std::string& title, const std::string& subtitle,
                        const Waterfall& waterfall);

}  // namespace stretto
