#include "candidates/source_lines.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "stretto/base/significance.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {
namespace {

/// Whitening and the fits' own noise can leave a line this much stronger than is predicted.
constexpr double kSlack = 4.0;
constexpr double kEarthSpeed = 1.1e-4;  // v / c.
/// The error in the frequency of a line of power 1, in Fourier bins.
constexpr double kUnitError = 0.39;
constexpr double kLeastTolerance_bins = 0.1;
constexpr int kMaxDivisor = 32;

/// The envelope of the power that is left at `distance` bins or turns from a peak.
double sidelobe(double distance) {
  return std::min(1.0, 1.0 / std::pow(std::numbers::pi * distance, 2));
}

/// Beyond this denominator, the fractions of `unit` lie so close that over one unrelated signal in
/// a hundred would match one. There are 0.3 n^2 in each unit with denominators up to n.
int highest_denominator(double unit, double tolerance) {
  constexpr double kChance = 0.01;
  const double squared = kChance * unit / (0.6 * tolerance);
  // A list may hold lines with no power or frequency, which give no number here.
  return squared > 0.0 ? static_cast<int>(std::min(std::sqrt(squared), 1000.0)) : 0;
}

/// The width of its pulse, as well as that is known.
double width_s(const Candidate& candidate) {
  const FourierCandidate& fourier = candidate.fourier();
  if (candidate.evidence && candidate.evidence->nature != Nature::absent) {
    return candidate.evidence->width_s();
  }
  return (fourier.is_coherent() ? fourier.duty_cycle : 0.5 / fourier.harmonics) *
         candidate.phase.period_s();
}

double snr_of(const Candidate& candidate) {
  return candidate.evidence && candidate.evidence->nature != Nature::absent
             ? candidate.evidence->snr
             : candidate.scores.single_trial_sigma;
}

/// Whether a coherent score accounts for its harmonics' power, so that none is a stray line.
bool is_even(const FourierCandidate& candidate) {
  return candidate.power - candidate.harmonics < candidate.snr * candidate.snr;
}

bool is_suspect(const Candidate& candidate) {
  return candidate.verdict == Verdict::low_dm || candidate.near_dm_zero;
}

double middle_s(const Stretch& stretch) {
  return 0.5 * (stretch.start_s + stretch.end_s);
}

}  // namespace

double least_share_of(const Candidate& candidate) {
  // A sum of powers is often part signal and part lucky noise. A coherent score needs all its
  // lines.
  return candidate.fourier().is_coherent() ? 0.65 : 0.3;
}

std::vector<SpectralLine> lines_of(const Candidate& candidate) {
  std::vector<SpectralLine> lines;
  const double duration_s = candidate.stretch.duration_s();
  if (const auto& evidence = candidate.evidence; evidence && evidence->nature != Nature::absent) {
    const Spin& mean = evidence->phase.mean;
    const auto count =
        std::min(static_cast<std::size_t>(std::ceil(kHarmonicsPerDuty / evidence->duty_cycle)),
                 evidence->harmonic_powers.size());
    for (std::size_t i = 0; i < count; ++i) {
      const auto k = static_cast<double>(i + 1);
      lines.push_back({k * mean.freq_hz, k * mean.fdot_hz_s, k * evidence->freq_error_hz,
                       evidence->harmonic_powers[i]});
    }
    return lines;
  }
  // A bright line raises the local noise by which its fit is divided, but not that of the grid.
  const FourierCandidate& fourier = candidate.fourier();
  const double scale = std::max(1.0, fourier.power / candidate.scores.power);
  // A coherent candidate's lines share one frequency, which is no finer than its last grid.
  const double error_per_duty = std::max(0.05, 2.1 / std::max(fourier.snr, 1.0));
  for (const HarmonicFit& fit : fourier.fits) {
    const double error = fourier.is_coherent()
                             ? error_per_duty * fourier.duty_cycle * fit.r / fourier.r
                             : kUnitError / std::sqrt(std::max(fit.power, 1.0));
    lines.push_back({fit.r / duration_s, fit.z / (duration_s * duration_s), error / duration_s,
                     scale * fit.power});
  }
  return lines;
}

