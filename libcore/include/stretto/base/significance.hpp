// PRESTO's measure of significance. It ranks candidates; it is not a calibrated probability.
#pragma once

namespace stretto {

/// The logarithm of `trials` times the chance that the sum of `harmonics` noise powers of mean 1
/// exceeds `power`.
double log_false_alarm(double power, int harmonics, double trials);

/// The one-sided Gaussian point, floored at 0, whose tail is that chance.
double sigma_of_power(double power, int harmonics, double trials);

/// The inverse of sigma_of_power, for sigma > 0.
double power_of_sigma(double sigma, int harmonics, double trials);

/// log(exp(a) + exp(b)), without overflow. Either may be minus infinity.
double log_of_sum(double a, double b);

}  // namespace stretto
