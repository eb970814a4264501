#include "conformance/accel/search_example.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <tuple>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/accel/response.hpp"
#include "reference/base/significance.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/accel/resample_plan.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kDuration_s = 100.0;
constexpr int kFaultsShown = 3;

reference::Search make_search(const SearchSpec& spec) {
  constexpr std::array kLevels = {reference::Level::median, reference::Level::local_power,
                                  reference::Level::photon, reference::Level::one};
  return {spec.zmax,
          spec.first_bin,
          std::max({Index{1}, spec.first_bin, spec.low_bin}),
          std::min(spec.bins - 1, spec.high_bin),
          kLevels.at(static_cast<int>(spec.normalisation)),
          spec.wmax,
          spec.trials.size(),
          4.0 / static_cast<double>(spec.bins)};
}

reference::Spectrum make_spectrum(const SearchSpec& spec, const reference::Search& search) {
  using enum SearchSpec::Content;
  Random random(spec.seed);
  reference::Spectrum spectrum = random.noise_spectrum(spec.bins);
  // Put the highest harmonic at each end of the ranges of r, z and w, and at a random place.
  for (const double place : {0.0, random.uniform(), 1.0}) {
    const double r =
        std::lerp(static_cast<double>(search.low_bin), static_cast<double>(search.high_bin), place);
    const int harmonics = std::min(spec.harmonics, 4);
    const double trial = std::lerp(static_cast<double>(spec.trials.begin),
                                   static_cast<double>(spec.trials.end - 1), place);
    const double z =
        spec.trials.empty() ? spec.zmax * (2 * place - 1) : trial * search.drift_step * r;
    for (int k = 1; k <= harmonics; ++k) {
      reference::add_signal(spectrum, r * k / harmonics, z * k / harmonics,
                            spec.signal * reference::phasor(random.uniform()),
                            spec.wmax * (1 - 2 * place) * k / harmonics);
    }
  }
  for (Index k = 0; k < spec.bins; ++k) {
    const bool zeroed = k < spec.first_bin || spec.content == zero ||
                        (spec.content == half_zero && k > spec.bins / 4 && k < spec.bins * 3 / 4);
    spectrum[k] *= zeroed ? 0.0 : spec.scale * (20.0 + 3e4 / static_cast<double>(k + 1000));
  }
  if (spec.first_bin == 0 && spec.content != zero) {
    const bool counts = spec.normalisation == Normalisation::photon;
    spectrum[0] = {counts ? 900.0 * spec.scale * spec.scale : 1e9 * spec.scale, -77.0 * spec.scale};
  }
  if (spec.content == spike) {
    spectrum[spec.bins / 2] = {3e30, -2e25};
  }
  return spectrum;
}

AccelPlan make_plan(const SearchSpec& spec) {
  AccelSettings settings;
  settings.zmax = spec.zmax;
  settings.wmax = spec.wmax;
  if (!spec.trials.empty()) {
    const double step_m_s2 = 4.0 * 299792458.0 / (kDuration_s * static_cast<double>(spec.bins));
    settings.resample = {(static_cast<double>(spec.trials.begin) - 0.4) * step_m_s2,
                         (static_cast<double>(spec.trials.end) - 0.6) * step_m_s2};
  }
  settings.harmonics = spec.harmonics;
  settings.low_bin = static_cast<double>(spec.low_bin);
  settings.high_bin = static_cast<double>(spec.high_bin);
  settings.normalisation = spec.normalisation;
  AccelPlan plan = plan_accel_search(settings, {{spec.first_bin, spec.bins}, kDuration_s},
                                     shared_bank(settings.max_z_index(), settings.max_w_index()));
  if (spec.every_peak_window) {
    std::ranges::fill(plan.thresholds, 0.0F);
  }
  return plan;
}

auto fields(const Peak& peak) {
  return std::tuple(peak.harmonics, peak.half_bin, peak.z_index, peak.w_index, peak.power);
}

std::string describe(const Peak& peak) {
  return fmt::format("{:.9g} at half_bin {}, z_index {}, w_index {}, {} harmonics", peak.power,
                     peak.half_bin, peak.z_index, peak.w_index, peak.harmonics);
}

}  // namespace

std::vector<Peak> sorted(std::vector<Peak> peaks) {
  std::ranges::sort(peaks, {}, fields);
  return peaks;
}

std::shared_ptr<const TemplateBank> shared_bank(int max_z_index, int max_w_index) {
  static std::map<std::pair<int, int>, std::shared_ptr<const TemplateBank>> banks;
  std::shared_ptr<const TemplateBank>& bank = banks[{max_z_index, max_w_index}];
  if (!bank) {
    bank = std::make_shared<TemplateBank>(max_z_index, max_w_index, 2);
  }
  return bank;
}

