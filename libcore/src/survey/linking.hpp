// Joins the appearances of one source, from all epochs and neighbouring pointings.
#pragma once

#include "survey/appearances.hpp"

namespace stretto {

/// `appearances` are judged, and strongest first. Sets each source's signals, sign and known
/// pulsar.
std::vector<SurveySource> link_appearances(const Survey& survey, const SurveyLayout& layout,
                                           std::vector<Appearance> appearances);

}  // namespace stretto
