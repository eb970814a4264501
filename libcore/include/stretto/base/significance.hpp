// PRESTO's measure of significance. It ranks candidates; it is not a calibrated probability.
#pragma once

namespace stretto {

/// The logarithm of `trials` times the probability that the sum of `harmonics` noise powers of mean
/// 1 exceeds `power`.
double log_false_alarm(double power, int harmonics, double trials);

/// The Gaussian sigma whose one-sided tail has that probability, or 0 if it would be negative.
double sigma_of_power(double power, int harmonics, double trials);

/// The inverse of sigma_of_power, for sigma > 0.
double power_of_sigma(double sigma, int harmonics, double trials);

/// The logarithm of Q(a, x), the regularised upper incomplete gamma function, for any a > 0.
double log_upper_gamma(double a, double x);

/// The probability that a unit Gaussian is below x.
double normal_below(double x);

/// log(exp(a) + exp(b)), without overflow. Either may be minus infinity.
double log_of_sum(double a, double b);

}  // namespace stretto
