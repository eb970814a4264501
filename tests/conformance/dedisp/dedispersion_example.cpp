#include "conformance/dedisp/dedispersion_example.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/dedisp/dedispersion.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kLowMhz = 300.0;
constexpr double kBandwidthMhz = 100.0;
constexpr double kSampleTime_s = 64e-6;
constexpr double kVelocity = 0.01;  // So large that it changes most delays.
constexpr int kDriftSteps = 29;

bool is_signed(SampleType type) {
  return type == SampleType::i8 || type == SampleType::i16;
}

std::vector<std::byte> make_bytes(const DedispersionSpec& spec) {
  Random random(spec.seed);
  const SampleType type = spec.layout.type;
  std::vector<std::byte> bytes(spec.spectra * spec.layout.spectrum_bytes());
  if (type == SampleType::f32) {
    for (std::size_t i = 0; i < bytes.size(); i += sizeof(float)) {
      const auto value = static_cast<float>(random.uniform(-20.0, 100.0));
      std::memcpy(&bytes[i], &value, sizeof value);
    }
  } else if (spec.samples == DedispersionSpec::Samples::random) {
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random.integer(0, 255)); });
  } else {
    const bool largest = spec.samples == DedispersionSpec::Samples::largest;
    std::ranges::fill(bytes, largest ? std::byte{0xFF} : std::byte{0});
    const std::size_t width = sample_bits(type) / 8;
    for (std::size_t top = width - 1; is_signed(type) && top < bytes.size(); top += width) {
      bytes[top] ^= std::byte{0x80};
    }
  }
  return bytes;
}

MemorySource make_source(const DedispersionSpec& spec) {
  RawShape shape = make_raw_shape(spec.layout, kLowMhz, kBandwidthMhz, kSampleTime_s, spec.spectra);
  shape.gaps = spec.gaps;
  return {std::move(shape), make_bytes(spec)};
}

/// A barycentric drift, in samples, that changes direction twice and ends with its initial sign.
std::vector<double> make_drift(const DedispersionSpec& spec) {
  std::vector<double> drift;
  for (int point = 0; point <= kDriftSteps + 1; ++point) {
    drift.push_back(spec.drift_samples * std::sin(7.5 * point / kDriftSteps));
  }
  return drift;
}

double drift_step_samples(const DedispersionSpec& spec) {
  return static_cast<double>(spec.spectra) / spec.downsample / kDriftSteps;
}

std::optional<BarycentricTrack> make_track(const DedispersionSpec& spec) {
  if (spec.drift_samples == 0.0) {
    return std::nullopt;
  }
  const double sample_time_s = kSampleTime_s * spec.downsample;
  BarycentricTrack track{{}, drift_step_samples(spec) * sample_time_s, make_drift(spec), kVelocity};
  for (double& drift : track.drift_s) {
    drift *= sample_time_s;
  }
  return track;
}

DedispersionSettings make_settings(const DedispersionSpec& spec) {
  const double sweep_per_dm =
      (dispersion_delay_s(1.0, kLowMhz) - dispersion_delay_s(1.0, kLowMhz + kBandwidthMhz)) /
      (kSampleTime_s * spec.downsample);
  const double step = (spec.last_sweep - spec.first_sweep) /
                      static_cast<double>(std::max<Index>(spec.trials - 1, 1));
  Random random(spec.seed);
  std::vector<double> dms;
  for (Index trial = 0; trial < spec.trials; ++trial) {
    dms.push_back((spec.first_sweep + step * static_cast<double>(trial)) / sweep_per_dm);
    if (spec.shuffle_dms) {
      std::swap(dms.back(), dms[random.integer(0, trial)]);
    }
  }
  return {.dms = dms,
          .downsample = spec.downsample,
          .output_samples = spec.output_samples,
          .group_channels = spec.group_channels,
          .barycentre = make_track(spec),
          .first_spectrum = spec.first_spectrum,
          .subbands = spec.subbands,
          .keep_subbands = spec.keep_subbands};
}

reference::Filterbank to_reference(const MemorySource& source) {
  using Coding = reference::Filterbank::Coding;
  const RawShape& shape = source.shape();
  const SampleType type = shape.layout.type;
  reference::Filterbank data;
  data.bytes = source.bytes();
  data.bits = sample_bits(type);
  data.coding = type == SampleType::f32 ? Coding::floating_point
                : is_signed(type)       ? Coding::signed_integer
                                        : Coding::unsigned_integer;
  data.descending = shape.layout.descending;
  data.high_bits_first = shape.layout.high_bits_first;
  data.freq_mhz = shape.freq_mhz;
  data.sample_time_s = shape.sample_time_s;
  data.spectra = shape.spectra;
  for (const Range& gap : shape.gaps) {
    data.gaps.push_back({gap.begin, gap.end});
  }
  return data;
}