/// The source, as it would appear in another candidate's series.
struct SourceLines::View {
  View(const SourceLines& lines, const Candidate& other)
      : duration_s(std::min(other.stretch.duration_s(), lines.source_->stretch.duration_s())),
        fundamental(lines.fundamental_),
        sample_rate_hz(other.sample_time_s > 0.0 ? 1.0 / other.sample_time_s : 0.0),
        is_barycentric(other.stretch.barycentric.value_or(true)),
        least_share(least_share_of(other)),
        extra_dm(other.best_dm() - lines.source_->best_dm()) {
    const Candidate& source = *lines.source_;
    double later_s = middle_s(other.stretch) - middle_s(source.stretch);
    if (other.stretch.epoch && source.stretch.epoch) {
      later_s += other.stretch.epoch->seconds_since(*source.stretch.epoch);
    }
    fundamental.freq_hz += later_s * fundamental.fdot_hz_s;
    // Without a fold, both may be anything.
    const double band_fraction = source.evidence ? source.evidence->band_fraction : 0.5;
    unsteadiness = source.evidence ? 1.0 / source.evidence->time_fraction - 1.0 : 0.1;
    // The fold of an alias finds a false DM, and the search of a slow pulsar a poor one.
    const auto apart = [&](double dm) {
      return std::max({0.0, lines.low_dm_ - dm, dm - lines.high_dm_});
    };
    const double apart_dm = std::min(apart(other.dm), apart(other.best_dm()));
    smear_s = apart_dm * other.sweep_s_per_dm * band_fraction;
    if (!lines.is_at_its_dm(other)) {
      unsteadiness *= 0.15;  // The mean strength of the sidebands, and not their highest.
      // A coherent score is against the noise nearby, of which far sidelobes are part.
      // And a pulse that stays narrow at another DM is no smeared copy of its lines.
      const double smear_turns =
          std::abs(extra_dm) * other.sweep_s_per_dm * other.phase.mean.freq_hz;
      constexpr double kNarrow = 0.07;
      const double duty = other.fourier().duty_cycle;
      const bool is_narrow = duty < kNarrow && smear_turns > 6.0 * duty;
      if (other.fourier().is_coherent()) {
        farthest_bins = is_narrow && is_even(other.fourier()) ? 0.0 : 3.0;
      }
    }
    least_dm_response = 0.05 + 0.25 * (1.0 - band_fraction);
  }

  double dm_response(double freq_hz) const {
    return std::max(least_dm_response, sidelobe(freq_hz * smear_s));
  }

  double tolerance_hz(const SpectralLine& line, double harmonic) const {
    return 3.0 * std::hypot(line.freq_error_hz, harmonic * fundamental.freq_error_hz) +
           kLeastTolerance_bins / duration_s;
  }

  /// How far a line is from the source's harmonic, in bins, beyond what their errors allow.
  double distance(const SpectralLine& line, double harmonic) const {
    const double apart_hz = std::abs(line.freq_hz - harmonic * fundamental.freq_hz);
    return std::max(0.0, apart_hz - tolerance_hz(line, harmonic)) * duration_s;
  }

  /// The bins over which a wrong drift spreads the harmonic.
  double spread(const SpectralLine& line, double harmonic) const {
    return std::abs(line.fdot_hz_s - harmonic * fundamental.fdot_hz_s) * duration_s * duration_s;
  }

  double duration_s;
  SpectralLine fundamental;
  double sample_rate_hz;
  bool is_barycentric;
  double least_share;
  double extra_dm;  // The other's, less the source's.
  double smear_s = 0.0;
  double farthest_bins = HUGE_VAL;
  double least_dm_response = 0.0;  // A patchy spectrum never cancels fully.
  double unsteadiness = 0.0;       // The variance of its flux over the square of the mean.
};

