// What rfifind writes and prints.
#pragma once

#include <string>

#include "common/cli/console.hpp"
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
  RfifindOutputs(std::string root, const RawData& raw);

  /// Writes all but the plots. No file takes its name before all are written, and the .mask is
  /// last.
  void commit(const Findings& findings);
  /// After commit(). A failure is only a warning.
  void plot(const Findings& findings, const WarningHandler& warn) const;

 private:
  std::string root_;
  const RawData& raw_;
  OutputFile inf_;
  OutputFile statistics_;
  OutputFile flags_;
  OutputFile periodicities_;
  OutputFile mask_;
};

/// PRESTO's counts of cells, which it calls intervals, and then those of whole channels and
/// intervals.
void print_summary(const Findings& findings, Console& console);

}  // namespace stretto
