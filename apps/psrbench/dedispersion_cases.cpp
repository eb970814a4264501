#include "psrbench/dedispersion_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "stretto/backend/buffer.hpp"
#include "stretto/backend/schedule.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/dedisp/dedisperse.hpp"
#include "stretto/dedisp/dedisperser.hpp"
#include "stretto/dedisp/dedispersion_schedule.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {
namespace {

constexpr int kCheckedSamples = 64;

DedispersionSettings settings_of(const DedispersionCase& shape, Index samples) {
  DedispersionSettings settings;
  for (Index trial = 0; trial < shape.trials; ++trial) {
    settings.dms.push_back(shape.low_dm + static_cast<double>(trial) * shape.dm_step);
  }
  settings.output_samples = samples;
  return settings;
}

/// Simulated noise in host memory, long enough that no output sample needs padding.
class NoiseInMemory : public RawSource {
 public:
  NoiseInMemory(const DedispersionCase& shape, Index samples, int threads)
      : shape_(make_raw_shape({shape.channels, shape.type, true}, shape.low_edge_mhz,
                              shape.bandwidth_mhz, shape.sample_time_s, 0)) {
    const double top_dm = shape.low_dm + static_cast<double>(shape.trials - 1) * shape.dm_step;
    shape_.spectra = samples + delay(top_dm, 0) + 1;
    const Index bytes = shape_.layout.spectrum_bytes();
    packed_.reset(new std::byte[shape_.spectra * bytes]);
    const SimulatedFilterbank noise(shape_, {});
    const Index step = ceil_div(kMebibyte, bytes);
    parallel_for(ceil_div(shape_.spectra, step), threads, [&](Index piece) {
      const Range spectra = intersect({piece * step, (piece + 1) * step}, {0, shape_.spectra});
      noise.read(spectra, {&packed_[spectra.begin * bytes], std::size_t(spectra.size() * bytes)});
    });
  }

  const RawShape& shape() const override { return shape_; }
  void read(Range spectra, std::span<std::byte> packed) const override {
    std::memcpy(packed.data(), rows().row_data(spectra.begin), packed.size());
  }

  HostRows<const std::byte> rows() const {
    return {packed_.get(), shape_.spectra, shape_.layout.spectrum_bytes()};
  }

  void saturate(Index spectrum) {
    const Index bytes = shape_.layout.spectrum_bytes();
    std::fill_n(&packed_[spectrum * bytes], bytes, std::byte{0xFF});
  }

  Index delay(double dm, int channel) const {
    const double seconds = dispersion_delay_s(dm, shape_.freq_mhz[channel]) -
                           dispersion_delay_s(dm, shape_.freq_mhz.back());
    return std::llround(seconds / shape_.sample_time_s);
  }

  /// Computes one output sample by summing the delayed channels directly.
  double direct_sum(double dm, Index sample) const {
    // Eight channels fill a whole number of bytes at any bit depth.
    RawLayout eight = shape_.layout;
    eight.channels = 8;
    std::array<float, 8> values{};
    double sum = 0.0;
    for (int channel = 0; channel < shape_.layout.channels; ++channel) {
      const Index first_byte = shape_.layout.position(channel) / 8 * eight.spectrum_bytes();
      unpack_spectrum(
          eight, rows()[sample + delay(dm, channel)].subspan(first_byte, eight.spectrum_bytes()),
          values);
      sum += values[channel % 8];
    }
    return sum;
  }

 private:
  RawShape shape_;
  std::unique_ptr<std::byte[]> packed_;  // A vector would be zeroed by a single thread.
};

void check_sample(Index trial, Index sample, float found, auto expected, double tolerance) {
  if (!(std::abs(found - expected) <= tolerance)) {
    throw WrongResult(
        fmt::format("trial {}, sample {} is {}, not {}", trial, sample, found, expected));
  }
}

struct Input {
  Input(const Bench& bench, const DedispersionCase& shape, Index samples)
      : source(shape, samples, bench.cpu.threads),
        plan(source.shape(), settings_of(shape, samples)) {}
  Input(const Bench& bench, const DedispersionCase& shape)
      : Input(bench, shape, bench.length(shape.samples, 1024)) {}

