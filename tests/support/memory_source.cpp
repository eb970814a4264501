#include "support/memory_source.hpp"

#include <algorithm>
#include <limits>

namespace stretto::test {

void MemorySource::read(Range spectra, std::span<std::byte> packed) const {
  const Index width = shape_.layout.spectrum_bytes();
  require(0 <= spectra.begin && spectra.end <= shape_.spectra, "a read outside the data");
  require(std::ssize(packed) == spectra.size() * width, "a read into a buffer of the wrong size");
  for (const Range& gap : shape_.gaps) {
    require(intersect(gap, spectra).empty(), "a read inside a gap");
  }
  std::copy_n(bytes_.begin() + spectra.begin * width, packed.size(), packed.begin());
}

MemorySink::MemorySink(Range trials, Index samples)
    : trials_(trials),
      samples_(samples),
      values_(trials.size() * samples, std::numeric_limits<float>::quiet_NaN()),
      written_(values_.size()) {}

void MemorySink::write(Index trial, Index first_sample, std::span<const float> samples) {
  require(trials_.contains(trial), "a write to a trial that was not asked for");
  require(first_sample >= 0 && first_sample + std::ssize(samples) <= samples_,
          "a write outside the series");
  const std::lock_guard lock(mutex_);
  Index index = (trial - trials_.begin) * samples_ + first_sample;
  for (const float sample : samples) {
    require(!written_[index], "a sample was written twice");
    written_[index] = true;
    values_[index++] = sample;
  }
}

}  // namespace stretto::test
