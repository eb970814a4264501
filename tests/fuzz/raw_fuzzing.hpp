#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "fuzzing.hpp"
#include "stretto/formats/raw/raw_data.hpp"

namespace stretto::fuzz {

/// Opens raw data, reads the start of each recorded stretch, and checks what RawSource promises.
inline void read_raw_file(const Path& path) {
  constexpr Index kMaxInputSpectra = 64;
  const RawData data({path}, {}, ignore_warnings);
  const RawShape& shape = data.shape();
  require(shape.spectra > 0 && shape.sample_time_s > 0 && std::isfinite(shape.sample_time_s),
          "the data have a duration");
  require(std::ssize(shape.freq_mhz) == shape.layout.channels && shape.freq_mhz.front() > 0 &&
              std::is_sorted(shape.freq_mhz.begin(), shape.freq_mhz.end()) &&
              std::isfinite(shape.freq_mhz.back()),
          "each channel has a frequency, and they rise");

  std::vector<Range> gaps = shape.gaps;
  gaps.push_back({shape.spectra, shape.spectra});
  std::vector<float> values(shape.layout.channels);
  const Index spectrum_bytes = shape.layout.spectrum_bytes();
  Index first = 0;
  for (const Range& gap : gaps) {
    require(first < gap.begin && gap.begin <= gap.end, "gaps are in order, apart and interior");
    const Index count = std::min(gap.begin - first, kMaxInputSpectra);
    std::vector<std::byte> packed(count * spectrum_bytes);
    data.read({first, first + count}, packed);
    for (Index spectrum = 0; spectrum < count; ++spectrum) {
      unpack_spectrum(shape.layout,
                      std::span(packed).subspan(spectrum * spectrum_bytes, spectrum_bytes), values);
      require(std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); }),
              "every sample is finite");
    }
    first = gap.end;
  }
}

}  // namespace stretto::fuzz
