// A folded candidate as PRESTO's .pfd and .bestprof, and as the page by which people judge it.
#pragma once

#include <optional>
#include <string>

#include "stretto/fold/fold_targets.hpp"
#include "stretto/formats/plot/figure.hpp"
#include "stretto/formats/series/inf.hpp"

namespace stretto {

/// All that the files say about one fold.
struct FoldRecord : SearchedFold {
  std::string input_name;  ///< Without its folder.
  std::string candidate;
  std::string pfd_name;
  const Inf& inf;  ///< Of the input. Its `samples` are those that could have been folded.
};

/// A .pfd takes its sub-bands to be alike. If the lowest is short of channels, it is described as
/// reaching below the band, so that each one's top channel has its true frequency. A band with gaps
/// is described as an even one between the same ends, with its profiles turned to match.
std::string format_pfd(const FoldRecord& record);

/// The size of a .pfd, less its four names.
Index pfd_bytes(int subints, int subbands, int bins, const FoldGrid& grid);

std::string format_bestprof(const FoldRecord& record);

Figure fold_figure(const FoldRecord& record);

}  // namespace stretto
