#pragma once

namespace reference {

/// PRESTO's sigma of a sum of `harmonics` powers, found among `trials` independent points.
double sigma_of_power(double power, int harmonics, double trials);

/// Inverts sigma_of_power() by bisection.
double power_of_sigma(double sigma, int harmonics, double trials);

}  // namespace reference
