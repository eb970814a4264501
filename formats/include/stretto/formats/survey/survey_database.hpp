// A survey's beams, signals and labels, in one SQLite file. schema.sql has its tables.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stretto/formats/survey/beam_folder.hpp"

namespace stretto {

/// Throws InputError if the file is not a survey that this release can read, and OutputError.
class SurveyDatabase {
 public:
  /// A reader sees one state of the file for as long as it lives. Only one process can write; it
  /// changes nothing until commit().
  enum class Access { read, write, create };

  SurveyDatabase(const Path& path, Access access);
  SurveyDatabase(const SurveyDatabase&) = delete;
  SurveyDatabase& operator=(const SurveyDatabase&) = delete;
  ~SurveyDatabase();

  /// The beams by their folders, which are paths to open.
  std::vector<SurveyBeam> beams() const;
  /// Leaves out the single pulses of listed pulsars.
  Survey load() const;
  std::vector<ZapBand> tones() const;
  SignalRecord record(Index signal_id) const;
  /// Fills the first rows. It is fastest if the ids ascend.
  void read_rows(std::span<const Index> signal_ids, std::span<CandidateRow> rows) const;
  /// The folder's fingerprint_of() when it was stored, or "".
  std::string stored_fingerprint(const Path& folder) const;

  /// Replaces what was known of the folder. One that cannot be read any more keeps its signals.
  void store(const BeamFolder& folder, const std::string& fingerprint);
  /// Returns whether the folder was in the survey. Its labels stay.
  bool remove(const Path& folder);
  void add_labels(std::span<const SurveyLabel> labels);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stretto
