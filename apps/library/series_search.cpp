#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <stdexcept>

#include "library/host/backends.hpp"
#include "library/host/host_limits.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/accel/searched_series.hpp"
#include "stretto/stretto.hpp"

namespace stretto {
namespace {

class OneSeries : public SeriesSource {
 public:
  OneSeries(std::span<const float> samples, double sample_time_s)
      : samples_(samples), duration_s_(static_cast<double>(samples.size()) * sample_time_s) {}

  Index items() const override { return 1; }
  SeriesShape shape(Index /*item*/) const override {
    return {Domain::time, std::ssize(samples_), duration_s_};
  }
  void read(Index /*item*/, Index first, std::span<float> values) const override {
    std::ranges::copy(samples_.subspan(first, values.size()), values.begin());
  }

 private:
  std::span<const float> samples_;
  double duration_s_;
};

struct Detections : CandidateSink {
  std::vector<Detection> found;

  void write(Index /*item*/, const AccelPlan& plan, const SearchResult& result) override {
    const double duration_s = plan.spectrum.duration_s;
    for (const Candidate& c : result.candidates) {
      found.push_back({c.r / duration_s, fdot_hz_s(c, duration_s), c.w / std::pow(duration_s, 3),
                       c.sigma, c.power, c.harmonics});
    }
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }
};

/// The errors of the libraries within are not part of the promise.
template <class Work>
auto with_standard_errors(const Work& work) {
  try {
    return work();
  } catch (const DeviceError& error) {
    throw std::runtime_error(error.what());
  } catch (const Error& error) {
    throw std::invalid_argument(error.what());
  }
}

std::unique_ptr<Backend> open_backend(const SeriesSearchOptions& options) {
  if (options.processor != Processor::cpu) {
    Dl_info self{};
    require(::dladdr(reinterpret_cast<void*>(&open_backend), &self) != 0, "the library is loaded");
    try {
      return open_cuda_backend({options.device}, Path(self.dli_fname).parent_path() / "stretto");
    } catch (const DeviceError&) {
      if (options.processor == Processor::cuda) {
        throw;
      }
    }
  }
  return open_cpu_backend();
}

}  // namespace

struct SeriesSearch::State {
  AccelSettings settings;
  int threads = 1;
  Index memory_bytes = 0;
  std::unique_ptr<Backend> backend;
  std::shared_ptr<const TemplateBank> bank;
};

SeriesSearch::SeriesSearch(const SeriesSearchOptions& options) : state_(std::make_unique<State>()) {
  if (options.threads < 0 || options.device < 0) {
    throw std::invalid_argument("neither the threads nor the device can be negative");
  }
  AccelSettings& settings = state_->settings;
  settings.zmax = options.zmax;
  settings.wmax = options.wmax;
  settings.harmonics = options.harmonics;
  settings.sigma = options.sigma;
  settings.low_hz = options.low_hz;
  settings.high_hz = options.high_hz;
  state_->threads = options.threads > 0 ? options.threads : available_threads();
  state_->memory_bytes = static_cast<Index>(
      std::min<std::size_t>(options.memory_bytes, std::numeric_limits<Index>::max()));
  with_standard_errors([&] {
    settings.validate();
    state_->backend = open_backend(options);
    state_->bank = make_template_bank(settings, state_->threads);
  });
}

SeriesSearch::SeriesSearch(SeriesSearch&& other) noexcept = default;
SeriesSearch& SeriesSearch::operator=(SeriesSearch&& other) noexcept = default;
SeriesSearch::~SeriesSearch() = default;

std::string SeriesSearch::device() const {
  return state_->backend->info().device;
}

std::vector<Detection> SeriesSearch::run(const float* samples, std::size_t count,
                                         double sample_time_s) {
  if (samples == nullptr || count < 2 || !(sample_time_s > 0.0) ||
      !std::isfinite(sample_time_s * static_cast<double>(count))) {
    throw std::invalid_argument("a series needs two samples, and a positive sample time");
  }
  const std::span<const float> even(samples, count - count % 2);
  if (!std::ranges::all_of(even, [](float sample) { return std::isfinite(sample); })) {
    throw std::invalid_argument("a sample is NaN or infinite");
  }
  Monitor monitor;
  Backend& backend = *state_->backend;
  const Resources resources{backend, monitor, state_->threads,
                            memory_budget(backend.info(), state_->memory_bytes)};
  Detections detections;
  with_standard_errors([&] {
    search(resources, state_->settings, OneSeries(even, sample_time_s), detections, {},
           state_->bank);
  });
  return std::move(detections.found);
}

}  // namespace stretto
