#include "stretto/fold/gating.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/order_statistics.hpp"
#include "stretto/base/parallel.hpp"

namespace stretto {
namespace {

/// False sources can outrank their pulsar, but only a few.
constexpr Index kMaxOwners = 8;

/// The time over which its pulse is smeared at another DM, over the pulse's width.
double smearing(const Candidate* source, double dm) {
  return std::abs(source->best_dm() - dm) * source->sweep_s_per_dm / source->evidence->width_s();
}

/// Takes out the median of each block.
void detrend(std::vector<float>& samples, Index block) {
  std::vector<float> scratch;
  for (Index first = 0; first < std::ssize(samples); first += block) {
    const auto own =
        std::span(samples).subspan(first, std::min(block, std::ssize(samples) - first));
    scratch.assign(own.begin(), own.end());
    const float level = upper_median(scratch);
    std::ranges::transform(own, own.begin(), [=](float sample) { return sample - level; });
  }
}

/// What one source's pulses leave of a series.
struct Gate {
  std::vector<Range> pulses;  ///< With their wings. It is empty if they fill too much of the turn.
  double noise = 0.0;         ///< The deviation of a sample between them.
};

/// Folds a detrended series at one source's period.
class SeriesFold {
 public:
  SeriesFold(const DedispersedSeries& series, const Candidate& source)
      : series_(series),
        source_(source),
        spin_(source.evidence->phase.at_start(source.stretch.duration_s())),
        samples_(intersect({std::lround(source.stretch.start_s / series.sample_time_s),
                            std::lround(source.stretch.end_s / series.sample_time_s)},
                           {0, std::ssize(series.samples)})),
        whole_(std::lround(kPulseBins / std::min(source.evidence->duty_cycle, 0.5))) {}

  void fold() {
    add(samples_, 1.0, whole_);
    heights_ = boxcar_heights(whole_);
    peak_ = std::ranges::max_element(heights_) - heights_.begin();
  }

  /// It takes only the highest pulse of the profile. Any other may be a second pulsar's, if their
  /// periods are in a simple ratio.
  Gate gate() const {
    constexpr double kLeastSnr = 4.0;
    constexpr double kLeastOfPeak = 0.1;
    Gate gate{{}, off_pulse_noise()};
    const Index bins = std::ssize(whole_);
    const double least = std::max(kLeastSnr * gate.noise, kLeastOfPeak * heights_[peak_]);
    const auto reach = [&](Index step) {
      Index count = 0;
      while (count < bins && heights_[(bins + peak_ + count * step) % bins] > least) {
        ++count;
      }
      return count;
    };
    // These are the bins of the boxcars that stand out, and one more on each side.
    const Range pulse{peak_ - reach(-1), peak_ + reach(1) + kPulseBins};
    if (heights_[peak_] <= least || 2 * pulse.size() > bins) {
      return gate;
    }
    for (Index t = samples_.begin; t < samples_.end; ++t) {
      if ((bins + bin_of(t) - pulse.begin) % bins < pulse.size()) {
        if (gate.pulses.empty() || gate.pulses.back().end < t) {
          gate.pulses.push_back({t, t});
        }
        ++gate.pulses.back().end;
      }
    }
    return gate;
  }

  /// Whether it has no pulse, at any phase, without the gate's pulses.
  bool lies_within(const Gate& gate) const {
    // A search picks the periods at which the noise helps most, so that much may be left.
    constexpr double kMostLuck = 6.5;
    constexpr double kMostLeft = 0.6;
    const double height = std::min(smeared_snr() * gate.noise, heights_[peak_]);
    return std::ranges::max(boxcar_heights(profile_outside(gate))) <
           std::min(kMostLuck * gate.noise, kMostLeft * height);
  }

  /// Whether it is too faint outside the gate to be a pulsar of its own. One that is smeared at
  /// this DM, or drowned by a third source, could be missed there by chance. So could one whose few
  /// brightest pulses happen to fall in the gate, but its others still show at its own phase.
  bool is_missed_outside(const Gate& gate) const {
    constexpr double kMostAtItsPhase = 4.5;
    constexpr double kLeastShortfallSigma = 3.5;
    const std::vector<Bin> rest = profile_outside(gate);
    const std::vector<double> left = boxcar_heights(rest);
    if (left[peak_] > kMostAtItsPhase * gate.noise) {
      return false;
    }
    Bin total;
    for (const Bin& bin : rest) {
      total = {total.sum + bin.sum, total.count + bin.count};
    }
    const double noise = boxcar_noise_outside(gate, total.sum / total.count);
    const double expected_snr = std::min(smeared_snr(), heights_[peak_] / noise) *
                                std::sqrt(total.count / static_cast<double>(samples_.size()));
    // This fold and the source's own share noise, so their S/Ns are correlated by this much.
    const double correlation = expected_snr / source_.evidence->snr;
    return expected_snr - std::ranges::max(left) / noise >
           kLeastShortfallSigma * std::sqrt(1.0 - correlation * correlation);
  }

 private:
  /// The bins across its pulse, at half its height.
  static constexpr Index kPulseBins = 4;

  struct Bin {
    double sum = 0.0;
    double count = 0.0;
    double squares = 0.0;
  };

  /// The S/N of its own fold, less what the series' DM takes away.
  double smeared_snr() const {
    constexpr double kWidthPerSmear = 0.68;  // From their variances.
    return source_.evidence->snr / std::hypot(1.0, kWidthPerSmear * smearing(&source_, series_.dm));
  }

  std::vector<Bin> profile_outside(const Gate& gate) const {
    std::vector<Bin> rest = whole_;
    for (const Range& pulse : gate.pulses) {
      add(intersect(pulse, samples_), -1.0, rest);
    }
    return rest;
  }