std::vector<reference::Series> expected_series(const DedispersionSpec& spec,
                                               const MemorySource& source,
                                               const std::vector<double>& dms) {
  const Index samples = (spec.spectra - spec.first_spectrum) / spec.downsample;
  const Index output_samples =
      spec.output_samples > 0 ? spec.output_samples : reference::good_length(samples);
  reference::Filterbank data = to_reference(source);
  const reference::TwoStages stages{spec.subbands, spec.downsample, spec.first_spectrum};
  if (spec.keep_subbands) {
    return reference::make_subbands(data, stages, dms.front(), samples);
  }
  const auto dedisperse = [&](Index length) {
    return spec.subbands > 0 ? reference::dedisperse_in_two_stages(data, stages, dms, length)
                             : reference::dedisperse(data, dms, spec.downsample, length);
  };
  if (spec.drift_samples == 0.0) {
    return dedisperse(output_samples);
  }
  for (double& freq_mhz : data.freq_mhz) {
    freq_mhz *= 1.0 + kVelocity;
  }
  std::vector<reference::Series> all = dedisperse(samples);
  for (reference::Series& series : all) {
    series =
        reference::follow_drift(series, make_drift(spec), drift_step_samples(spec), output_samples);
  }
  return all;
}

}  // namespace

std::string DedispersionSpec::describe() const {
  constexpr std::array kTypes = {"u1", "u2", "u4", "u8", "i8", "u16", "i16", "f32"};
  constexpr std::array kSamples = {"random", "largest", "smallest"};
  return fmt::format(
      "{} {} {} spectra of {} channels ({}, {} bits first), {} gaps; {}{} trials sweeping {:.1f} "
      "to "
      "{:.1f}; downsample {}, {} sub-bands{}, from spectrum {}, groups of {}, output {}, drift {}; "
      "seed {}",
      spectra, kSamples.at(static_cast<int>(samples)), kTypes.at(static_cast<int>(layout.type)),
      layout.channels, layout.descending ? "descending" : "ascending",
      layout.high_bits_first ? "high" : "low", gaps.size(), trials, shuffle_dms ? " shuffled" : "",
      first_sweep, last_sweep, downsample, subbands, keep_subbands ? " kept" : "", first_spectrum,
      group_channels, output_samples, drift_samples, seed);
}

DedispersionExample::DedispersionExample(const DedispersionSpec& spec)
    : source_(make_source(spec)),
      plan_(source_.shape(), make_settings(spec)),
      expected_(expected_series(spec, source_, plan_.dms())) {
  require(plan_.output_samples() == std::ssize(expected_[0]), "the plan has the wrong length");
  if (spec.sum_type) {
    CHECK(plan_.sum_type() == *spec.sum_type);
  }
}

std::vector<float> DedispersionExample::run_to_sink(Backend& backend, Range trials, int threads,
                                                    Index memory_bytes) const {
  MemorySink sink(trials, plan_.output_samples());
  Monitor monitor;
  const MemoryMeter meter(backend);
  dedisperse({backend, monitor, threads, memory_bytes}, plan_, trials, source_, sink);
  meter.check_within(memory_bytes);
  return sink.values();
}

std::vector<float> DedispersionExample::run_to_block(Backend& backend, Range trials, int threads,
                                                     Index memory_bytes) const {
  const auto worker = backend.make_worker(1);
  const GuardedRows<float> block(*worker, trials.size(), plan_.output_samples(), {33, 5});
  Monitor monitor;
  const MemoryMeter meter(backend);
  dedisperse({backend, monitor, threads, memory_bytes}, plan_, trials, source_, block.view());
  meter.check_within(memory_bytes);
  return block.get();
}

void DedispersionExample::check(const std::string& what, std::span<const float> got, Range trials,
                                Range samples) const {
  constexpr std::array kSums = {"packed", "integer", "real"};
  Comparison comparison(
      fmt::format("{} ({} sums, groups of {}, sweep {}, {} samples of data)", what,
                  kSums.at(static_cast<int>(plan_.sum_type())), plan_.group_channels(),
                  plan_.sweep(trials), plan_.data_samples()),
      "trial", "sample");
  const int factor = plan_.downsample() * plan_.decimation();
  for (Index trial = trials.begin; trial < trials.end; ++trial) {
    const reference::Series& series = expected_[trial];
    const double scale = std::abs(std::ranges::max(series, {}, [](double x) { return x * x; }));
    for (Index t = samples.begin; t < samples.end; ++t) {
      const float value = got[(trial - trials.begin) * samples.size() + t - samples.begin];
      if (plan_.sum_type() != SumType::real && t < plan_.data_samples()) {
        const auto sum = static_cast<float>(std::round(series[t] * factor));
        comparison.add(trial, t, value, sum / static_cast<float>(factor), 0.0);
      } else {
        comparison.add(trial, t, value, series[t], 4e-6 * scale);
      }
    }
  }
  comparison.check_l2(1e-6);
}

void DedispersionExample::check_backend(Backend& backend) const {
  const std::vector<float> series = run_to_sink(backend, all_trials(), 2, kAmpleBytes);
  check("series in a sink", series, all_trials(), {0, plan_.output_samples()});
  check_identical("series in a block and in a sink",
                  run_to_block(backend, all_trials(), 1, kAmpleBytes), series,
                  plan_.output_samples());
}

}  // namespace stretto::test
