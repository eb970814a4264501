// Reads the outputs of prepdata and prepsubband as raw data, so that they can be processed again.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stretto/formats/series/inf.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// Its shape has no gaps: the breaks that the .inf lists are padded in the files, and read as data.
class PreparedData : public RawSource {
 public:
  /// Its channels are those of the raw data that the files were made from.
  virtual const Inf& inf() const = 0;
};

/// A .dat, .sdat or .tim, as one channel at the top of its band. Throws InputError.
std::unique_ptr<PreparedData> open_series_data(const Path& path, const WarningHandler& warn);

/// All of ROOT.sub00, ROOT.sub01 and so on, in any order, with or without their ROOT.sub.inf. Each
/// is a channel, at the frequency of its own highest one. Throws InputError.
std::unique_ptr<PreparedData> open_subband_data(const std::vector<Path>& paths,
                                                const WarningHandler& warn);

/// Whether the suffix is one that open_series_data() takes.
bool names_series(const Path& path);
/// Whether the path is that of a sub-band or of a .sub.inf.
bool names_subband(const Path& path);

/// ROOT.sub07, with as many digits as the last of `subbands` needs.
std::string subband_name(const std::string& root, Index subband, Index subbands);

}  // namespace stretto