SourceLines::SourceLines(const Candidate& source)
    : source_(&source),
      track_(source),
      low_dm_(source.best_dm()),
      high_dm_(source.best_dm()),
      is_settled_(source.evidence && source.evidence->may_be_pulsar()) {
  constexpr double kNearlyAsStrong = 0.8;
  for (const Hit& hit : source.hits) {
    if (!source.evidence &&
        hit.single_trial_sigma > kNearlyAsStrong * source.scores.single_trial_sigma) {
      low_dm_ = std::min(low_dm_, hit.dm);
      high_dm_ = std::max(high_dm_, hit.dm);
    }
  }
  // Each line measures the fundamental, the better the stronger and the higher it is.
  double weights = 0.0;
  const std::vector<SpectralLine> lines = lines_of(source);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto k = static_cast<double>(i + 1);
    const double weight = k * k * std::pow(lines[i].power, 2);
    fundamental_.freq_hz += weight * lines[i].freq_hz / k;
    fundamental_.fdot_hz_s += weight * lines[i].fdot_hz_s / k;
    fundamental_.freq_error_hz += weight * lines[i].freq_error_hz / k;
    weights += weight;
    powers_.push_back(lines[i].power);
  }
  fundamental_ = {fundamental_.freq_hz / weights, fundamental_.fdot_hz_s / weights,
                  fundamental_.freq_error_hz / weights};
  if (source.evidence) {
    // A harmonic that lies on a tone, or on a stronger source's, was subtracted with it.
    const std::vector<double>& measured = source.evidence->harmonic_powers;
    powers_ = measured;
    for (std::size_t i = 1; i + 1 < measured.size(); ++i) {
      powers_[i] = std::max(measured[i], std::min(measured[i - 1], measured[i + 1]));
    }
  }
  highest_power_ = std::ranges::max(powers_);
}

bool SourceLines::is_at_its_dm(const Candidate& other) const {
  const double apart = std::max({0.0, low_dm_ - other.best_dm(), other.best_dm() - high_dm_});
  const double error = other.evidence && other.evidence->nature != Nature::absent
                           ? 4.0 * other.evidence->dm_error * other.sweep_s_per_dm
                           : width_s(other);
  return apart * other.sweep_s_per_dm <= width_s(*source_) + error;
}

bool SourceLines::keeps_step_with(const Candidate& other) const {
  constexpr double kMostOfItsSnr = 0.3;
  constexpr double kMostOfItsWidth = 2.5;
  const bool is_as_narrow = width_s(other) <= std::max(kMostOfItsWidth * width_s(*source_),
                                                       1.2 * duty_cycle_of(kDutyCycles - 1) *
                                                           other.best_phase().period_s());
  if (!other.fourier().is_coherent() || !is_at_its_dm(other) ||
      snr_of(other) > kMostOfItsSnr * snr_of(*source_) || !is_as_narrow) {
    return false;
  }
  // These are in turns of the source, over the whole observation.
  const View view(*this, other);
  const double turns = view.fundamental.freq_hz * view.duration_s;
  const double tolerance = 1.25 * (width_s(*source_) + width_s(other)) * view.fundamental.freq_hz;
  const double other_turns = other.best_phase().mean.freq_hz * view.duration_s;
  const int most = std::max(1, highest_denominator(other_turns, tolerance));
  for (int denominator = 1; denominator <= most; ++denominator) {
    if (std::abs(std::remainder(turns, other_turns / denominator)) < tolerance) {
      return true;
    }
  }
  return false;
}

