// The folder of one search. Several processes may work in it at once, and any may be killed.
#pragma once

#include <string>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/digest.hpp"
#include "stretto/formats/beam/beam_files.hpp"

namespace stretto {

inline constexpr const char* kMaskFolder = "mask";

class SearchFolder {
 public:
  /// Makes the folder this search's. Throws InputError if it holds another's work or, with
  /// `must_exist`, if it is no search's; and OutputError.
  SearchFolder(Path path, const std::vector<Detail>& identity, const Provenance& provenance,
               bool must_exist);

  const Path& path() const { return path_; }
  /// Makes it if need be. Throws OutputError.
  Path subfolder(const char* name) const;

  /// Passes are valid only with the mask that they were made with. Call this before the next two.
  void bind_mask(const std::string& digest);

  /// Several threads may call it at once. Throws OutputError.
  void save(const PassResult& pass) const;
  /// Sorted: those that have any of `wanted`, among the plan's `trials`. They may overlap. One that
  /// cannot be used goes to `warn`.
  std::vector<PassResult> load(Range wanted, Index trials, const WarningHandler& warn) const;

  /// Writes a file in it, whole or not at all. Throws OutputError.
  void write(const Path& name, FileKind kind, std::string_view text) const;

 private:
  Path path_;
  Digest id_;
};

/// Puts them in the order of their trials.
void sort_passes(std::vector<PassResult>& passes);

/// The ascending stretches of `wanted` that are in none of `passes`, which are sorted.
std::vector<Range> missing_trials(Range wanted, const std::vector<PassResult>& passes);

}  // namespace stretto
