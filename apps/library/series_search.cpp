#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>

#include "library/embedding.hpp"
#include "stretto/accel/search.hpp"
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
    for (const Candidate& candidate : to_candidates(result.candidates, plan.spectrum.duration_s)) {
      found.push_back(detection_of(candidate));
    }
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }
};

}  // namespace

struct SeriesSearch::State {
  AccelSettings settings;
  OpenProcessor processor;
  std::shared_ptr<const TemplateBank> bank = make_template_bank(settings, processor.threads());
};

SeriesSearch::SeriesSearch(const SeriesSearchOptions& options) {
  AccelSettings settings;
  settings.zmax = options.zmax;
  settings.wmax = options.wmax;
  settings.harmonics = options.harmonics;
  settings.sigma = options.sigma;
  settings.low_hz = options.low_hz;
  settings.high_hz = options.high_hz;
  with_standard_errors([&] {
    settings.validate();
    state_ = std::make_unique<State>(State{
        settings, {options.processor, options.device, options.threads, options.memory_bytes}});
  });
}

SeriesSearch::SeriesSearch(SeriesSearch&& other) noexcept = default;
SeriesSearch& SeriesSearch::operator=(SeriesSearch&& other) noexcept = default;
SeriesSearch::~SeriesSearch() = default;

std::string SeriesSearch::device() const {
  return state_->processor.info().device;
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
  const Resources resources = state_->processor.resources(monitor);
  Detections detections;
  with_standard_errors([&] {
    search(resources, state_->settings, OneSeries(even, sample_time_s), detections, {},
           state_->bank);
  });
  return std::move(detections.found);
}

}  // namespace stretto
