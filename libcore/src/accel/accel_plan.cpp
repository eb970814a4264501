#include "stretto/accel/accel_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "stretto/accel/coherent_plan.hpp"
#include "stretto/accel/resample_plan.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

/// Bins below this hold the drift of the baseline. They are used only if the search starts there.
constexpr Index kLowestQuietBin = 8;

// The widths of a peak in z and in w, at half power.
constexpr double kIndependentZ = 6.95;
constexpr double kIndependentW = 44.2;

/// A median of 1000 powers is uncertain by 4%, and so is every sigma scaled by it. Using PRESTO's
/// window sizes and positions gives the same errors, so that the two programs can be compared.
Index median_window_bins(int half_width) {
  constexpr std::array<std::pair<int, Index>, 4> kBinsBelowWidth = {
      {{664, 1024}, {1672, 2048}, {3015, 5120}, {3554, 7680}}};
  for (const auto& [limit, bins] : kBinsBelowWidth) {
    if (4 * half_width < limit) {
      return bins;
    }
  }
  return 12800;
}

/// Moves `range`, and shortens it if necessary, so that it lies within `bounds`.
Range fit_within(Range range, Range bounds) {
  const Index begin = std::max(bounds.begin, std::min(range.begin, bounds.end - range.size()));
  return intersect({begin, begin + range.size()}, bounds);
}

/// The whole bins that the highest harmonic runs over.
Range searched_bins(const AccelSettings& settings, const SpectrumShape& spectrum) {
  const double low = std::floor(settings.low_bin.value_or(settings.low_hz * spectrum.duration_s));
  const double high = std::ceil(settings.high_bin.value_or(settings.high_hz * spectrum.duration_s));
  const auto first = static_cast<double>(std::max<Index>(1, spectrum.bins.begin));
  const auto last = static_cast<double>(spectrum.bins.end - 1);
  if (std::max(low, first) > std::min(high, last)) {
    throw InputError(fmt::format(
        "nothing to search: bins {:.0f} to {:.0f} were asked for, and the spectrum has {:.0f} to "
        "{:.0f} ({:.6g} to {:.6g} Hz)",
        low, high, first, last, first / spectrum.duration_s, last / spectrum.duration_s));
  }
  return {static_cast<Index>(std::max(low, first)), static_cast<Index>(std::min(high, last)) + 1};
}

void plan_normalisation(AccelPlan& plan, Range searched) {
  const int half_width = template_half_width(plan.max_z_index(), plan.max_w_index());
  const Range present = intersect(plan.spectrum.bins, {1, plan.spectrum.bins.end});
  const Index used_end = plan.settings.resamples() ? present.end : searched.end + half_width;
  plan.used_bins = intersect(present, {std::min(kLowestQuietBin, searched.begin), used_end});
  if (plan.settings.normalisation == Normalisation::whitened) {
    return;
  }

  const Index window_bins = median_window_bins(half_width);
  const Index step = window_bins - 2 * Index{half_width};
  for (const Range part :
       {Range{plan.used_bins.begin, searched.begin}, Range{searched.begin, plan.used_bins.end}}) {
    for (Index first = part.begin; first < part.end; first += step) {
      const Range measured{first - half_width, first - half_width + window_bins};
      plan.windows.push_back(
          {intersect({first, first + step}, part), fit_within(measured, present)});
    }
  }

  plan.local_power_bins = {present.begin + AccelPlan::kLocalPowerFar,
                           present.end - AccelPlan::kLocalPowerFar};
  const Index twentieth = window_bins / 40;  // Rounded down as in PRESTO, by up to 2%.
  plan.local_power_factor = 2.0 * static_cast<double>(twentieth) / static_cast<double>(window_bins);
  if (plan.settings.normalisation == Normalisation::local_power && plan.local_power_bins.empty()) {
    throw InputError("the spectrum is too short to measure local powers");
  }
}

/// The number of independent values of z and w at each bin.
double count_drifts(const AccelSettings& settings) {
  const double z_trials =
      settings.zmax == 0 && settings.wmax == 0 ? 1.0 : 2.0 * (settings.zmax + 2) / kIndependentZ;
  const double w_trials = settings.wmax == 0 ? 1.0 : 2.0 * (settings.wmax + kWStep) / kIndependentW;
  return z_trials * w_trials;
}

/// That number for a resampling search, averaged over the bins. The trials span a range of z that
/// grows with r, and count as one where that range is less than the width of a peak.
double count_drifts(const ResamplePlan& plan, Range searched) {
  const double per_bin =
      static_cast<double>(plan.trials().size()) * plan.drift_per_trial() / kIndependentZ;
  const auto low = static_cast<double>(searched.begin);
  const auto high = static_cast<double>(searched.end);
  const double knee = std::clamp(1.0 / per_bin, low, high);
  return (knee - low + 0.5 * per_bin * (high * high - knee * knee)) / (high - low);
}

