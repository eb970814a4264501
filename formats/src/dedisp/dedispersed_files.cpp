#include "stretto/formats/dedisp/dedispersed_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <numeric>

#include "stretto/base/band.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/dedisp/prepared_data.hpp"
#include "stretto/formats/timing/sites.hpp"

namespace stretto {
namespace {

/// The two lines that PRESTO writes for raw data.
std::string notes_on(const RawFileInfo& file) {
  const StoredSamples& samples = file.samples;
  const bool summed = file.holds_total_intensity();
  return fmt::format("Project ID {}, Date: {}.\n{} polns were {}.  Samples have {} bits.\n",
                     file.project.empty() ? "unset" : file.project,
                     format_date(file.observation.start), summed ? 2 : samples.polarisations,
                     summed ? "summed" : "not summed", samples.bits);
}

OutputFile create_inf(const std::string& root, const DedispersionPlan& plan, Index trial, Inf inf) {
  inf.name = root;
  if (auto* band = std::get_if<RadioBand>(&inf.band)) {
    band->dm = plan.dms()[trial];
  }
  inf.observation.start = plan.barycentric_start(trial).value_or(inf.observation.start);
  OutputFile file(root + ".inf", FileKind::inf);
  file.write(format_inf(inf));
  return file;
}

using ShortLimits = std::numeric_limits<std::int16_t>;

/// Writes trunc(sample + offset), saturating. Returns how many did not fit.
Index write_shorts(const OutputFile& file, Index first_sample, std::span<const float> samples,
                   double offset) {
  std::vector<std::int16_t> shorts(samples.size());
  Index saturated = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double value = std::trunc(samples[i] + offset);
    const double held = std::clamp<double>(value, ShortLimits::min(), ShortLimits::max());
    saturated += static_cast<Index>(held != value);
    shorts[i] = static_cast<std::int16_t>(held);
  }
  file.write(first_sample * kBytes<std::int16_t>, std::as_bytes(std::span(shorts)));
  return saturated;
}

void warn_of_saturation(const std::string& name, Index samples, const WarningHandler& warn) {
  if (samples > 0) {
    warn(fmt::format("{}: {} samples do not fit 16 bits, and were saturated", name, samples));
  }
}

class FloatSeries final : public DedispersedFiles {
 public:
  FloatSeries(const std::vector<std::string>& roots, const DedispersionPlan& plan, const Inf& inf) {
    for (Index trial = 0; trial < plan.trials(); ++trial) {
      dats_.emplace_back(roots[trial] + ".dat", FileKind::time_series);
      infs_.push_back(create_inf(roots[trial], plan, trial, inf));
    }
  }

  void write(Index trial, Index first_sample, std::span<const float> samples) override {
    dats_[trial].write(first_sample * kBytes<float>, std::as_bytes(samples));
  }

  void commit(const WarningHandler& /*warn*/) override {
    std::vector<OutputFile*> files;
    for (std::size_t trial = 0; trial < dats_.size(); ++trial) {
      // The .inf is committed first, so a .dat never appears without it.
      files.insert(files.end(), {&infs_[trial], &dats_[trial]});
    }
    OutputFile::commit_together(files);
  }

 private:
  std::vector<OutputFile> dats_;  // [trial]
  std::vector<OutputFile> infs_;  // [trial]
};

/// The offset depends on the whole series, so the floats wait in a file that is never committed.
class ShortSeries final : public DedispersedFiles {
 public:
  ShortSeries(const std::string& root, const DedispersionPlan& plan, const Inf& inf)
      : samples_(plan.output_samples()),
        shorts_(root + ".sdat", FileKind::other_output),
        floats_(root + ".sdat", FileKind::other_output, OutputFile::KeepOpen{}),
        inf_(create_inf(root, plan, 0, inf)) {}

  void write(Index /*trial*/, Index first_sample, std::span<const float> samples) override {
    floats_.write(first_sample * kBytes<float>, std::as_bytes(samples));
  }

