#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "raw/sample_reader.hpp"

namespace stretto {

/// Reads one file as floats, and replaces those that would spoil a sum. The file is cut into fixed
/// windows, and a bad sample becomes the mean of its channel's good ones in its window. Neither
/// that value nor the count depends on how the reads are cut or ordered. Any thread may call it.
class FloatRepair {
 public:
  FloatRepair(const RawFile& file, const RawLayout& layout);

  /// As SampleReader::read.
  void read(SampleReader& reader, Range stored, std::span<std::byte> packed) const;

  /// The bad samples in all the windows in which read() has met one.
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
  /// For a channel with nothing good in a window: its mean over windows from all through the file.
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
