#include "support/memory_series.hpp"

#include <algorithm>

namespace stretto::test {

Index MemorySeries::add(SeriesShape shape, std::vector<float> values) {
  shape.values = std::ssize(values);
  items_.emplace_back(shape, std::move(values));
  return items() - 1;
}

void MemorySeries::add_all(const SeriesSource& source) {
  for (Index item = 0; item < source.items(); ++item) {
    std::vector<float> values(source.shape(item).values);
    source.read(item, 0, values);
    add(source.shape(item), std::move(values));
  }
}

void MemorySeries::read(Index item, Index first, std::span<float> values) const {
  const std::vector<float>& all = items_.at(item).second;
  require(first >= 0 && first + std::ssize(values) <= std::ssize(all), "a read outside the item");
  std::copy_n(all.begin() + first, values.size(), values.begin());
}

void Collector::require_open(Index item) const {
  require(!values_.contains(item) && !candidates_.contains(item) && !failures_.contains(item),
          "an item has already ended");
}

void Collector::write(Index item, Index first, std::span<const float> values) {
  const std::lock_guard lock(mutex_);
  require_open(item);
  std::vector<float>& all = unfinished_[item];
  require(first == std::ssize(all), "values must come in order");
  all.insert(all.end(), values.begin(), values.end());
}

void Collector::finish(Index item) {
  const std::lock_guard lock(mutex_);
  require_open(item);
  values_[item] = std::move(unfinished_[item]);
}

void Collector::write(Index item, const AccelPlan& /*plan*/, const SearchResult& result) {
  const std::lock_guard lock(mutex_);
  require_open(item);
  candidates_[item] = result.candidates;
}

void Collector::fail(Index item, const std::exception_ptr& error) {
  const std::lock_guard lock(mutex_);
  require_open(item);
  try {
    std::rethrow_exception(error);
  } catch (const InputError&) {
    failures_[item] = "input";
  } catch (const OutputError&) {
    failures_[item] = "output";
  } catch (const DeviceError&) {
    failures_[item] = "device";
  }
}

std::vector<double> numbers_of(const std::vector<FourierCandidate>& candidates) {
  std::vector<double> numbers;
  for (const FourierCandidate& candidate : candidates) {
    numbers.insert(
        numbers.end(),
        {candidate.r, candidate.z, static_cast<double>(candidate.harmonics), candidate.power,
         candidate.sigma, candidate.coherent_power, candidate.snr, candidate.duty_cycle});
    for (const HarmonicFit& fit : candidate.fits) {
      numbers.insert(numbers.end(), {fit.r, fit.z, fit.raw_power, fit.local_power, fit.power,
                                     fit.phase_rad, fit.centroid, fit.purity});
    }
  }
  return numbers;
}

}  // namespace stretto::test
