// A folded candidate as PRESTO's .pfd and .bestprof, and as the page by which people judge it.
#pragma once

#include <string>

#include "stretto/fold/fold_targets.hpp"
#include "stretto/formats/plot/figure.hpp"
#include "stretto/formats/series/inf.hpp"

namespace stretto {

/// What a fold's page shows beyond the fold itself.
struct FoldPage {
  std::string known = {};  ///< The pulsar that it is.
  /// If there are any, they replace the cuts through the search in period and p-dot.
  std::vector<Sighting> sightings = {};
  bool scales_parts = false;  ///< Each row of a grey panel has its own scale.
};

/// Everything that the files record about one fold.
struct FoldRecord : SearchedFold {
  std::string input_name;  ///< Without its folder.
  std::string candidate;
  std::string pfd_name;
  const Inf& inf;  ///< Describes the input. Its `samples` is the number available for folding.
  const FoldPage& page;
};

/// A .pfd assumes equal sub-bands. If the lowest has fewer channels, the header extends it below
/// the band, so that each sub-band's top channel has its true frequency. A band with gaps is
/// described as an even band between the same ends, and its profiles are rotated to match.
std::string format_pfd(const FoldRecord& record);

/// The size of a .pfd, not counting the four names in its header.
Index pfd_bytes(int subints, int subbands, int bins, const FoldGrid& grid);

std::string format_bestprof(const FoldRecord& record);

Figure fold_figure(const FoldRecord& record);

}  // namespace stretto