/// Between and beyond the harmonics that were measured, this is an upper bound.
double SourceLines::harmonic_power(double harmonic) const {
  const auto measured = static_cast<double>(powers_.size());
  if (harmonic <= measured) {
    const auto below = static_cast<std::size_t>(harmonic + 1e-6);
    if (below == 0) {
      return highest_power_;
    }
    // A search's harmonics are lowered by whitening, the more so the slower the pulsar is.
    return is_settled_
               ? powers_[below - 1]
               : *std::max_element(powers_.begin() + static_cast<Index>(below) - 1, powers_.end());
  }
  // A search sums few harmonics, and a narrow pulse has eight times as many.
  const double knee = source_->evidence ? measured : 8.0 * measured;
  const double last =
      std::max(powers_.back(), powers_[powers_.size() * 3 / 4 - (powers_.size() > 1 ? 1 : 0)]);
  return last * std::min(1.0, std::pow(knee / harmonic, 2));
}

double SourceLines::reach(const View& view, const SpectralLine& line) const {
  const auto reach_at = [&](const SpectralLine& true_line) {
    const double number = std::round(true_line.freq_hz / view.fundamental.freq_hz * divisor_);
    const double harmonic = std::max(number, 1.0) / divisor_;
    const double spread = view.spread(true_line, harmonic);
    const double distance = std::max(0.0, view.distance(true_line, harmonic) - 0.5 * spread);
    if (distance > view.farthest_bins) {
      return 0.0;
    }
    // A source that comes and goes has sidebands, out to the rate at which it does.
    constexpr double kSidebandBins = 32.0;
    const double sidebands = std::min(1.0, view.unsteadiness) /
                             std::max({1.0, distance, distance * distance / kSidebandBins});
    return harmonic_power(harmonic) * std::max(sidelobe(distance), sidebands) /
           std::max(1.0, 0.5 * spread);
  };
  double reach = reach_at(line) * view.dm_response(line.freq_hz);
  // Harmonics above the Nyquist frequency come back as aliases, which line up at other DMs too.
  // Barycentring shifts them.
  for (int n = 1; n <= 2 && view.sample_rate_hz > 0.0; ++n) {
    const double rate_hz = n * view.sample_rate_hz;
    const double error_hz =
        line.freq_error_hz + (view.is_barycentric ? kEarthSpeed * rate_hz / 3.0 : 0.0);
    reach = std::max({reach, reach_at({rate_hz - line.freq_hz, -line.fdot_hz_s, error_hz}),
                      reach_at({rate_hz + line.freq_hz, line.fdot_hz_s, error_hz})});
  }
  return reach;
}

/// The fold's scintles predict a sideband at the other's DM. They miss what varies within a
/// subband, so a share of the most that any DM can give is always allowed.
double SourceLines::reach_of_scintles(const View& view, const SpectralLine& line) const {
  constexpr double kUnpredicted = 0.3;
  constexpr double kNearlyAll = 0.9;
  if (!is_settled_ || view.farthest_bins == 0.0) {
    return 0.0;
  }
  const Scintles& scintles = source_->evidence->scintles;
  const double duration_s = source_->stretch.duration_s();
  const double harmonic = std::max(std::round(line.freq_hz / view.fundamental.freq_hz), 1.0);
  const double distance = view.distance(line, harmonic) - 0.5 * view.spread(line, harmonic);
  const double bin = std::max(1.0, distance * duration_s / view.duration_s);
  if (bin >= static_cast<double>(scintles.sidebands.size() + 1)) {
    return 0.0;
  }
  const double most = scintles.sidebands[static_cast<std::size_t>(bin) - 1];
  if (view.duration_s < kNearlyAll * duration_s) {
    return harmonic_power(harmonic) * most;  // A segment has only some of the scintles.
  }
  const double predicted = scintles.response(
      line.freq_hz,
      {(line.freq_hz - harmonic * view.fundamental.freq_hz) * duration_s,
       (line.fdot_hz_s - harmonic * view.fundamental.fdot_hz_s) * duration_s * duration_s,
       view.extra_dm});
  return harmonic_power(harmonic) * std::max(predicted, kUnpredicted * most);
}