  void commit(const WarningHandler& warn) override {
    const double zero = choose_zero();
    Index saturated = 0;
    for_each_piece([&](Index first, std::span<const float> piece) {
      saturated += write_shorts(shorts_, first, piece, -zero);
    });
    OutputFile::commit_together({&inf_, &shorts_});
    warn_of_saturation(shorts_.path(), saturated, warn);
  }

 private:
  template <class Visit>
  void for_each_piece(const Visit& visit) const {
    std::vector<float> piece;
    for (Index first = 0; first < samples_; first += std::ssize(piece)) {
      piece.resize(std::min(kMebibyte, samples_ - first));
      floats_.read(first * kBytes<float>, std::as_writable_bytes(std::span(piece)));
      visit(first, piece);
    }
  }

  /// The value that is stored as 0. If the range is a little too wide, the peaks are kept.
  double choose_zero() const {
    constexpr double kShortRange = 65535.0;
    double sum = 0.0;
    float low = std::numeric_limits<float>::max();
    float high = -low;
    for_each_piece([&](Index, std::span<const float> piece) {
      sum = std::accumulate(piece.begin(), piece.end(), sum);
      low = std::min(low, std::ranges::min(piece));
      high = std::max(high, std::ranges::max(piece));
    });
    const double range = double{high} - low;
    if (range >= 1.5 * kShortRange) {
      throw OutputError(shorts_.path(),
                        fmt::format("the samples span {:.6g}, which 16 bits cannot hold", range));
    }
    return range > kShortRange ? double{high} - ShortLimits::max()
                               : std::floor(sum / static_cast<double>(samples_));
  }

  Index samples_;
  OutputFile shorts_;
  OutputFile floats_;
  OutputFile inf_;
};

/// Measures the noise that rounding to integers adds. It uses differences between consecutive
/// samples, in which both the baseline and a constant rounding error cancel.
struct RoundingTally {
  double noise = 0.0;  // Sums of squared steps: of the samples,
  double kept = 0.0;   // of the integers,
  double added = 0.0;  // and of their difference.

  static RoundingTally of(std::span<const float> samples) {
    RoundingTally tally;
    const auto rounded = [&](std::size_t i) { return std::trunc(samples[i] + 0.5); };
    for (std::size_t i = 1; i < samples.size(); ++i) {
      const double step = double{samples[i]} - samples[i - 1];
      const double whole_step = rounded(i) - rounded(i - 1);
      tally.noise += step * step;
      tally.kept += whole_step * whole_step;
      tally.added += (whole_step - step) * (whole_step - step);
    }
    return tally;
  }
};

class Subbands final : public DedispersedFiles {
 public:
  Subbands(const std::string& root, const DedispersionPlan& plan, const Inf& inf)
      : root_(root),
        samples_(plan.trials() * plan.output_samples()),
        inf_(create_inf(root + ".sub", plan, 0, inf)) {
    for (Index subband = 0; subband < plan.trials(); ++subband) {
      files_.emplace_back(subband_name(root, subband, plan.trials()), FileKind::other_output);
    }
  }

  void write(Index trial, Index first_sample, std::span<const float> samples) override {
    const Index saturated = write_shorts(files_[trial], first_sample, samples, 0.5);
    const RoundingTally part = RoundingTally::of(samples);
    const std::lock_guard lock(mutex_);
    saturated_ += saturated;
    rounding_ = {rounding_.noise + part.noise, rounding_.kept + part.kept,
                 rounding_.added + part.added};
  }

  void commit(const WarningHandler& warn) override {
    check_rounding_loss(warn);
    std::vector<OutputFile*> all = {&inf_};
    for (OutputFile& file : files_) {
      all.push_back(&file);
    }
    OutputFile::commit_together(all);
    const std::string next = subband_name(root_, std::ssize(files_), std::ssize(files_));
    if (is_present(next)) {
      warn(next + ": is from an earlier set of more sub-bands; remove it and those after it");
    }
  }