/// The same for a bank of orbits, of which ever more can be told apart as the frequency rises.
double count_drifts(const OrbitBank& bank, Range searched, double duration_s) {
  constexpr int kPlaces = 16;
  const double independent_turns = kIndependentZ * std::sqrt(kVarianceOfZ);
  double mean = 0.0;
  for (int place = 0; place < kPlaces; ++place) {
    const double r = std::lerp(static_cast<double>(searched.begin),
                               static_cast<double>(searched.end), (place + 0.5) / kPlaces);
    mean += bank.distinct(independent_turns * duration_s / r) / kPlaces;
  }
  return mean;
}

void plan_thresholds(AccelPlan& plan, Range searched) {
  const AccelSettings& settings = plan.settings;
  const double drifts = settings.orbits
                            ? count_drifts(*settings.orbits, searched, plan.spectrum.duration_s)
                        : settings.resample ? count_drifts(ResamplePlan{plan}, searched)
                                            : count_drifts(settings);
  for (int harmonics = 1; harmonics <= settings.harmonics; harmonics *= 2) {
    const double points = static_cast<double>(searched.size() - 1) * drifts / harmonics;
    plan.trials.push_back(std::max(1.0, std::floor(points)));
    plan.thresholds.push_back(
        static_cast<float>(power_of_sigma(settings.sigma, harmonics, plan.trials.back())));
  }
}

}  // namespace

AccelSettings AccelSettings::for_orbits(std::shared_ptr<const OrbitBank> bank) const {
  AccelSettings settings = *this;
  settings.orbits = std::move(bank);
  settings.resample.reset();
  settings.zmax = settings.wmax = 0;
  settings.coherent = true;
  settings.normalisation = Normalisation::median;
  return settings;
}

void AccelSettings::validate() const {
  if (zmax < 0 || zmax > kMaxZ) {
    throw UsageError(fmt::format("zmax must be 0 to {}", kMaxZ));
  }
  if (wmax < 0 || wmax > kMaxW) {
    throw UsageError(fmt::format("wmax must be 0 to {}", kMaxW));
  }
  if (resample && wmax > 0) {
    throw UsageError("resampling has no jerk search, so wmax must be 0");
  }
  if (orbits && (resample || wmax > 0 || !coherent)) {
    throw UsageError("a search of orbits is coherent, and has no wmax or range of accelerations");
  }
  if (resample && !(resample->low_m_s2 <= resample->high_m_s2)) {
    throw UsageError(fmt::format("the range of accelerations, {} to {} m/s^2, is empty",
                                 resample->low_m_s2, resample->high_m_s2));
  }
  if (harmonics < 1 || harmonics > kMaxHarmonics ||
      !std::has_single_bit(static_cast<unsigned>(harmonics))) {
    throw UsageError("the number of harmonics must be 1, 2, 4, 8, 16 or 32");
  }
  if (coherent &&
      (normalisation == Normalisation::local_power || normalisation == Normalisation::photon)) {
    throw UsageError("a coherent search whitens the spectrum, so it has no -locpow or -photon");
  }
  if (!(sigma > 0.0 && sigma <= 1000.0)) {
    throw UsageError("sigma must be above 0 and at most 1000");
  }
  const double low = low_bin.value_or(low_hz);
  const double high = high_bin.value_or(high_hz);
  const bool same_unit = low_bin.has_value() == high_bin.has_value();
  if (!(low >= 0.0 && high >= 0.0) || (same_unit && low > high)) {
    throw UsageError(fmt::format("the range to search, {} to {}, is empty or negative", low, high));
  }
}

AccelPlan plan_accel_search(const AccelSettings& settings, const SpectrumShape& spectrum,
                            std::shared_ptr<const TemplateBank> bank) {
  settings.validate();
  require(bank && bank->max_z_index() == settings.max_z_index() &&
              bank->max_w_index() == settings.max_w_index(),
          "the bank must match zmax and wmax");
  require(spectrum.duration_s > 0.0 && spectrum.bins.begin >= 0, "a spectrum needs a duration");
  if (settings.normalisation == Normalisation::photon && spectrum.bins.begin > 0) {
    throw InputError("photon normalisation needs bin 0, which has been cut off");
  }
  if (settings.coherent && spectrum.bins.begin > 0) {
    throw InputError("a coherent search needs the whole spectrum, and its first bins are cut off");
  }
  AccelPlan plan;
  plan.settings = settings;
  plan.settings.zmax = 2 * settings.max_z_index();
  plan.settings.wmax = kWStep * settings.max_w_index();
  if (settings.coherent) {
    plan.settings.normalisation = Normalisation::whitened;
  }
  plan.spectrum = spectrum;
  plan.bank = std::move(bank);
  const Range searched = searched_bins(settings, spectrum);
  plan.half_bins = {2 * searched.begin, 2 * searched.end - 1};
  if (settings.resample) {
    plan.resample_trials = plan_resample_trials({plan}, *settings.resample);
  } else if (settings.orbits) {
    plan.resample_trials = {0, settings.orbits->size()};
  }
  plan_normalisation(plan, searched);
  plan_thresholds(plan, searched);
  if (settings.coherent) {
    plan_screens(plan);
  }
  return plan;
}

}  // namespace stretto
