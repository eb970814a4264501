#pragma once

#include "stretto/formats/survey/beam_folder.hpp"

namespace stretto {

/// Reads what stands above the noise in a beam's pulses.json, of any version. Throws InputError.
std::vector<SignalRecord> read_burst_records(const Path& folder, const SurveyBeam& beam);

}  // namespace stretto
