// Brings raw data to the device, as they were recorded.
#pragma once

#include "backend/transfer_buffer.hpp"
#include "backend/workers.hpp"
#include "stretto/raw/filled_source.hpp"

namespace stretto {

/// Serves one worker: from the resources' RawCache where it can, and otherwise from the source.
class RawLoader {
 public:
  /// No load may be longer than `max_bytes`. The loader keeps its references.
  RawLoader(const Resources& resources, const WorkerContext& context, const FilledSource& source,
            Index max_bytes);

  Worker& worker() const { return context_.worker; }
  Monitor& monitor() const { return monitor_; }

  /// Fills `rows`, which is [spectrum][spectrum_bytes] and contiguous.
  void load(Range spectra, DeviceRows<std::byte> rows);

 private:
  const WorkerContext& context_;
  Monitor& monitor_;
  const FilledSource& source_;
  RawCache* cache_;  // Null unless it is of this source.
  TransferBuffer transfers_;
};

}  // namespace stretto
