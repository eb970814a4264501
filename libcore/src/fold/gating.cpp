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

double width_s(const Candidate* source) {
  return source->evidence->duty_cycle * source->evidence->phase.period_s();
}

/// The time over which its pulse is smeared at another DM, over the pulse's width.
double smearing(const Candidate* source, double dm) {
  return std::abs(source->best_dm() - dm) * source->sweep_s_per_dm / width_s(source);
}

/// Takes out the median of each block, and scales the noise to 1.
void standardise(std::vector<float>& samples, Index block) {
  std::vector<float> scratch;
  for (Index first = 0; first < std::ssize(samples); first += block) {
    const auto own =
        std::span(samples).subspan(first, std::min(block, std::ssize(samples) - first));
    scratch.assign(own.begin(), own.end());
    const float level = upper_median(scratch);
    std::ranges::transform(own, own.begin(), [=](float sample) { return sample - level; });
  }
  const double noise = moments_of(samples).deviation;
  std::ranges::transform(samples, samples.begin(),
                         [=](float sample) { return static_cast<float>(sample / noise); });
}

/// Folds a standardised series at one source's period.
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
    snrs_ = boxcar_snrs(whole_);
  }

  /// The samples of its pulses, with their wings. It is empty if they fill too much of the turn.
  std::vector<Range> gate() const {
    constexpr double kLeastSnr = 4.0;
    constexpr double kLeastOfPeak = 0.1;
    const Index bins = std::ssize(whole_);
    const double least = std::max(kLeastSnr, kLeastOfPeak * std::ranges::max(snrs_));
    std::vector<bool> is_on(bins);
    for (Index first = 0; first < bins; ++first) {
      for (Index i = -1; i <= kPulseBins && snrs_[first] > least; ++i) {
        is_on[(first + i + bins) % bins] = true;
      }
    }
    std::vector<Range> gate;
    if (2 * std::ranges::count(is_on, true) > bins) {
      return gate;
    }
    for (Index t = samples_.begin; t < samples_.end; ++t) {
      if (is_on[bin_of(t)]) {
        if (gate.empty() || gate.back().end < t) {
          gate.push_back({t, t});
        }
        ++gate.back().end;
      }
    }
    return gate;
  }

  /// Whether it has no pulse, at any phase, without those samples.
  bool lies_within(std::span<const Range> gate) const {
    // A search picks the periods at which the noise helps most, so that much may be left.
    constexpr double kMostLuck = 6.5;
    constexpr double kMostLeft = 0.6;
    std::vector<Bin> rest = whole_;
    for (const Range& pulse : gate) {
      add(intersect(pulse, samples_), -1.0, rest);
    }
    constexpr double kWidthPerSmear = 0.68;  // From their variances.
    const double widening = std::hypot(1.0, kWidthPerSmear * smearing(&source_, series_.dm));
    const double snr = std::min(source_.evidence->snr / widening, std::ranges::max(snrs_));
    return std::ranges::max(boxcar_snrs(rest)) < std::min(kMostLuck, kMostLeft * snr);
  }

 private:
  /// The bins across its pulse, at half its height.
  static constexpr Index kPulseBins = 4;

  struct Bin {
    double sum = 0.0;
    double count = 0.0;
  };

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
      bin.sum += sign * series_.samples[t];
      bin.count += sign;
    }
  }

  /// [bin]: the S/N of a boxcar of the pulse's width that starts there, over the median bin.
  static std::vector<double> boxcar_snrs(const std::vector<Bin>& profile) {
    std::vector<double> means;
    for (const Bin& bin : profile) {
      if (bin.count > 0.0) {
        means.push_back(bin.sum / bin.count);
      }
    }
    const double baseline = means.empty() ? 0.0 : median(means);
    std::vector<double> snrs(profile.size());
    for (std::size_t first = 0; first < profile.size(); ++first) {
      Bin boxcar;
      for (Index i = 0; i < kPulseBins; ++i) {
        const Bin& bin = profile[(first + i) % profile.size()];
        boxcar = {boxcar.sum + bin.sum, boxcar.count + bin.count};
      }
      snrs[first] = (boxcar.sum - baseline * boxcar.count) / std::sqrt(std::max(boxcar.count, 1.0));
    }
    return snrs;
  }

  const DedispersedSeries& series_;
  const Candidate& source_;
  Spin spin_;
  Range samples_;             // Of its stretch.
  std::vector<Bin> whole_;    // The profile of all of them.
  std::vector<double> snrs_;  // boxcar_snrs() of that.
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
  const double widest_s = width_s(std::ranges::max(sources, {}, width_s));
  standardise(series.samples, std::max(kLeastBlock, std::lround(kWidthsPerBlock * widest_s /
                                                                series.sample_time_s)));
  std::vector<SeriesFold> folds;
  folds.reserve(sources.size());
  for (const Candidate* source : sources) {
    folds.emplace_back(series, *source);
  }
  std::vector<std::vector<Range>> gates(sources.size());
  parallel_for(std::ssize(folds), threads, [&](Index i) {
    folds[i].fold();
    gates[i] = folds[i].gate();
  });
  std::vector<const Candidate*> owners(sources.size());
  parallel_for(std::ssize(folds), threads, [&](Index i) {
    for (Index j = 0; j < std::min(std::ssize(folds), kMaxOwners) && owners[i] == nullptr; ++j) {
      // If each lies within the other, only a source that is both stronger and faster wins.
      const bool wins_tie =
          j < i && sources[j]->best_phase().period_s() < sources[i]->best_phase().period_s();
      if (j != i && folds[i].lies_within(gates[j]) &&
          (wins_tie || !folds[j].lies_within(gates[i]))) {
        owners[i] = sources[j];
      }
    }
  });
  return owners;
}

}  // namespace stretto
