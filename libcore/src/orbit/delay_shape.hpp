// Flat coordinates for orbits. A search finds a signal's phase and frequency itself, so what tells
// two orbits apart is the rest of their delays. The distance between two shapes is the root mean
// square of that difference.
#pragma once

#include <array>
#include <cstdint>

#include "stretto/timing/orbit.hpp"

namespace stretto {

/// The coefficients, in seconds, of orthonormal polynomials of degree 2 and up. They follow two
/// whole orbits. The first is the acceleration's, the second the jerk's, and the rest are small.
using DelayShape = std::array<float, 10>;

DelayShape shape_of(const Orbit& orbit, double duration_s);

float squared_distance(const DelayShape& a, const DelayShape& b);

/// Names the cube that holds a shape, in its first `axes` coordinates. `steps` move to a neighbour.
std::uint64_t cell_of(const DelayShape& shape, double side_s, int axes,
                      const std::array<int, 3>& steps = {});

}  // namespace stretto
