#pragma once

namespace stretto {

/// Finds the highest value of `function` on a grid of `steps` steps on each side of `centre`, and
/// then on finer grids around the best point. Of equal values, the nearest to the centre wins.
template <class Function>
double maximise(const Function& function, double centre, double step, int steps) {
  constexpr int kZooms = 14;
  double highest = function(centre);
  for (int zoom = 0; zoom <= kZooms; ++zoom, step /= 2.0, steps = 1) {
    const double start = centre;
    for (int i = 1; i <= steps; ++i) {
      for (const double point : {start - i * step, start + i * step}) {
        if (const double value = function(point); value > highest) {
          centre = point;
          highest = value;
        }
      }
    }
  }
  return centre;
}

}  // namespace stretto
