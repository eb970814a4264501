#include "raw/encoded_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "raw/sample_reader.hpp"

namespace stretto {
namespace {

/// Such terms give no value that FloatRepair would replace. NaN is not moderate.
bool is_moderate(const ChannelScale& channel) {
  return std::ranges::all_of(std::array{channel.zero, channel.scales[0], channel.scales[1],
                                        channel.offsets[0], channel.offsets[1], channel.weight},
                             [](float term) { return std::abs(term) < 0x1p30F; });
}

EncodedLayout layout_of(const StoredSamples& samples) {
  return {samples.channels, samples.polarisations, samples.used,
          samples.bits,     samples.is_signed,     samples.high_bits_first};
}

}  // namespace

bool EncodedFiles::suit(std::span<const RawFile> files, const RawLayout& presented) {
  const StoredSamples& samples = files.front().info.samples;
  return (presented.type == SampleType::f32 || samples.used.size() > 1) && samples.bits <= 8 &&
         samples.spectrum_bits() % 8 == 0 &&
         samples.spectrum_bits() / 8 <= presented.spectrum_bytes() &&
         std::ranges::all_of(files,
                             [&](const RawFile& file) { return file.info.samples == samples; });
}

EncodedFiles::EncodedFiles(std::span<const RawFile> files, std::span<const Segment> segments,
                           const RawLayout& presented)
    : files_(files),
      segments_(segments),
      presented_(presented),
      layout_(layout_of(files.front().info.samples)) {}

const Segment& EncodedFiles::segment_of(Range spectra) const {
  const auto segment = segment_from(segments_, spectra.begin);
  require(segment != segments_.end() && intersect(segment->spectra, spectra) == spectra,
          "the spectra must lie in one stretch");
  return *segment;
}

ScaledStretch EncodedFiles::stretch_at(Index spectrum) const {
  const Segment& segment = segment_of({spectrum, spectrum + 1});
  const RawFile& file = files_[segment.file];
  const Index length = file.info.subint_spectra;
  const Index stored = segment.stored({spectrum, spectrum + 1}).begin;
  const Index first = spectrum - stored % length;
  ScaledStretch stretch{intersect({first, first + length}, segment.spectra),
                        SampleReader(file, presented_).read_scales(stored / length)};
  if (!std::ranges::all_of(stretch.channels, is_moderate)) {
    stretch.channels.clear();
  }
  return stretch;
}

void EncodedFiles::read(Range spectra, std::span<std::byte> encoded) const {
  require(std::ssize(encoded) == spectra.size() * layout_.spectrum_bytes(),
          "the buffer must fit the spectra");
  const Segment& segment = segment_of(spectra);
  const RawFile& file = files_[segment.file];
  InputFile(file.info.path, file.version)
      .read(file.byte_of(segment.stored(spectra).begin), encoded);
}

}  // namespace stretto
