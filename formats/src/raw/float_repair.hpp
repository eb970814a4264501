#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "raw/sample_reader.hpp"

namespace stretto {

/// Reads one file as floats, and replaces NaN, infinite and huge samples. The file is cut into
/// fixed windows, and a bad sample becomes the mean of its channel's good samples in that window.
/// So neither the values nor the count depend on the size or order of the reads. It is thread-safe.
class FloatRepair {
 public:
  FloatRepair(const RawFile& file, const RawLayout& layout);

  /// As SampleReader::read.
  void read(SampleReader& reader, Range stored, std::span<std::byte> packed) const;

  /// The number of bad samples in all the windows in which read() has found one.
  Index replaced() const;

 private:
  /// Sums of the good samples.
  struct Tally {
    std::vector<double> sum;  // [position in the spectrum]
    std::vector<int> good;    // [position in the spectrum]
    Index bad = 0;
  };

  Range window(Index number) const;
  void add_window(SampleReader& reader, Index number, Tally& tally) const;
  void repair(SampleReader& reader, Index number, std::span<std::byte> packed) const;
  /// Channel means from windows spread through the file, for a window with no good sample.
  const std::vector<float>& file_levels(SampleReader& reader) const;

  Index channels_;
  Index spectra_;
  Index window_spectra_;

  mutable std::mutex mutex_;
  mutable std::vector<float> file_levels_;  // Empty until first needed, and then constant.
  mutable std::vector<bool> counted_;       // [window]
  mutable Index replaced_ = 0;
};

}  // namespace stretto