  /// The noise of a boxcar of its pulse's width, over the root of that width. Red noise and the
  /// pulses of other sources raise it above the noise of a sample.
  double boxcar_noise_outside(const Gate& gate, double mean) const {
    const Index width =
        std::max<Index>(1, std::lround(source_.evidence->width_s() / series_.sample_time_s));
    auto pulse = gate.pulses.begin();
    double squares = 0.0;
    double count = 0.0;
    for (Index first = samples_.begin; first < samples_.end; first += width) {
      double sum = 0.0;
      for (Index t = first; t < std::min(first + width, samples_.end); ++t) {
        pulse = std::find_if(pulse, gate.pulses.end(), [t](Range next) { return t < next.end; });
        if (pulse == gate.pulses.end() || t < pulse->begin) {
          sum += series_.samples[t] - mean;
          ++count;
        }
      }
      squares += sum * sum;
    }
    return std::sqrt(squares / count);
  }

  /// The scatter within the median bin. That of the whole series would include a bright pulsar.
  double off_pulse_noise() const {
    std::vector<double> variances;
    for (const auto& [sum, count, squares] : whole_) {
      if (count > 1.0) {
        variances.push_back((squares - sum * sum / count) / (count - 1.0));
      }
    }
    return variances.empty() ? 0.0 : std::sqrt(median(variances));
  }

  Index bin_of(Index sample) const {
    const double time_s = static_cast<double>(sample - samples_.begin) * series_.sample_time_s;
    const std::optional<Orbit>& orbit = source_.evidence->phase.orbit;
    const double turns = spin_.turns(orbit ? orbit->pulsar_time_s(time_s) : time_s);
    const auto bin = (turns - std::floor(turns)) * static_cast<double>(whole_.size());
    return static_cast<Index>(bin) % std::ssize(whole_);
  }

  void add(Range samples, double sign, std::vector<Bin>& profile) const {
    for (Index t = samples.begin; t < samples.end; ++t) {
      Bin& bin = profile[bin_of(t)];
      const double sample = series_.samples[t];
      bin.sum += sign * sample;
      bin.squares += sign * sample * sample;
      bin.count += sign;
    }
  }

  /// [bin]: how far a boxcar of the pulse's width that starts there stands above the median bin.
  /// Over the noise of a sample, this is its S/N.
  static std::vector<double> boxcar_heights(const std::vector<Bin>& profile) {
    std::vector<double> means;
    for (const Bin& bin : profile) {
      if (bin.count > 0.0) {
        means.push_back(bin.sum / bin.count);
      }
    }
    const double baseline = means.empty() ? 0.0 : median(means);
    std::vector<double> heights(profile.size());
    for (std::size_t first = 0; first < profile.size(); ++first) {
      Bin boxcar;
      for (Index i = 0; i < kPulseBins; ++i) {
        const Bin& bin = profile[(first + i) % profile.size()];
        boxcar = {boxcar.sum + bin.sum, boxcar.count + bin.count};
      }
      heights[first] =
          (boxcar.sum - baseline * boxcar.count) / std::sqrt(std::max(boxcar.count, 1.0));
    }
    return heights;
  }

  const DedispersedSeries& series_;
  const Candidate& source_;
  Spin spin_;
  Range samples_;                // Of its stretch.
  std::vector<Bin> whole_;       // The profile of all of them.
  std::vector<double> heights_;  // boxcar_heights() of that.
  Index peak_ = 0;               // The highest of those.
};

}  // namespace

std::vector<std::vector<const Candidate*>> varying_neighbours(
    std::span<const Candidate* const> sources) {
  constexpr double kClearScatter = 1.4;
  constexpr double kMostSmearing = 4.0;
  std::vector<std::vector<const Candidate*>> groups;
  for (const Candidate* source : sources) {
    if (source->evidence->scatter < kClearScatter) {
      continue;
    }
    const auto group = std::ranges::find_if(groups, [&](const auto& members) {
      return smearing(source, members.front()->best_dm()) < kMostSmearing;
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(source);
  }
  std::erase_if(groups, [](const auto& members) { return members.size() < 2; });
  return groups;
}

std::vector<const Candidate*> find_pulse_owners(DedispersedSeries series,
                                                std::span<const Candidate* const> sources,
                                                int threads) {
  constexpr double kWidthsPerBlock = 16.0;
  constexpr Index kLeastBlock = 256;
  double widest_s = 0.0;
  for (const Candidate* source : sources) {
    widest_s = std::max(widest_s, source->evidence->width_s());
  }
  detrend(series.samples,
          std::max(kLeastBlock, std::lround(kWidthsPerBlock * widest_s / series.sample_time_s)));
  std::vector<SeriesFold> folds;
  folds.reserve(sources.size());
  for (const Candidate* source : sources) {
    folds.emplace_back(series, *source);
  }
  std::vector<Gate> gates(sources.size());
  parallel_for(std::ssize(folds), threads, [&](Index i) {
    folds[i].fold();
    gates[i] = folds[i].gate();
  });
  std::vector<const Candidate*> owners(sources.size());
  parallel_for(std::ssize(folds), threads, [&](Index i) {
    for (Index j = 0; j < std::min(std::ssize(folds), kMaxOwners) && owners[i] == nullptr; ++j) {
      // If each lies within the other, there is no telling which is the pulsar.
      if (j != i && folds[i].lies_within(gates[j]) && !folds[j].lies_within(gates[i]) &&
          folds[i].is_missed_outside(gates[j])) {
        owners[i] = sources[j];
      }
    }
  });
  return owners;
}

}  // namespace stretto
