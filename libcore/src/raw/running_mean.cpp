#include "stretto/raw/running_mean.hpp"

#include <cstring>

#include "stretto/base/error.hpp"

namespace stretto {

RunningMeanRemoved::RunningMeanRemoved(const RawSource& source, Index reach)
    : source_(source), shape_(source.shape()) {
  require(shape_.gaps.empty(), "a running mean needs every sample");
  const Index channels = shape_.layout.channels;
  shape_.layout = {.channels = shape_.layout.channels, .type = SampleType::f32};
  const auto spectra_of = [&](Range blocks) {
    return intersect({blocks.begin * kBlockSpectra, blocks.end * kBlockSpectra},
                     {0, shape_.spectra});
  };
  const Index blocks = ceil_div(shape_.spectra, kBlockSpectra);
  std::vector<double> sums(blocks * channels);
  for (Index block = 0; block < blocks; ++block) {
    const std::vector<float> values = read_values(spectra_of({block, block + 1}));
    for (Index i = 0; i < std::ssize(values); ++i) {
      sums[block * channels + i % channels] += values[i];
    }
  }
  for (Index i = 0; i < blocks * channels; ++i) {
    const Range near = intersect({i / channels - reach, i / channels + reach + 1}, {0, blocks});
    double sum = 0.0;
    for (Index block = near.begin; block < near.end; ++block) {
      sum += sums[block * channels + i % channels];
    }
    means_.push_back(static_cast<float>(sum / static_cast<double>(spectra_of(near).size())));
  }
}

/// [spectrum][channel]
std::vector<float> RunningMeanRemoved::read_values(Range spectra) const {
  const RawLayout& layout = source_.shape().layout;
  std::vector<std::byte> packed(spectra.size() * layout.spectrum_bytes());
  source_.read(spectra, packed);
  std::vector<float> values(spectra.size() * layout.channels);
  for (Index i = 0; i < spectra.size(); ++i) {
    unpack_spectrum(layout,
                    std::span(packed).subspan(i * layout.spectrum_bytes(), layout.spectrum_bytes()),
                    std::span(values).subspan(i * layout.channels, layout.channels));
  }
  return values;
}

void RunningMeanRemoved::read(Range spectra, std::span<std::byte> packed) const {
  const Index channels = shape_.layout.channels;
  std::vector<float> values = read_values(spectra);
  for (Index i = 0; i < std::ssize(values); ++i) {
    values[i] -= means_[(spectra.begin + i / channels) / kBlockSpectra * channels + i % channels];
  }
  std::memcpy(packed.data(), values.data(), values.size() * sizeof(float));
}

}  // namespace stretto
