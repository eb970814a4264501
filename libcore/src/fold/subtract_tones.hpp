#pragma once

#include <span>

#include "stretto/fold/fold.hpp"

namespace stretto {

/// A tone near a harmonic of a fold makes that harmonic rotate from subint to subint. This fits
/// each subband for such rotations, and subtracts them. A harmonic within a bin of a tone is lost
/// with it.
void subtract_tones(const FoldGeometry& geometry, std::span<const Tone> tones, FoldCube& fold);

}  // namespace stretto
