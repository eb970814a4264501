// The data that dedisp, prepsubband or prepdata was given.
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
  /// Throws InputError, and UsageError for overrides that only raw data can take. Those that PRESTO
  /// too passes over draw a warning.
  DedispersionInput(InputKind kind, const std::vector<Path>& paths, const RawOverrides& overrides,
                    const WarningHandler& warn);

  InputKind kind() const { return kind_; }
  const RawSource& source() const;
  /// Null unless the data are raw.
  const RawData* raw() const { return raw_ ? &*raw_ : nullptr; }
  /// The file to name in messages.
  const Path& path() const { return path_; }
  const Inf& inf() const { return inf_; }

  /// The spectra that PRESTO reads, and clips, at a time.
  Index presto_block_spectra() const { return presto_block_spectra_; }
  /// The spectra that PRESTO would take at a time for DMs up to this one: whole blocks that hold a
  /// sweep. Its -start falls on a multiple of them.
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