  Range trials() const { return {0, plan.trials()}; }

  /// Checks the first and last samples of the first and last trials, and 60 random samples.
  void check(const std::function<float(Index trial, Index sample)>& output) const {
    std::mt19937_64 random(1);
    const auto pick = [&](int draw, int bit, Index count) {
      return draw < 4 ? (draw >> bit & 1) * (count - 1) : static_cast<Index>(random() % count);
    };
    const double tolerance = plan.sum_type() == SumType::real ? 1e-5 : 0.0;
    for (int draw = 0; draw < kCheckedSamples; ++draw) {
      const Index trial = pick(draw, 0, plan.trials());
      const Index sample = pick(draw, 1, plan.output_samples());
      const auto expected = static_cast<float>(source.direct_sum(plan.dms()[trial], sample));
      check_sample(trial, sample, output(trial, sample), expected,
                   tolerance * (std::abs(expected) + std::sqrt(plan.layout().channels)));
    }
  }

  /// Adds the work, counted as one addition for each channel of each output sample, and the
  /// hardware limit, counted for the grouped-channel algorithm that we actually run.
  Measurement describe(Measurement measurement, const Backend& backend) const {
    const auto outputs = static_cast<double>(plan.trials() * plan.output_samples());
    const auto groups =
        static_cast<double>(ceil_div(plan.layout().channels, plan.group_channels()));
    const auto raw_bytes = static_cast<double>(source.rows().rows() * source.rows().columns());
    measurement.work = outputs * plan.layout().channels;
    measurement.work_unit = "adds";
    measurement.limit =
        binding_limit({raw_bytes + 4.0 * outputs,
                       outputs * groups * (plan.sum_type() == SumType::packed ? 2.0 : 4.0)},
                      backend.info().peak);
    return measurement;
  }

  NoiseInMemory source;
  DedispersionPlan plan;
};

/// Runs one dedispersion pass on one worker, with its input and output in device memory.
class DevicePass {
 public:
  DevicePass(Worker& worker, const DedispersionPlan& plan, DedispersionPass pass)
      : pass_(std::move(pass)),
        stage_(worker.make<Dedisperser>({plan, pass_.patterns, pass_.chunk_samples})) {}

  Range trials() const { return pass_.patterns.trials; }

  void run(DeviceRows<const std::byte> raw, DeviceRows<float> series, Monitor& monitor) const {
    Index loaded = 0;
    for (Index first = 0; first < series.columns(); first += pass_.chunk_samples) {
      const Range chunk = intersect({first, first + pass_.chunk_samples}, {0, series.columns()});
      const Range fresh{std::exchange(loaded, chunk.end + pass_.patterns.sweep),
                        chunk.end + pass_.patterns.sweep};
      monitor.time("unpack", [&] { stage_->load(fresh.begin, raw.take_rows(fresh)); });
      monitor.time("dedisperse",
                   [&] { stage_->run(first, series.take_rows(trials()).take_columns(chunk)); });
    }
  }

