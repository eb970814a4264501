// The frequencies that a survey should zap.
#pragma once

#include <span>
#include <vector>

#include "stretto/spectrum/zapping.hpp"
#include "stretto/survey/survey_sources.hpp"

namespace stretto {

/// Returns topocentric bands, ascending: the harmonics of each source of interference that several
/// beams show, and whatever the cleaning or the folds of many beams rejected. `tones` are those of
/// all the beams.
std::vector<ZapBand> survey_birdies(const Survey& survey, std::span<const SurveySource> sources,
                                    std::span<const ZapBand> tones);

}  // namespace stretto
