#include "psrbench/search_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/accel/search_schedule.hpp"
#include "stretto/accel/selection.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/backend/schedule.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto {
namespace {

/// Operations for each point: 5 log2 N for a 1024-point FFT, 6 for a complex product and 3 for a
/// power.
constexpr double kFlopsPerPoint = 50.0 + 6.0 + 3.0;
/// Each sample costs 9 float accesses. The resampling, the two FFT passes and the power calculation
/// each read and write one, and the harmonic sums read one.
constexpr double kResampleBytesPerSample = 9 * 4.0;

struct SimulatedInput {
  SimulatedInput(const Bench& bench, const SearchCase& shape)
      : input(bench, shape),
        samples(simulate_series(input.samples, input.simulation, bench.cpu.threads)),
        plan(plan_accel_search(input.settings, {{0, input.samples / 2}, input.duration_s()},
                               make_template_bank(input.settings, bench.cpu.threads))) {}

  SearchInput input;
  std::vector<float> samples;
  AccelPlan plan;
};

/// Holds a time series or its spectrum in device memory, with its own worker.
struct DeviceSeries {
  DeviceSeries(const Resources& resources, const SimulatedInput& data)
      : worker(resources.backend.make_worker(resources.threads)),
        values(*worker, 1, data.input.samples) {}

  void load(const SimulatedInput& data) const {
    upload(*worker, one_row(std::span(data.samples)), values.view());
  }
  void load_spectrum(const SimulatedInput& data) const {
    load(data);
    worker->make<RealFft>({data.input.samples})->forward(values.view());
    if (data.plan.settings.coherent) {
      worker->make<Whitener>(whitening_for(data.plan))->run(spectrum());
    }
  }
  DeviceRows<Complex> spectrum() const { return values.view().as<Complex>(); }

  std::unique_ptr<Worker> worker;
  DeviceBuffer<float> values;
};

Index workspace_for(const Resources& resources, const AccelPlan& plan, bool from_series) {
  return schedule_search(resources, plan, from_series, 1).workspace_bytes;
}

/// Adds the work and the hardware limit. Each point of the plane is correlated once. Its one-byte
/// power is written once, and read once by each harmonic that uses it.
void describe_search(const AccelPlan& plan, const Backend& backend, Measurement& measurement) {
  const double points = static_cast<double>(plan.half_bins.size()) * (2 * plan.max_z_index() + 1) *
                        (2 * plan.max_w_index() + 1);
  double planes = 1.0;
  for (int k = 1; k <= plan.settings.harmonics; ++k) {
    planes +=
        std::pow(static_cast<double>(k) / plan.settings.harmonics, plan.max_z_index() > 0 ? 2 : 1);
  }
  measurement.work = points;
  measurement.work_unit = "points";
  measurement.limit =
      binding_limit({points * planes, 0.0, points * kFlopsPerPoint}, backend.info().peak);
}

void check_plane(Worker& worker, const TemplateBank& bank, DeviceRows<const Complex> spectrum,
                 DeviceRows<float> powers) {
  constexpr int kCheckedPoints = 256;
  const Index bins = spectrum.columns();
  std::vector<Complex> values(bins);
  download(worker, spectrum, one_row(std::span(values)));
  const double noise_power = 2.0 * static_cast<double>(bins);
  std::mt19937_64 random(1);
  for (int draw = 0; draw < kCheckedPoints; ++draw) {
    const Index row = draw == 0 ? powers.rows() - 1 : static_cast<Index>(random() % powers.rows());
    const Index bin = draw == 0 ? bins - 1 : static_cast<Index>(random() % bins);
    const int z_index = static_cast<int>(row) - bank.max_z_index();
    std::complex<double> amplitude;
    Index at = first_tap_bin(2 * bin, z_index);
    for (const Complex tap : bank.taps(z_index, 0)) {
      amplitude += Range{0, bins}.contains(at) ? tap * values[at] : Complex();
      ++at;
    }
    const float found = value_at(worker, powers, row, bin);
    if (!(std::abs(found - std::norm(amplitude)) <= 1e-4 * (noise_power + std::norm(amplitude)))) {
      throw WrongResult(fmt::format("the power at bin {}, z {} is {}, not {}", bin, 2 * z_index,
                                    found, std::norm(amplitude)));
    }
  }
}

}  // namespace

