// Keeps an observation's raw data on a device, so that its files are read only once.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "stretto/backend/buffer.hpp"
#include "stretto/backend/resources.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// It starts empty, and fills as pipelines read the source. Any thread may call it.
class RawCache {
 public:
  /// The device memory that a cache of such data takes.
  static Index bytes(const RawShape& shape);

  /// Takes bytes() out of the resources' budget. The source must outlive the cache.
  RawCache(const Resources& resources, const RawSource& source);

  /// What is left of the resources. Pipelines that are given these use the cache.
  const Resources& resources() const { return resources_; }
  const RawSource& source() const { return source_; }

  /// Copies spectra into `rows` and returns true, if all of them have been kept.
  bool fetch(Worker& worker, Range spectra, DeviceRows<std::byte> rows) const;
  /// `rows` holds those spectra as a FilledSource gives them.
  void keep(Worker& worker, Range spectra, DeviceRows<const std::byte> rows);

 private:
  Range place_of(Range spectra) const;

  const RawSource& source_;
  Resources resources_;
  std::unique_ptr<Worker> owner_;
  DeviceBuffer<std::byte> spectra_;
  mutable std::mutex mutex_;
  std::map<Index, Index> kept_;  // The rows that are filled, as begin and end. No two touch.
};

}  // namespace stretto
