#include "stretto/raw/filled_source.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

std::vector<double> channel_means(const RawSource& source, Range spectra) {
  const RawLayout& layout = source.shape().layout;
  const Index bytes = layout.spectrum_bytes();
  const Index step = std::max<Index>(1, kMebibyte / 4 / bytes);
  std::vector<std::byte> packed(step * bytes);
  std::vector<float> values(layout.channels);
  std::vector<double> means(layout.channels);
  for (Index first = spectra.begin; first < spectra.end; first += step) {
    const Range piece = intersect({first, first + step}, spectra);
    source.read(piece, std::span(packed).first(piece.size() * bytes));
    for (Index i = 0; i < piece.size(); ++i) {
      unpack_spectrum(layout, std::span(packed).subspan(i * bytes, bytes), values);
      std::transform(means.begin(), means.end(), values.begin(), means.begin(), std::plus<>());
    }
  }
  for (double& mean : means) {
    mean /= static_cast<double>(spectra.size());
  }
  return means;
}

}  // namespace

std::vector<std::byte> pack_levels(const RawLayout& layout, const std::vector<double>& means) {
  std::vector<float> levels(means.begin(), means.end());
  if (layout.type != SampleType::f32) {
    double error = 0.0;
    for (int channel = 0; channel < layout.channels; ++channel) {
      const double level = std::floor(means[channel] + error + 0.5);
      error += means[channel] - level;
      levels[channel] = static_cast<float>(level);
    }
  }
  std::vector<std::byte> spectrum(layout.spectrum_bytes());
  pack_spectrum(layout, levels, spectrum);
  return spectrum;
}

FilledSource::FilledSource(const RawSource& source)
    : source_(source), stretches_(source.shape().gaps.size() + 1) {
  const RawShape& shape = source.shape();
  Index first = 0;
  for (std::size_t i = 0; i < stretches_.size(); ++i) {
    const Range gap = i < shape.gaps.size()
                          ? shape.gaps[i]
                          : Range{shape.spectra, std::numeric_limits<Index>::max()};
    require(first < gap.begin, "gaps must be ascending, apart and interior");
    stretches_[i].recorded = {first, gap.begin};
    stretches_[i].missing = gap;
    first = gap.end;
  }
}

const std::vector<std::byte>& FilledSource::filler_of(const Stretch& stretch) const {
  const std::lock_guard lock(stretch.mutex);
  if (stretch.filler.empty()) {
    const Index end = stretch.recorded.end;
    const Range last = intersect(stretch.recorded, {end - kLevelSpectra, end});
    stretch.filler = pack_levels(source_.shape().layout, channel_means(source_, last));
  }
  return stretch.filler;
}

void FilledSource::read(Range spectra, std::span<std::byte> packed) const {
  const Index bytes = source_.shape().layout.spectrum_bytes();
  require(std::ssize(packed) == spectra.size() * bytes, "the buffer must fit the spectra");
  const auto from = [&](Index spectrum) {
    return packed.subspan((spectrum - spectra.begin) * bytes);
  };
  for (const Stretch& stretch : stretches_) {
    if (const Range recorded = intersect(stretch.recorded, spectra); !recorded.empty()) {
      source_.read(recorded, from(recorded.begin).first(recorded.size() * bytes));
    }
    if (const Range missing = intersect(stretch.missing, spectra); !missing.empty()) {
      const std::vector<std::byte>& filler = filler_of(stretch);
      for (Index spectrum = missing.begin; spectrum < missing.end; ++spectrum) {
        std::copy(filler.begin(), filler.end(), from(spectrum).begin());
      }
    }
  }
}

FilledSource::Run FilledSource::run_from(Index first) const {
  const Stretch& own = *std::ranges::upper_bound(
      stretches_, first, {}, [](const Stretch& stretch) { return stretch.missing.end; });
  const bool is_recorded = first < own.recorded.end;
  return {{first, is_recorded ? own.recorded.end : own.missing.end}, is_recorded};
}

}  // namespace stretto
