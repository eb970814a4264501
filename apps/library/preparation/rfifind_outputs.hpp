// Writes rfifind's output files.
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

/// Returns ROOT_rfifind followed by a suffix such as ".mask".
Path rfifind_path(const std::string& root, const char* suffix);

class RfifindOutputs {
 public:
  /// Opens the files, so that an unwritable one fails before any computing. Throws OutputError.
  RfifindOutputs(const std::string& root, const RawData& raw);

  /// Writes every file except the plots. No file gets its final name until all are written, and the
  /// .mask gets it last.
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
