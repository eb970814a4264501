#include "stretto/backend/raw_cache.hpp"

#include <algorithm>
#include <iterator>

namespace stretto {
namespace {

/// Pipelines read on past the end of the data. These rows hold one such read.
Index margin_spectra(const RawShape& shape) {
  return std::max<Index>(4096, 8 * kMebibyte / shape.layout.spectrum_bytes());
}

Index cached_spectra(const RawShape& shape) {
  return shape.spectra + std::min(shape.spectra, margin_spectra(shape));
}

}  // namespace

Index RawCache::bytes(const RawShape& shape) {
  return cached_spectra(shape) * shape.layout.spectrum_bytes();
}

RawCache::RawCache(const Resources& resources, const RawSource& source)
    : source_(source),
      resources_{resources.backend, resources.monitor, resources.threads,
                 resources.memory_bytes - bytes(source.shape()), this},
      owner_(resources.backend.make_worker(1)),
      spectra_(*owner_, cached_spectra(source.shape()), source.shape().layout.spectrum_bytes()) {}

/// All spectra past the end are alike, so reads that start there share the same rows.
Range RawCache::place_of(Range spectra) const {
  const Index begin = std::min(spectra.begin, source_.shape().spectra);
  return {begin, begin + spectra.size()};
}

bool RawCache::fetch(Worker& worker, Range spectra, DeviceRows<std::byte> rows) const {
  const Range place = place_of(spectra);
  {
    const std::lock_guard lock(mutex_);
    const auto after = kept_.upper_bound(place.begin);
    if (after == kept_.begin() || std::prev(after)->second < place.end) {
      return false;
    }
  }
  copy(worker, spectra_.view().take_rows(place), rows);
  return true;
}

void RawCache::keep(Worker& worker, Range spectra, DeviceRows<const std::byte> rows) {
  Range place = intersect(place_of(spectra), {0, spectra_.view().rows()});
  // Another worker may be copying some of these rows too, but it has the same bytes.
  copy(worker, rows.take_rows({0, place.size()}), spectra_.view().take_rows(place));
  const std::lock_guard lock(mutex_);
  for (auto after = kept_.upper_bound(place.end);
       after != kept_.begin() && std::prev(after)->second >= place.begin;) {
    const auto [begin, end] = *std::prev(after);
    place = {std::min(begin, place.begin), std::max(end, place.end)};
    kept_.erase(begin);
  }
  kept_.emplace(place.begin, place.end);
}

}  // namespace stretto