 private:
  DedispersionPass pass_;
  std::unique_ptr<Dedisperser> stage_;
};

Measurement time_on_device(const Bench& bench, const Resources& resources, const Input& input) {
  const std::unique_ptr<Worker> worker = resources.backend.make_worker(resources.threads);
  const HostRows<const std::byte> spectra = input.source.rows();
  const DeviceBuffer<std::byte> raw(*worker, spectra.rows(), spectra.columns());
  const DeviceBuffer<float> series(*worker, input.plan.trials(), input.plan.output_samples());
  upload(*worker, spectra, raw.view());
  worker->fill_rows(series.view(), std::vector<float>(input.plan.trials(), NAN));

  std::vector<std::unique_ptr<DevicePass>> passes;
  for (Index first = 0; first < input.plan.trials(); first = passes.back()->trials().end) {
    DedispersionPass pass =
        schedule_dedispersion(resources, input.plan, {first, input.plan.trials()});
    passes.push_back(std::make_unique<DevicePass>(*worker, input.plan, std::move(pass)));
  }
  const Measurement measurement = bench.time(resources, [&] {
    for (const auto& pass : passes) {
      pass->run(raw.view(), series.view(), resources.monitor);
    }
  });
  input.check(
      [&](Index trial, Index sample) { return value_at(*worker, series.view(), trial, sample); });
  return input.describe(measurement, resources.backend);
}

class SeriesInMemory : public DedispersionSink {
 public:
  SeriesInMemory(Index trials, Index samples) : samples_(samples), values_(trials * samples, NAN) {}

  void write(Index trial, Index first_sample, std::span<const float> samples) override {
    std::copy(samples.begin(), samples.end(), &values_[trial * samples_ + first_sample]);
  }
  float at(Index trial, Index sample) const { return values_[trial * samples_ + sample]; }

 private:
  Index samples_;
  std::vector<float> values_;
};

/// Noise with a burst in every block. A tenth of the cells are masked, in intervals of about 2 s.
class InterferedData {
 public:
  InterferedData(const Bench& bench, const DedispersionCase& shape) : input(bench, shape) {
    require(shape.type == SampleType::u8, "the check reads bytes");
    for (Index burst = 0; burst < input.source.shape().spectra; burst += kBurstSpacing) {
      input.source.saturate(burst);
    }
    DedispersionSettings settings = settings_of(shape, input.plan.output_samples());
    settings.cleaning = std::make_shared<const CleaningPlan>(input.source.shape(), cleaning());
    const double duration_s =
        2.0 * static_cast<double>(input.source.shape().spectra) * shape.sample_time_s;
    settings.barycentre =
        BarycentricTrack{{}, duration_s, {0.0, kVelocity * duration_s}, kVelocity};
    input.plan = DedispersionPlan(input.source.shape(), std::move(settings));
  }

  /// Compares random samples with direct sums over the correctly cleaned data.
  void check(const SeriesInMemory& series) const {
    const DedispersionPlan& plan = input.plan;
    std::mt19937_64 random(1);
    for (int draw = 0; draw < kCheckedSamples; ++draw) {
      const auto trial = static_cast<Index>(random() % plan.trials());
      const auto sample = static_cast<Index>(random() % plan.data_samples());
      double expected = 0.0;
      double tolerance = 0.0;
      for (int channel = 0; channel < plan.layout().channels; ++channel) {
        const Index spectrum = plan.sample_map().input_of(sample) + plan.delay(trial, channel);
        const bool is_burst = spectrum % kBurstSpacing == 0;
        const std::byte raw = input.source.rows()[spectrum][plan.layout().position(channel)];
        expected += is_burst || is_masked(spectrum / kIntervalSpectra, channel)
                        ? level()
                        : std::to_integer<int>(raw);
        tolerance += is_burst ? kLevelTolerance : 0.0;
      }
      check_sample(trial, sample, series.at(trial, sample), expected, tolerance);
    }
  }

  Input input;

 private:
  static constexpr Index kBurstSpacing = 1999;
  static constexpr Index kIntervalSpectra = 13 * kDefaultBlockSpectra;
  static constexpr double kVelocity = 1e-4;
  static constexpr double kLevelTolerance =
      4.0;  // A clipped sample is replaced by a measured mean.

  static double level() { return std::round(simulated_scale(SampleType::u8).mean); }
  static bool is_masked(Index interval, int channel) {
    return channel % 100 < 5 || (channel + 7 * interval) % 20 == 0;
  }

