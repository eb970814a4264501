// The files of a RawData, before their samples are scaled and their polarisations summed.
#pragma once

#include <span>

#include "raw/raw_file.hpp"
#include "stretto/raw/encoded_source.hpp"

namespace stretto {

class EncodedFiles final : public EncodedSource {
 public:
  /// Whether the files need such work to give spectra of `presented`, and are no larger than those.
  static bool suit(std::span<const RawFile> files, const RawLayout& presented);

  /// It keeps its arguments.
  EncodedFiles(std::span<const RawFile> files, std::span<const Segment> segments,
               const RawLayout& presented);

  const EncodedLayout& layout() const override { return layout_; }
  ScaledStretch stretch_at(Index spectrum) const override;
  void read(Range spectra, std::span<std::byte> encoded) const override;

 private:
  const Segment& segment_of(Range spectra) const;

  std::span<const RawFile> files_;
  std::span<const Segment> segments_;
  const RawLayout& presented_;
  EncodedLayout layout_;
};

}  // namespace stretto
