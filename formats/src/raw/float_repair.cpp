#include "raw/float_repair.hpp"

#include <algorithm>
#include <cmath>

namespace stretto {
namespace {

/// A sum of kMaxChannels * kMaxDownsample samples below this cannot overflow a float.
constexpr float kMaxGoodValue = 0x1p96F;
constexpr Index kWindowsForFileLevels = 32;

bool is_good(float value) {
  return std::abs(value) < kMaxGoodValue;
}

bool all_good(std::span<const std::byte> bytes) {
  int bad = 0;  // With no early exit, the loop vectorises.
  for (Index i = 0; i < std::ssize(bytes) / kBytes<float>; ++i) {
    bad |= is_good(load<float>(bytes.data(), i)) ? 0 : 1;
  }
  return bad == 0;
}

}  // namespace

FloatRepair::FloatRepair(const RawFile& file, const RawLayout& layout)
    : channels_(layout.channels),
      spectra_(file.info.spectra),
      window_spectra_(std::clamp<Index>(kMebibyte / layout.spectrum_bytes(), 32, 256)) {}

Range FloatRepair::window(Index number) const {
  return {number * window_spectra_, std::min(spectra_, (number + 1) * window_spectra_)};
}

void FloatRepair::read(SampleReader& reader, Range stored, std::span<std::byte> packed) const {
  const Index spectrum_bytes = channels_ * kBytes<float>;
  for (Index number = stored.begin / window_spectra_; number * window_spectra_ < stored.end;
       ++number) {
    const Range part = intersect(stored, window(number));
    const std::span<std::byte> bytes =
        packed.subspan((part.begin - stored.begin) * spectrum_bytes, part.size() * spectrum_bytes);
    reader.read(part, bytes);
    if (!all_good(bytes)) {
      repair(reader, number, bytes);
    }
  }
}

void FloatRepair::add_window(SampleReader& reader, Index number, Tally& tally) const {
  std::vector<float> values(window(number).size() * channels_);
  reader.read(window(number), std::as_writable_bytes(std::span(values)));
  tally.sum.resize(channels_);
  tally.good.resize(channels_);
  for (Index first = 0; first < std::ssize(values); first += channels_) {
    for (Index c = 0; c < channels_; ++c) {
      const bool good = is_good(values[first + c]);
      tally.sum[c] += good ? values[first + c] : 0.0F;
      tally.good[c] += good ? 1 : 0;
      tally.bad += good ? 0 : 1;
    }
  }
}

void FloatRepair::repair(SampleReader& reader, Index number, std::span<std::byte> packed) const {
  Tally tally;
  add_window(reader, number, tally);
  const Index spectra = std::ssize(packed) / (channels_ * kBytes<float>);
  for (Index c = 0; c < channels_; ++c) {
    if (tally.good[c] == window(number).size()) {
      continue;
    }
    const float level = tally.good[c] > 0 ? static_cast<float>(tally.sum[c] / tally.good[c])
                                          : file_levels(reader)[c];
    for (Index i = c; i < spectra * channels_; i += channels_) {
      if (!is_good(load<float>(packed.data(), i))) {
        store(packed.data(), i, level);
      }
    }
  }
  const std::lock_guard lock(mutex_);
  counted_.resize(std::max(std::ssize(counted_), number + 1));
  if (!counted_[number]) {
    counted_[number] = true;
    replaced_ += tally.bad;
  }
}

const std::vector<float>& FloatRepair::file_levels(SampleReader& reader) const {
  const std::lock_guard lock(mutex_);
  if (file_levels_.empty()) {
    Tally tally;
    const Index windows = ceil_div(spectra_, window_spectra_);
    for (Index number = 0; number < windows; number += ceil_div(windows, kWindowsForFileLevels)) {
      add_window(reader, number, tally);
    }
    for (Index c = 0; c < channels_; ++c) {
      file_levels_.push_back(static_cast<float>(tally.sum[c] / std::max(1, tally.good[c])));
    }
  }
  return file_levels_;
}

Index FloatRepair::replaced() const {
  const std::lock_guard lock(mutex_);
  return replaced_;
}

}  // namespace stretto