double amplitude_tolerance(const reference::Spectrum& normalised) {
  const auto brightest = std::ranges::max(normalised, {}, [](auto x) { return std::norm(x); });
  return 2e-5 + 1e-6 * std::abs(brightest);
}

double power_tolerance(double power, int harmonics, double amplitude_tolerance) {
  const double error = amplitude_tolerance * std::sqrt(harmonics);
  return 1e-5 * power + error * (2.0 * std::sqrt(power) + error);
}

std::string SearchSpec::describe() const {
  constexpr std::array kNormalisations = {"median", "local power", "photon", "whitened"};
  constexpr std::array kContents = {"pulsars", "zeros", "half zeros", "a spike"};
  return fmt::format(
      "bins {}..{} with {} (signal {:g}, scale {:g}, seed {}); searched {}..{}, zmax {}, wmax {}, "
      "{} trials, {} "
      "harmonics, {}, {}",
      first_bin, bins - 1, kContents.at(static_cast<int>(content)), signal, scale, seed, low_bin,
      std::min(high_bin, bins - 1), zmax, wmax, trials.size(), harmonics,
      kNormalisations.at(static_cast<int>(normalisation)),
      every_peak_window ? "threshold 0" : "2 sigma");
}

SearchExample::SearchExample(const SearchSpec& spec)
    : plan_(make_plan(spec)),
      search_(make_search(spec)),
      z_indices_(spec.trials.empty() ? Range{-spec.zmax / 2, spec.zmax / 2 + 1} : spec.trials) {
  reference::Spectrum spectrum = make_spectrum(spec, search_);
  values_ = round_to_single(spectrum);
  plane_ = std::make_unique<reference::Plane>(reference::normalise(spectrum, search_), spec.zmax);
  if (!spec.trials.empty()) {
    resampled_ = std::make_unique<reference::Resampled>(
        plane_->spectrum(), reference::Interval{spec.trials.begin, spec.trials.end});
  }
  amplitude_tolerance_ = amplitude_tolerance(plane_->spectrum());
  for (int harmonics = 1; harmonics <= spec.harmonics; harmonics *= 2) {
    thresholds_.push_back(spec.every_peak_window ? 0.0
                                                 : reference::power_of_sigma(
                                                       2.0, harmonics, search_.trials(harmonics)));
  }
  best_.resize(thresholds_.size());
}

std::vector<Peak> SearchExample::run(Backend& backend, int threads, double share) const {
  const Index resample_bytes =
      resampled_ ? backend.footprint<ResampleFinder>({plan_}, threads).least : 0;
  const Footprint footprint = resampled_ ? Footprint{resample_bytes, resample_bytes}
                                         : backend.footprint<PeakFinder>({plan_}, threads);
  require(footprint.least <= footprint.preferred, "the least footprint is above the preferred");
  const Index workspace_bytes =
      footprint.least +
      static_cast<Index>(share * static_cast<double>(footprint.preferred - footprint.least));
  INFO(fmt::format("{} threads, {} bytes of workspace (least {}, preferred {})", threads,
                   workspace_bytes, footprint.least, footprint.preferred));

  const auto worker = backend.make_worker(threads);
  const GuardedRows<Complex> spectrum(*worker, 1, values_, {threads == 1 ? 0 : 17, 0});
  const GuardedRows<Complex> other(*worker, 1, std::vector(values_.rbegin(), values_.rend()));
  const MemoryMeter meter(backend);
  const std::unique_ptr<PeakFinder> finder =
      resampled_ ? worker->make<ResampleFinder>({plan_})
                 : worker->make<PeakFinder>({plan_, workspace_bytes});
  if (threads > 1) {
    finder->run(other.view());  // Stale workspace contents must not change the result.
  }
  std::vector<Peak> peaks = sorted(finder->run(spectrum.view()));
  meter.check_within(workspace_bytes);
  check_identical("the spectrum, before and after", spectrum.get(), values_, std::ssize(values_));
  return peaks;
}

reference::Series SearchExample::harmonic_sums(Index half_bin, int w_index, int level) const {
  return resampled_ ? resampled_->harmonic_sums(half_bin, 1 << level)
                    : plane_->harmonic_sums(half_bin, 1 << level, 20 * w_index);
}

