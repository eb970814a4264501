// Lets work on the host read raw data back from a RawCache, and so spare the files.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "stretto/backend/raw_cache.hpp"

namespace stretto {

/// Each thread gets a worker of its own, and keeps the piece that it last read. So it suits a few
/// threads that each read long runs.
class CachedSource final : public RawSource {
 public:
  /// At most `threads` threads may ever read. Only one such source may use a cache at a time.
  CachedSource(const RawCache& cache, int threads);
  ~CachedSource() override;

  const RawShape& shape() const override { return cache_.source().recorded().shape(); }
  void read(Range spectra, std::span<std::byte> packed) const override;

 private:
  class Reader;

  const RawCache& cache_;
  Index piece_spectra_;
  mutable std::mutex mutex_;
  mutable std::map<std::thread::id, std::unique_ptr<Reader>> readers_;
};

}  // namespace stretto
