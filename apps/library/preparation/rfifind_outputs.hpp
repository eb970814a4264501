// What rfifind writes.
#pragma once

#include <string>

#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

struct Findings {
  const CellStatistics& statistics;
  const Flagging& flagging;
  const RfiMask& mask;
};

/// ROOT_rfifind, with a suffix such as ".mask".
Path rfifind_path(const std::string& root, const char* suffix);

class RfifindOutputs {
 public:
  /// Finds out before the work whether the files can be made. Throws OutputError.
  RfifindOutputs(const std::string& root, const RawData& raw);

  /// Writes all but the plots. No file takes its name before all are written, and the .mask is
  /// last.
  void commit(const Findings& findings);

 private:
  OutputFile inf_;
  OutputFile statistics_;
  OutputFile flags_;
  OutputFile periodicities_;
  OutputFile mask_;
};

/// Draws the .png and the .ps of a mask. A failure is only a warning.
void plot_mask(const std::string& root, const RawData& raw, const Findings& findings,
               const WarningHandler& warn);

}  // namespace stretto