/// Only an exact match counts here, since the fractions' sidelobes would cover the whole spectrum.
double SourceLines::reach_of_fraction(const View& view, const SpectralLine& line,
                                      int divisor) const {
  constexpr double kMaxSpread = 4.0;
  const double harmonic = std::round(line.freq_hz / view.fundamental.freq_hz * divisor) / divisor;
  return harmonic > 0.0 && view.distance(line, harmonic) == 0.0 &&
                 view.spread(line, harmonic) < kMaxSpread * std::max(1.0, harmonic)
             ? harmonic_power(harmonic) * view.dm_response(line.freq_hz)
             : 0.0;
}

/// The least divisor whose fractions account for the strongest of the lines, or 0.
int SourceLines::best_divisor(const View& view, const std::vector<SpectralLine>& lines) const {
  const SpectralLine& strongest = *std::ranges::max_element(lines, {}, &SpectralLine::power);
  const double spacing_hz = view.fundamental.freq_hz;
  const int limit = std::clamp(
      highest_denominator(spacing_hz, view.tolerance_hz(strongest, strongest.freq_hz / spacing_hz)),
      4, kMaxDivisor);
  std::vector<double> reach(lines.size());
  for (int divisor = divisor_; divisor <= limit && !is_settled_; divisor += divisor_) {
    if (kSlack * reach_of_fraction(view, strongest, divisor) > strongest.power) {
      std::ranges::transform(lines, reach.begin(), [&](const SpectralLine& line) {
        return reach_of_fraction(view, line, divisor);
      });
      if (is_explained(lines, reach, view.least_share)) {
        return divisor;
      }
    }
  }
  return 0;
}

std::vector<double> SourceLines::reach(const Candidate& other,
                                       const std::vector<SpectralLine>& lines) const {
  // Until it is folded, likely interference must not take a signal that peaks at a pulsar's DM.
  if (!source_->evidence && is_suspect(*source_) && !is_suspect(other) && !other.dm_unresolved) {
    return std::vector<double>(lines.size());
  }
  const View view(*this, other);
  const int divisor = best_divisor(view, lines);
  std::vector<double> powers(lines.size());
  std::ranges::transform(lines, powers.begin(), [&](const SpectralLine& line) {
    const double shifted = view.farthest_bins > 0.0 && track_.passes_through(other, line.freq_hz)
                               ? harmonic_power(std::round(line.freq_hz / fundamental_.freq_hz)) *
                                     view.dm_response(line.freq_hz)
                               : 0.0;
    return std::max({reach(view, line), reach_of_scintles(view, line), shifted,
                     divisor > 0 ? reach_of_fraction(view, line, divisor) : 0.0});
  });
  return powers;
}

void SourceLines::learn_from(const Candidate& member, const std::vector<SpectralLine>& lines) {
  constexpr double kConvincingSigma = 10.0;
  track_.add(member);
  if (member.scores.search_sigma > kConvincingSigma) {
    divisor_ = std::max(divisor_, best_divisor(View(*this, member), lines));
  }
}

double explained_power(const std::vector<SpectralLine>& lines, const std::vector<double>& reach) {
  double power = 0.0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    power += kSlack * reach[i] > lines[i].power ? std::max(lines[i].power - 1.0, 0.0) : 0.0;
  }
  return power;
}

bool is_explained(const std::vector<SpectralLine>& lines, const std::vector<double>& reach,
                  double least_share) {
  // A search lists nothing under about this single-trial sigma, unless it is asked for noise.
  constexpr double kLeastSigma = 6.5;
  constexpr double kNearlyAll = 0.9;
  const auto count = static_cast<int>(lines.size());
  const double total =
      std::accumulate(lines.begin(), lines.end(), 0.0,
                      [](double sum, const SpectralLine& line) { return sum + line.power; });
  const double explained = explained_power(lines, reach);
  return explained > least_share * (total - count) && explained > 0.0 &&
         (explained > kNearlyAll * (total - count) ||
          sigma_of_power(total - explained, count, 1.0) < kLeastSigma);
}

}  // namespace stretto