std::vector<float> simulate_series(Index length, const Simulation& simulation, int threads) {
  constexpr Index kPiece = 65536;
  const SimulatedSeries series(length, kSurveySampleTime_s, simulation);
  std::vector<float> samples(length);
  parallel_for(ceil_div(length, kPiece), threads, [&](Index piece) {
    const Index first = piece * kPiece;
    series.read(0, first, std::span(samples).subspan(first, std::min(kPiece, length - first)));
  });
  return samples;
}

SearchInput::SearchInput(const Bench& bench, const SearchCase& shape)
    : samples(bench.length(shape.samples, 16384)) {
  settings.zmax = shape.zmax;
  settings.wmax = shape.wmax;
  settings.harmonics = shape.harmonics;
  const double max_drift = 8.0 * shape.resample_steps / static_cast<double>(samples);
  if (shape.resample_steps > 0) {
    const double max_m_s2 = max_drift * kSpeedOfLight_m_s / duration_s();
    settings.resample = {-max_m_s2, max_m_s2};
  }
  if (shape.orbits) {
    // The pulsar is in the orbit of the first template, and the others are turned from it.
    constexpr int kTemplates = 65;
    const double rate_rad_s = 2.0 * std::numbers::pi / (4.0 * duration_s());
    const double radius_s = 3e-4 / rate_rad_s;
    std::vector<OrbitTemplate> bank;
    bank.reserve(kTemplates);
    for (int i = 0; i < kTemplates; ++i) {
      bank.push_back({rate_rad_s, radius_s, 0.5 * rate_rad_s * duration_s() + 0.09 * i});
    }
    settings = settings.for_orbits(std::make_shared<const OrbitBank>(bank, duration_s()));
    SimulatedPulsar& pulsar = simulation.pulsars.emplace_back(
        SimulatedPulsar{.period_s = 0.0071234, .duty_cycle = 0.08, .snr = 25.0});
    pulsar.orbit = {4.0 * duration_s(), radius_s, 0.0};
    required_pulsars = 1;
    return;
  }
  // Adds a pulsar whose highest harmonic drifts by the fraction `share` of the search's z and w
  // limits.
  const auto add = [&](SimulatedPulsar pulsar, double share, int harmonics) {
    const double z = settings.resample ? share * max_drift * duration_s() / pulsar.period_s
                                       : share * shape.zmax / harmonics;
    const double m_s2_per_z = kSpeedOfLight_m_s * pulsar.period_s / (duration_s() * duration_s());
    pulsar.acceleration_m_s2 = z * m_s2_per_z;
    pulsar.jerk_m_s3 = -share * shape.wmax / harmonics * m_s2_per_z / duration_s();
    simulation.pulsars.push_back(pulsar);
  };
  add({.period_s = 0.0071234, .duty_cycle = 0.08, .snr = shape.crowded ? 2000.0 : 25.0}, 0.5,
      shape.harmonics);
  if (shape.corners) {
    add({.period_s = 1.0 / 7612.3, .duty_cycle = 0.5, .snr = 20.0}, -0.98, 1);
    add({.period_s = 1.0 / 6543.2, .duty_cycle = 0.5, .snr = 20.0}, 0.98, 1);
  }
  required_pulsars = std::ssize(simulation.pulsars);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> frequency_hz(20.0, 400.0);
  for (int source = 0; shape.crowded && source < 40; ++source) {
    simulation.pulsars.push_back(
        {.period_s = 1.0 / frequency_hz(random), .duty_cycle = 0.01, .snr = 150.0});
  }
}

void SearchInput::check(std::span<const FourierCandidate> candidates) const {
  for (const SimulatedPulsar& pulsar : std::span(simulation.pulsars).first(required_pulsars)) {
    const MeanMotion truth = mean_motion(pulsar, duration_s());
    if (std::none_of(candidates.begin(), candidates.end(), [&](const FourierCandidate& candidate) {
          return std::abs(candidate.r - truth.r) <= 1.0 && std::abs(candidate.z - truth.z) <= 4.0 &&
                 std::abs(candidate.w - truth.w) <= 40.0 && candidate.sigma > 6.0;
        })) {
      throw WrongResult(fmt::format("no candidate at r = {:.2f}, z = {:.2f}, w = {:.1f}", truth.r,
                                    truth.z, truth.w));
    }
  }
}

