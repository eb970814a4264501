// Opens the input of dedisp, prepsubband or prepdata: raw data, sub-bands or a time series.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stretto/formats/dedisp/prepared_data.hpp"
#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

enum class InputKind { raw, subbands, series };

class DedispersionInput {
 public:
  /// Throws InputError. If the input is not raw data, an override that needs raw data throws
  /// UsageError, or is only a warning if PRESTO ignores it too.
  DedispersionInput(InputKind kind, const std::vector<Path>& paths, const RawOverrides& overrides,
                    const WarningHandler& warn);

  InputKind kind() const { return kind_; }
  const RawSource& source() const;
  /// Returns null unless the input is raw data.
  const RawData* raw() const { return raw_ ? &*raw_ : nullptr; }
  /// The file to name in messages.
  const Path& path() const { return path_; }
  const Inf& inf() const { return inf_; }

  /// The number of spectra that PRESTO reads and clips at a time.
  Index presto_block_spectra() const { return presto_block_spectra_; }
  /// The number of spectra that PRESTO would dedisperse at a time: the fewest whole blocks that
  /// exceed the dispersion sweep at `highest_dm`. PRESTO rounds -start down to a multiple of this.
  Index presto_work_spectra(double highest_dm) const;

 private:
  InputKind kind_;
  std::optional<RawData> raw_;
  std::unique_ptr<PreparedData> prepared_;
  Path path_;
  Inf inf_;
  Index presto_block_spectra_ = 0;
};

}  // namespace stretto