  CleaningSettings cleaning() const {
    const RawShape& raw = input.source.shape();
    const CellGrid grid{raw.layout.channels, ceil_div(raw.spectra, kIntervalSpectra),
                        kIntervalSpectra};
    RfiMask mask;
    mask.grid = grid;
    for (Index cell = 0; cell < grid.cells(); ++cell) {
      mask.cells.push_back(
          is_masked(cell / grid.channels, static_cast<int>(cell % grid.channels)) ? 1 : 0);
    }
    const std::vector<float> ones(grid.cells(), 1.0F);
    return {
        .clip_sigma = kDefaultClipSigma,
        .mask = std::move(mask),
        .statistics = {grid, ones, std::vector(grid.cells(), static_cast<float>(level())), ones}};
  }
};

}  // namespace

PreparedCase dedisperse_on_device(const Bench& bench, const DedispersionCase& shape) {
  return [bench, input = std::make_shared<const Input>(bench, shape)](const Resources& resources) {
    return time_on_device(bench, resources, *input);
  };
}

PreparedCase dedisperse_host_to_host(const Bench& bench, const DedispersionCase& shape) {
  return [bench, input = std::make_shared<const Input>(bench, shape)](const Resources& resources) {
    SeriesInMemory sink(input->plan.trials(), input->plan.output_samples());
    const Measurement measurement = bench.time(resources, [&] {
      dedisperse(resources, input->plan, input->trials(), input->source, sink);
    });
    input->check([&](Index trial, Index sample) { return sink.at(trial, sample); });
    return input->describe(measurement, resources.backend);
  };
}

PreparedCase clean_and_dedisperse(const Bench& bench, const DedispersionCase& shape) {
  return [bench,
          data = std::make_shared<const InterferedData>(bench, shape)](const Resources& resources) {
    const Input& input = data->input;
    SeriesInMemory sink(input.plan.trials(), input.plan.output_samples());
    const Measurement measurement = bench.time(
        resources, [&] { dedisperse(resources, input.plan, input.trials(), input.source, sink); });
    data->check(sink);
    return input.describe(measurement, resources.backend);
  };
}

Measurement dedisperse_serially(const Bench& bench, const DedispersionCase& shape) {
  constexpr Index kSliceTrials = 8;
  require(shape.type == SampleType::u8, "the serial loop reads bytes");
  const Index samples = bench.length(shape.samples, 1024);
  const Input input(bench, shape, std::min<Index>(samples, 2048));
  const DedispersionPlan& plan = input.plan;
  const auto* spectra = reinterpret_cast<const std::uint8_t*>(input.source.rows().data());
  const auto trial_of = [&](Index row) { return row * (plan.trials() - 1) / (kSliceTrials - 1); };

  std::vector<float> series(kSliceTrials * plan.output_samples());
  std::vector<Index> offsets(shape.channels);
  Measurement measurement = bench.time(bench.cpu, [&] {
    for (Index row = 0; row < kSliceTrials; ++row) {
      for (int channel = 0; channel < shape.channels; ++channel) {
        offsets[channel] = Index{plan.delay(trial_of(row), channel)} * shape.channels +
                           plan.layout().position(channel);
      }
      for (Index sample = 0; sample < plan.output_samples(); ++sample) {
        float sum = 0.0F;
        for (const Index place : offsets) {
          sum += static_cast<float>(spectra[sample * shape.channels + place]);
        }
        series[row * plan.output_samples() + sample] = sum;
      }
    }
  });
  if (series.back() != input.source.direct_sum(plan.dms().back(), plan.output_samples() - 1)) {
    throw WrongResult("the serial loop's last sample");
  }
  measurement.work = static_cast<double>(shape.trials * samples) * shape.channels;
  measurement.work_unit = "adds";
  for (double& seconds : measurement.seconds) {
    seconds *= static_cast<double>(shape.trials * samples) / static_cast<double>(series.size());
  }
  return measurement;
}

}  // namespace stretto