const std::vector<SearchExample::Best>& SearchExample::best_points(int level) const {
  std::vector<Best>& peak_windows = best_[level];
  if (peak_windows.empty()) {
    peak_windows.resize(2 * search_.high_bin / kPeakWindowHalfBins + 1);
    for (Index half_bin = 2 * search_.low_bin; half_bin <= 2 * search_.high_bin; ++half_bin) {
      for (int w_index = -search_.wmax / 20; w_index <= search_.wmax / 20; ++w_index) {
        const reference::Series sums = harmonic_sums(half_bin, w_index, level);
        const auto top = std::ranges::max_element(sums);
        if (Best& best = peak_windows[half_bin / kPeakWindowHalfBins]; *top > best.power) {
          best = {half_bin, z_indices_.begin + (top - sums.begin()), w_index, *top};
        }
      }
    }
  }
  return peak_windows;
}

std::string SearchExample::fault(int level, Index peak_window, const Peak* peak) const {
  const Best& best = best_points(level)[peak_window];
  const double tolerance = power_tolerance(best.power, 1 << level, amplitude_tolerance_);
  const auto report = [&](const std::string& found) {
    return fmt::format(
        "cell {}: {}; the best is {:.9g} at half_bin {}, z_index {}, w_index {} (allowed {:.3g})",
        peak_window, found, best.power, best.half_bin, best.z_index, best.w_index, tolerance);
  };
  if (peak == nullptr) {
    return best.power > thresholds_[level] + tolerance ? report("no peak") : "";
  }
  const double there =
      harmonic_sums(peak->half_bin, peak->w_index, level)[peak->z_index - z_indices_.begin];
  if (!(std::abs(peak->power - there) <= tolerance)) {
    return report(fmt::format("got {}, where the power is {:.9g}", describe(*peak), there));
  }
  if (there < best.power - 2.0 * tolerance) {
    return report(fmt::format("got {}, which is right but not the best", describe(*peak)));
  }
  if (peak->power <= thresholds_[level] * (1.0 - 1e-6)) {
    return report(fmt::format("got {}, which is not above the threshold", describe(*peak)));
  }
  return "";
}

void SearchExample::check(const std::vector<Peak>& peaks) const {
  const Range half_bins = {2 * search_.low_bin, 2 * search_.high_bin + 1};
  std::map<std::pair<int, Index>, const Peak*> found;
  for (const Peak& peak : peaks) {
    const bool on_grid = half_bins.contains(peak.half_bin) && z_indices_.contains(peak.z_index) &&
                         20 * std::abs(peak.w_index) <= search_.wmax &&
                         std::has_single_bit(static_cast<unsigned>(peak.harmonics)) &&
                         peak.harmonics <= plan_.settings.harmonics;
    if (!on_grid ||
        !found.insert({{peak.harmonics, peak.half_bin / kPeakWindowHalfBins}, &peak}).second) {
      FAIL_CHECK(fmt::format("the peak of {} is {}", describe(peak),
                             on_grid ? "the second in its cell" : "outside the search"));
      return;
    }
  }
  const Range peak_windows = {half_bins.begin / kPeakWindowHalfBins,
                              ceil_div(half_bins.end, kPeakWindowHalfBins)};
  std::string report;
  for (int level = 0; level < std::ssize(thresholds_); ++level) {
    std::vector<Index> wrong;
    for (Index peak_window = peak_windows.begin; peak_window < peak_windows.end; ++peak_window) {
      const auto entry = found.find({1 << level, peak_window});
      const std::string text =
          fault(level, peak_window, entry == found.end() ? nullptr : entry->second);
      if (!text.empty()) {
        wrong.push_back(peak_window);
        report += std::ssize(wrong) <= kFaultsShown ? "\n    " + text : "";
      }
    }
    if (!wrong.empty()) {
      report += fmt::format("\n  at {} harmonics, {} of the cells {}..{} are wrong, from {} to {}",
                            1 << level, wrong.size(), peak_windows.begin, peak_windows.end - 1,
                            wrong.front(), wrong.back());
    }
  }
  CHECK_MESSAGE(report.empty(),
                "the " << peaks.size() << " peaks are not the reference's:" << report);
}

void check_identical(const std::string& what, const std::vector<Peak>& got,
                     const std::vector<Peak>& expected) {
  const auto left = std::ranges::mismatch(got, expected, {}, fields, fields).in1;
  const auto right = expected.begin() + (left - got.begin());
  const bool identical = left == got.end() && right == expected.end();
  CHECK_MESSAGE(identical,
                fmt::format("{}, which must be identical: of {} and {}, number {} is {} and {}",
                            what, got.size(), expected.size(), left - got.begin(),
                            left == got.end() ? "missing" : describe(*left),
                            right == expected.end() ? "missing" : describe(*right)));
}

}  // namespace stretto::test
