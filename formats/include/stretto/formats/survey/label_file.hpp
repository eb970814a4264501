// Labels in CandyJar's layout, which the viewer saves too. The name of a signal's picture says what
// and where the signal is, so a file of labels needs nothing else.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/survey/beam_folder.hpp"

namespace stretto {

/// As P_59000.500000_83.63310_22.01450_29.9461234_56.77.png: P or B for the kind, and then the
/// members of a SurveyLabel.
std::string picture_name(const SurveyBeam& beam, const SignalRecord& signal);

/// Reads the columns `png` and `classification`. `text` is as read_text() gives it. Throws
/// InputError.
std::vector<SurveyLabel> parse_labels(std::string_view text, const Path& origin);

}  // namespace stretto
