#include "stretto/fold/fold_summary.hpp"

#include <cmath>
#include <numeric>

#include "base/profile_harmonics.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

double chi_of(std::span<const double> profile, double bin_variance) {
  const double squares = std::inner_product(profile.begin(), profile.end(), profile.begin(), 0.0);
  return bin_variance > 0.0 ? squares / (static_cast<double>(profile.size() - 1) * bin_variance)
                            : 0.0;
}

/// Adds `from` minus `mean` to `to`, rotated later by `shift`, which is 0 to the number of bins.
void add_shifted(std::span<const double> from, double mean, Index shift, double* to) {
  const Index bins = std::ssize(from);
  for (Index bin = 0; bin < bins; ++bin) {
    to[bin + shift - (bin + shift < bins ? 0 : bins)] += from[bin] - mean;
  }
}

/// Each significant harmonic gives an estimate of the errors. They are averaged as in PRESTO.
BinErrors bin_errors(const FoldSummary& summary, double samples) {
  constexpr double kMinPower = 2.7;
  const ProfileHarmonics harmonics(static_cast<int>(summary.profile.size()));
  double weighted = 0.0;
  double weights = 0.0;
  for (int k = 1; k <= harmonics.count() && summary.data_variance > 0.0; ++k) {
    const double power = summary.independence * std::norm(harmonics.of(summary.profile, k)) /
                         (samples * summary.data_variance);
    if (power > kMinPower) {
      weighted += power * k * std::sqrt(power);
      weights += power * k * k * power;
    }
  }
  if (!(weights > 0.0)) {
    return {0.5, 7.8, 50.2};
  }
  const double scale = weighted / weights;
  return {scale * 0.3898484, scale * 3.0197527, scale * 19.570234};
}

/// Bins that share samples have fewer degrees of freedom. This is PRESTO's fit.
double bin_independence(const FoldSpec& spec, double sample_time_s) {
  constexpr double kPower = 1.806;
  const double samples_per_bin = 1.0 / (spec.spin.freq_hz * spec.bins * sample_time_s);
  return 0.96 * std::pow(1.0 + std::pow(samples_per_bin, -kPower), -1.0 / kPower);
}

/// The spec with the best spin. A spin that stops turning is noise, so the folded one is kept.
FoldSpec at_best_spin(FoldSpec spec, const Spin& best, double duration_s) {
  spec.spin = best.lowest_freq_hz(duration_s) > 0.0 ? best : spec.spin;
  return spec;
}

}  // namespace

void calibrate_variances(FoldCube& fold, double sample_time_s) {
  double found = 0.0;
  double expected = 0.0;
  for (Index index = 0; index < std::ssize(fold.moments); ++index) {
    const double mean = fold.bin_mean(index);
    for (const double value : fold.profile(index)) {
      found += (value - mean) * (value - mean);
    }
    expected += (fold.spec.bins - 1) * fold.bin_variance(index);
  }
  expected *= bin_independence(fold.spec, sample_time_s);
  for (FoldMoments& moments : fold.moments) {
    moments.variance *= expected > 0.0 ? found / expected : 1.0;
  }
}

FoldSummary summarise_fold(const FoldGeometry& geometry, const FoldCube& fold, const FoldGrid& grid,
                           const FoldSearch& search) {
  const Index bins = fold.spec.bins;
  const std::vector<SubintDrift> drifts = subint_drifts(fold, grid.settings);
  const std::vector<int> lags = subband_shifts(geometry, fold.spec, search.dm);
  FoldSummary summary;
  summary.independence = bin_independence(fold.spec, geometry.sample_time_s);
  summary.profile.resize(bins);
  summary.by_subint.resize(fold.subints * bins);
  summary.by_subband.resize(fold.subbands * bins);
  std::vector<double> dispersed(fold.subbands * bins);
  std::vector<double> variances(fold.subbands);
  for (int subint = 0; subint < fold.subints; ++subint) {
    const int shift = drifts[subint].shift(search.trial, fold.spec.bins);
    for (int subband = 0; subband < fold.subbands; ++subband) {
      const Index index = Index{subint} * fold.subbands + subband;
      const double mean = fold.bin_mean(index);
      add_shifted(fold.profile(index), mean, shift, &dispersed[subband * bins]);
      add_shifted(fold.profile(index), mean, (shift + bins - lags[subband]) % bins,
                  &summary.by_subint[subint * bins]);
      variances[subband] += fold.bin_variance(index);
      summary.bin_mean += mean;
      summary.bin_variance += fold.bin_variance(index);
      summary.data_mean += fold.moments[index].mean / fold.subints;
      summary.data_variance += fold.moments[index].variance / fold.subints;
    }
    add_shifted(std::span(summary.by_subint).subspan(subint * bins, bins), 0.0, 0,
                summary.profile.data());
    summary.reduced_chi_so_far.push_back(chi_of(summary.profile, summary.bin_variance) /
                                         summary.independence);
  }
  for (int subband = 0; subband < fold.subbands; ++subband) {
    add_shifted(std::span(dispersed).subspan(subband * bins, bins), 0.0, bins - lags[subband],
                &summary.by_subband[subband * bins]);
  }
  summary.reduced_chi = summary.reduced_chi_so_far.back();
  const double half_freedom = 0.5 * static_cast<double>(bins - 1) * summary.independence;
  summary.log_chance = log_upper_gamma(half_freedom, half_freedom * summary.reduced_chi);
  summary.sigma = sigma_of_power(-summary.log_chance, 1, 1.0);  // A power's tail is exp(-P).
  std::vector<double> undispersed(bins);
  for (Index i = 0; i < std::ssize(dispersed); ++i) {
    undispersed[i % bins] += dispersed[i];
  }
  summary.reduced_chi_at_dm_zero = chi_of(undispersed, summary.bin_variance) / summary.independence;
  summary.bin_errors = bin_errors(summary, static_cast<double>(geometry.spectra.size()));
  const FoldSpec best = at_best_spin(fold.spec, grid.spin_of(search.trial), geometry.duration_s());
  summary.refined_dm = refine_dm(geometry, best, dispersed, variances, search.dm);
  return summary;
}

SpinPeriod period_errors(const Spin& spin, const FoldSummary& summary, double duration_s) {
  const double r = spin.freq_hz * duration_s;
  const double z = spin.fdot_hz_s * duration_s * duration_s;
  const double w = spin.fddot_hz_s2 * duration_s * duration_s * duration_s;
  const auto [dr, dz, dw] = summary.bin_errors;
  return {duration_s * dr / (r * r), std::hypot(2.0 * z * dr / r, dz) / (r * r),
          std::hypot(r * r * dw, 4.0 * z * r * dz, 2.0 * (r * w - 3.0 * z * z) * dr) /
              (r * r * r * r * duration_s)};
}

}  // namespace stretto
