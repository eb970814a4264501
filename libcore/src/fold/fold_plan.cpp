#include "stretto/fold/fold_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "stretto/base/dispersion.hpp"
#include "stretto/base/error.hpp"

namespace stretto {
namespace {

constexpr double kMaxDelaySamples = 1 << 24;

/// Time is taken as a quadratic in phase, which is exact at the middle of the step and at its ends.
BinEdges edges_of(const FoldSpec& spec, double start_s, Index samples, double sample_time_s) {
  const auto extra_turns = [&](double time_s) {
    return spec.extra_turns ? spec.extra_turns(start_s + time_s) : 0.0;
  };
  const double first_extra = extra_turns(0.0);
  const double turns = spec.phase_turns + spec.spin.turns(start_s) + first_extra;
  const double place = (turns - std::floor(turns)) * spec.bins;
  const Spin now = spec.spin.at(start_s);
  const auto length = static_cast<double>(samples);
  const auto bins_after = [&](double time_s) {
    return spec.bins * (now.turns(time_s) + (extra_turns(time_s) - first_extra));
  };
  const double middle = bins_after(0.5 * length * sample_time_s);
  const double end = bins_after(length * sample_time_s);
  const double start = place - std::floor(place);
  const double quadratic = (length / end - 0.5 * length / middle) / (end - middle);
  return {.first_bin = static_cast<int>(place) % spec.bins,
          .segments = static_cast<int>(start + end) + 1,
          .start = start,
          .linear = length / end - quadratic * end,
          .quadratic = quadratic,
          .samples = length};
}

}  // namespace

FoldGeometry::FoldGeometry(const RawShape& raw, Range folded, int subint_count,
                           int channels_per_subband, double velocity)
    : spectra(folded),
      sample_time_s(raw.sample_time_s),
      subints(subint_count),
      subbands(static_cast<int>(ceil_div(raw.layout.channels, channels_per_subband))),
      subband_channels(channels_per_subband),
      freq_mhz(raw.freq_mhz),
      channel_width_mhz(raw.channel_width_mhz),
      top_delay_per_dm_s(dispersion_delay_s(1.0, raw.freq_mhz.back() * (1.0 + velocity))) {
  require(0 <= folded.begin && folded.end <= raw.spectra && 0 < subints && subints <= folded.size(),
          "each part of a fold needs a sample of the data");
  for (const double centre_mhz : freq_mhz) {
    delay_per_dm_s.push_back(dispersion_delay_s(1.0, centre_mhz * (1.0 + velocity)) -
                             top_delay_per_dm_s);
  }
}

Range FoldGeometry::channels_of(int subband) const {
  const Index end = channels() - Index{subbands - 1 - subband} * subband_channels;
  return {std::max<Index>(0, end - subband_channels), end};
}

Range FoldGeometry::spectra_of(int subint) const {
  return {spectra.begin + spectra.size() * subint / subints,
          spectra.begin + spectra.size() * (subint + 1) / subints};
}

Index FoldGeometry::step_samples() const {
  // Over 1/64 of the data, a quadratic follows any jerk that a search can find.
  constexpr Index kMinSteps = 64;
  return std::min(ceil_div(spectra.size(), kMinSteps), kLongestStep);
}

std::vector<int> FoldGeometry::delays(double dm) const {
  std::vector<int> result;
  for (int subband = 0; subband < subbands; ++subband) {
    const Range own = channels_of(subband);
    for (Index channel = own.begin; channel < own.end; ++channel) {
      const double lag_s = dm * (delay_per_dm_s[channel] - delay_per_dm_s[own.end - 1]);
      result.push_back(static_cast<int>(std::floor(lag_s / sample_time_s + 0.5)));
    }
  }
  return result;
}

void FoldSpec::validate(const FoldGeometry& geometry) const {
  require(1 < bins && bins <= kMaxFoldBins && merged_subints > 0 &&
              geometry.subints % merged_subints == 0,
          "a fold needs bins, and whole parts");
  constexpr double kMinTurns = 1e-6;
  const double duration_s = geometry.duration_s();
  if (!std::isfinite(phase_turns + turns(duration_s)) ||
      spin.lowest_freq_hz(duration_s) * duration_s < kMinTurns) {
    throw InputError(fmt::format(
        "a frequency of {:.6g} Hz with derivatives {:.6g} and {:.6g} does not stay above 0 for "
        "{:.6g} s",
        spin.freq_hz, spin.fdot_hz_s, spin.fddot_hz_s2, duration_s));
  }
  if (const double period_s = 1.0 / spin.highest_freq_hz(duration_s);
      period_s < geometry.sample_time_s) {
    throw InputError(fmt::format("a period of {:.6g} s is shorter than a sample, {:.6g} s",
                                 period_s, geometry.sample_time_s));
  }
  if (!std::isfinite(dm) || dm < 0.0) {
    throw InputError(fmt::format("{} is not a DM", dm));
  }
  if (const double sweep = dm * geometry.delay_per_dm_s.front() / geometry.sample_time_s;
      sweep > kMaxDelaySamples) {
    throw InputError(fmt::format("DM {} sweeps over {:.0f} samples; the limit is {:.0f}", dm, sweep,
                                 kMaxDelaySamples));
  }
}

FoldBatch::FoldBatch(const RawLayout& spectrum_layout, const FoldGeometry& shared_geometry,
                     std::vector<FoldSpec> fold_specs)
    : layout(spectrum_layout),
      geometry(shared_geometry),
      specs(std::move(fold_specs)),
      first_sums{0} {
  require(layout.channels == geometry.channels() && !specs.empty(),
          "a batch needs folds, and subints and subbands that were made for its data");
  for (const FoldSpec& spec : specs) {
    const std::vector<int> own = geometry.delays(spec.dm);
    delays.insert(delays.end(), own.begin(), own.end());
    first_sums.push_back(first_sums.back() + Index{geometry.subbands + 1} * (spec.bins + 1));
  }
  sweep = std::ranges::max(delays);
}

std::vector<BinEdges> FoldBatch::edges(Range spectra) const {
  const double start_s =
      static_cast<double>(spectra.begin - geometry.spectra.begin) * geometry.sample_time_s;
  std::vector<BinEdges> result;
  result.reserve(specs.size());
  for (const FoldSpec& spec : specs) {
    result.push_back(edges_of(spec, start_s, spectra.size(), geometry.sample_time_s));
  }
  return result;
}

}  // namespace stretto
