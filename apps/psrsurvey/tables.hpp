// What list and status print.
#pragma once

#include "psrsurvey/selection.hpp"

namespace stretto {

// These two return their lines, since there may be a million.
std::vector<std::string> format_text_list(const Selection& selection);
std::vector<std::string> format_csv_list(const SurveyDatabase& database,
                                         const Selection& selection);

std::string format_missed(const Selection& selection, bool is_csv);
std::string format_status(std::span<const SurveyBeam> beams, bool is_csv);

}  // namespace stretto
