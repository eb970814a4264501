// Raw data and dedispersed series that are held in memory.
#pragma once

#include <mutex>
#include <vector>

#include "stretto/dedisp/dedisperse.hpp"

namespace stretto::test {

/// Throws std::logic_error if it is asked for spectra that were not recorded.
class MemorySource : public RawSource {
 public:
  /// `bytes` is [spectrum][spectrum_bytes], gaps included.
  MemorySource(RawShape shape, std::vector<std::byte> bytes)
      : shape_(std::move(shape)), bytes_(std::move(bytes)) {}

  const RawShape& shape() const override { return shape_; }
  void read(Range spectra, std::span<std::byte> packed) const override;

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  RawShape shape_;
  std::vector<std::byte> bytes_;
};

/// Samples start as NaN. It throws std::logic_error if one is out of range or is written twice.
class MemorySink : public DedispersionSink {
 public:
  MemorySink(Range trials, Index samples);

  void write(Index trial, Index first_sample, std::span<const float> samples) override;

  /// [trial - trials.begin][sample]
  const std::vector<float>& values() const { return values_; }

 private:
  Range trials_;
  Index samples_;
  std::vector<float> values_;
  std::vector<bool> written_;
  std::mutex mutex_;
};

}  // namespace stretto::test
