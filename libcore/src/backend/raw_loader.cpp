#include "backend/raw_loader.hpp"

#include "stretto/backend/raw_cache.hpp"

namespace stretto {

RawLoader::RawLoader(const Resources& resources, const WorkerContext& context,
                     const FilledSource& source, Index max_bytes)
    : context_(context),
      monitor_(resources.monitor),
      source_(source),
      cache_(resources.raw_cache != nullptr && &resources.raw_cache->source() == &source.recorded()
                 ? resources.raw_cache
                 : nullptr),
      transfers_(resources, context.worker, max_bytes) {}

void RawLoader::load(Range spectra, DeviceRows<std::byte> rows) {
  if (cache_ != nullptr &&
      monitor_.time("copy", [&] { return cache_->fetch(worker(), spectra, rows); })) {
    return;
  }
  transfers_.read(
      {rows.data(), 1, rows.rows() * rows.columns()},
      [&](Index, std::span<std::byte> bytes) { source_.read(spectra, bytes, context_.threads); });
  if (cache_ != nullptr) {
    monitor_.time("copy", [&] { cache_->keep(worker(), spectra, rows); });
  }
}

}  // namespace stretto