 private:
  /// Refuses sub-bands that 16 bits have ruined: a search of them would silently find nothing.
  void check_rounding_loss(const WarningHandler& warn) const {
    constexpr double kTolerableAddedVariance = 0.1;
    const std::string name = root_ + ".sub*";
    const bool too_large = saturated_ > samples_ / 2;
    if (too_large || (rounding_.kept == 0.0 && rounding_.noise > 0.0)) {
      throw OutputError(
          name,
          fmt::format("the samples {} for 16-bit integers; dedisperse the raw data without -sub",
                      too_large ? "are too large" : "vary too little"));
    }
    warn_of_saturation(name, saturated_, warn);
    if (rounding_.added > kTolerableAddedVariance * rounding_.noise) {
      warn(
          fmt::format("{}: rounding to integers adds {:.0f}% to the variance, which dedispersing "
                      "without -sub avoids",
                      name, 100.0 * rounding_.added / rounding_.noise));
    }
  }

  std::string root_;
  Index samples_;
  OutputFile inf_;
  std::vector<OutputFile> files_;  // [sub-band]
  std::mutex mutex_;
  Index saturated_ = 0;
  RoundingTally rounding_;
};

}  // namespace

int distinct_dm_decimals(std::span<const double> dms, int least) {
  std::vector<double> sorted(dms.begin(), dms.end());
  std::ranges::sort(sorted);
  for (int decimals = least; decimals <= kMaxDmDecimals; ++decimals) {
    const auto same_name = [decimals](double a, double b) {
      return dm_root({}, a, decimals) == dm_root({}, b, decimals);
    };
    if (std::ranges::adjacent_find(sorted, same_name) == sorted.end()) {
      return decimals;
    }
  }
  throw UsageError(fmt::format("two DMs agree to {} decimals, so their files would have one name",
                               kMaxDmDecimals));
}

std::string dm_root(const std::string& root, double dm, int decimals) {
  return fmt::format("{}_DM{:.{}f}", root, dm, decimals);
}

Inf describe_raw(const RawData& raw) {
  const RawShape& shape = raw.shape();
  Inf inf;
  inf.observation = raw.observation();
  inf.samples = shape.spectra;
  inf.sample_time_s = shape.sample_time_s;
  const double spacing_mhz = mean_spacing_mhz(shape.freq_mhz, shape.channel_width_mhz);
  inf.band =
      RadioBand{.low_channel_mhz = shape.freq_mhz.front(),
                .bandwidth_mhz = shape.freq_mhz.back() - shape.freq_mhz.front() + spacing_mhz,
                .channels = shape.layout.channels,
                .channel_width_mhz = spacing_mhz};
  const char* const user = std::getenv("USER");
  inf.analyst = user != nullptr ? user : "";
  inf.notes = notes_on(raw.files().front());
  if (const Observation& seen = raw.observation(); seen.site && !SiteList().find(seen.telescope)) {
    inf.notes += format_site_note(*seen.site) + '\n';
  }
  return inf;
}

Inf describe_series(Inf input, const DedispersionPlan& plan) {
  Observation& observation = input.observation;
  observation.start = observation.start.plus_seconds(static_cast<double>(plan.first_spectrum()) *
                                                     input.sample_time_s);
  observation.barycentric |= plan.barycentre().has_value();
  input.samples = plan.output_samples();
  input.sample_time_s = plan.sample_time_s();
  input.recorded = input.recorded.empty() ? plan.recorded() : plan.output_of(input.recorded);
  return input;
}

std::unique_ptr<DedispersedFiles> create_float_series(const std::vector<std::string>& roots,
                                                      const DedispersionPlan& plan,
                                                      const Inf& inf) {
  require(std::ssize(roots) == plan.trials(), "each trial needs a name");
  return std::make_unique<FloatSeries>(roots, plan, inf);
}

std::unique_ptr<DedispersedFiles> create_short_series(const std::string& root,
                                                      const DedispersionPlan& plan,
                                                      const Inf& inf) {
  require(plan.trials() == 1, "one name serves one trial");
  return std::make_unique<ShortSeries>(root, plan, inf);
}

std::unique_ptr<DedispersedFiles> create_subbands(const std::string& root,
                                                  const DedispersionPlan& plan, const Inf& inf) {
  return std::make_unique<Subbands>(root, plan, inf);
}

}  // namespace stretto
