// A survey's sources, in the files that CandyJar and PulsarX read.
#pragma once

#include <span>
#include <string>

#include "stretto/formats/survey/viewer_page.hpp"

namespace stretto {

/// CandyJar's candidates.csv. Each signal must be periodic, and its image a path within the folder.
std::string format_candyjar(std::span<const ShownSignal* const> signals);

/// A --candfile of psrfold_fil, for periodic signals of one beam.
std::string format_pulsarx(std::span<const ShownSignal* const> signals);

}  // namespace stretto