PreparedCase find_peaks_on_device(const Bench& bench, const SearchCase& shape) {
  return [bench,
          data = std::make_shared<const SimulatedInput>(bench, shape)](const Resources& resources) {
    const DeviceSeries resident(resources, *data);
    resident.load_spectrum(*data);
    const auto finder = resident.worker->make<PeakFinder>(
        {data->plan, workspace_for(resources, data->plan, false)});
    std::vector<Peak> peaks;
    Measurement measurement =
        bench.time(resources, [&] { peaks = finder->run(resident.spectrum()); });
    data->input.check(merge_peaks(data->plan, peaks));
    describe_search(data->plan, resources.backend, measurement);
    return measurement;
  };
}

PreparedCase resample_on_device(const Bench& bench, const SearchCase& shape) {
  return [bench,
          data = std::make_shared<const SimulatedInput>(bench, shape)](const Resources& resources) {
    const DeviceSeries resident(resources, *data);
    resident.load_spectrum(*data);
    const auto finder = resident.worker->make<ResampleFinder>({data->plan});
    std::vector<Peak> peaks;
    Measurement measurement =
        bench.time(resources, [&] { peaks = finder->run(resident.spectrum()); });
    data->input.check(merge_peaks(data->plan, peaks));
    const auto trials = static_cast<double>(data->plan.resample_trials.size());
    for (double& seconds : measurement.seconds) {
      seconds /= trials;
    }
    if (measurement.energy_j) {
      *measurement.energy_j /= trials;
    }
    measurement.work = static_cast<double>(data->input.samples);
    measurement.work_unit = "samples";
    measurement.limit = binding_limit({kResampleBytesPerSample * measurement.work, 0.0, 0.0},
                                      resources.backend.info().peak);
    measurement.figures.push_back({"trials", trials});
    return measurement;
  };
}

PreparedCase search_on_device(const Bench& bench, const SearchCase& shape) {
  return [bench,
          data = std::make_shared<const SimulatedInput>(bench, shape)](const Resources& resources) {
    const DeviceSeries resident(resources, *data);
    Worker& worker = *resident.worker;
    const WhiteningPlan whitening = plan_whitening(data->input.samples / 2);
    const auto fft = worker.make<RealFft>({data->input.samples});
    const auto whitener = worker.make<Whitener>(whitening);
    SpectrumSearch search(worker, data->plan, workspace_for(resources, data->plan, true),
                          resources.threads, resources.monitor);
    SearchResult result;
    Measurement measurement = bench.time(
        resources,
        [&] {
          resources.monitor.time("transform", [&] { fft->forward(resident.values.view()); });
          resources.monitor.time("whiten", [&] { whitener->run(resident.spectrum()); });
          result = search.run(resident.spectrum());
        },
        [&] { resident.load(*data); });
    data->input.check(result.merged);
    describe_search(data->plan, resources.backend, measurement);
    measurement.figures.push_back({"candidates", static_cast<double>(result.candidates.size())});
    return measurement;
  };
}

PreparedCase correlate_on_device(const Bench& bench, int zmax) {
  return [bench, data = std::make_shared<const SimulatedInput>(bench, SearchCase{.zmax = zmax})](
             const Resources& resources) {
    const DeviceSeries resident(resources, *data);
    resident.load_spectrum(*data);
    const TemplateBank& bank = *data->plan.bank;
    const Index bins = resident.spectrum().columns();
    const DeviceBuffer<float> powers(*resident.worker, 2 * bank.max_z_index() + 1, bins);
    resident.worker->fill_rows(powers.view(), std::vector<float>(powers.view().rows(), NAN));
    const auto correlator = resident.worker->make<Correlator>({bank, bins});
    Measurement measurement =
        bench.time(resources, [&] { correlator->run(resident.spectrum(), 0, powers.view()); });
    check_plane(*resident.worker, bank, resident.spectrum(), powers.view());
    measurement.work = static_cast<double>(powers.view().rows() * bins);
    measurement.work_unit = "points";
    measurement.limit =
        binding_limit({4.0 * measurement.work, 0.0, kFlopsPerPoint * measurement.work},
                      resources.backend.info().peak);
    return measurement;
  };
}

}  // namespace stretto
