#include "stretto/formats/survey/survey_database.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <optional>
#include <system_error>
#include <unordered_map>

#include "survey/sqlite.hpp"
#include "survey_schema.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

constexpr Index kApplicationId = 0x53747274;  // "Strt"
constexpr Index kSchemaVersion = 1;
/// Readers and a writer's commits take turns, and wait this long for each other.
constexpr int kWait_ms = 120'000;

constexpr const char* kBeamColumns =
    "name, source, telescope, ra_deg, dec_deg, start_mjd, duration_s, low_mhz, high_mhz, "
    "width_deg, velocity, low_dm, high_dm, masked_fraction";

/// Without a fold, a search's grid and harmonics stand in for the errors and the width.
constexpr const char* kLoadSignals = R"(
  SELECT id, beam_id, rank, kind = 'burst', role = 'rejected',
    coalesce(nature = 'dispersed',
             role = 'candidate' AND near_dm_zero IS NOT 1 AND
               coalesce(fold_dm > 3 * fold_dm_error, dm > 5)),
    frequency_hz,
    coalesce(period_error_s * frequency_hz * frequency_hz, 0.25 / harmonics / duration_s),
    start_mjd, duration_s, coalesce(duty_cycle, 0.5 / harmonics), coalesce(fold_dm, dm),
    coalesce(dm_error, fold_dm_error), coalesce(fold_snr, sigma), known
  FROM signals WHERE role != 'pulse' AND nature IS NOT 'absent' AND duration_s > 0 AND
    (kind = 'burst' OR frequency_hz > 0) ORDER BY id)";

std::string row_columns() {
  return fmt::format("{}", fmt::join(CandidateRow::columns(), ", "));
}

std::string placeholders(std::size_t count) {
  return fmt::format("{}", fmt::join(std::vector(count, '?'), ", "));
}

const char* kind_name(bool is_burst) {
  return is_burst ? "burst" : "periodic";
}

/// The path with no links, dots or final slash.
Path resolved(const Path& path) {
  std::error_code unreadable;
  const Path full = fs::weakly_canonical(fs::absolute(path, unreadable), unreadable);
  return unreadable ? path : (full / "x").parent_path();
}

void read_cells(const SqlStatement& query, int first_column, CandidateRow& row) {
  for (TableCell& cell : row.cells) {
    cell = query.cell(first_column++);
  }
}

Path checked(const Path& path, SurveyDatabase::Access access) {
  if (access == SurveyDatabase::Access::create) {
    check_replaceable(path, FileKind::survey);
  } else {
    const InputFile exists(path);
  }
  return path;
}

}  // namespace

struct SurveyDatabase::State {
  State(const Path& path, Access access)
      : sql(checked(path, access), access == Access::create, kWait_ms),
        home(resolved(path).parent_path()) {}

  /// Returns whether the file is still empty.
  bool check_version() const {
    if (sql.integer("SELECT count(*) FROM sqlite_master") == 0) {
      return true;
    }
    if (sql.integer("PRAGMA application_id") != kApplicationId) {
      throw InputError(sql.path(), "is a database, but not a survey");
    }
    if (const Index version = sql.integer("PRAGMA user_version"); version != kSchemaVersion) {
      throw InputError(sql.path(),
                       fmt::format("is a survey of version {}, and this release reads version {}",
                                   version, kSchemaVersion));
    }
    return false;
  }

  /// A writer holds an empty second database, so that readers can use the first between its
  /// commits. The system lets go of it when the process dies.
  void become_writer() {
    try {
      lock.emplace(resolved(sql.path()) += "-lock", true, 0)
          .execute("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    } catch (const DatabaseBusy&) {
      throw OutputError(sql.path(),
                        "another psrsurvey is writing to it; a survey takes one writer "
                        "at a time, so add the beams in one job after the searches");
    }
    sql.execute("PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536; BEGIN IMMEDIATE");
  }

  /// A survey can then be moved together with its beams.
  std::string stored_name(const Path& folder) const {
    const Path full = resolved(folder);
    const Path relative = full.lexically_relative(home);
    return relative.empty() || *relative.begin() == ".." ? full : relative;
  }

  void store_signals(Index beam_id, const BeamFolder& folder) const;

  SqlConnection sql;
  Path home;
  std::optional<SqlConnection> lock;
};

SurveyDatabase::SurveyDatabase(const Path& path, Access access)
    : state_(std::make_unique<State>(path, access)) {
  if (state_->check_version() && access != Access::create) {
    throw InputError(path, "holds no survey yet; psrsurvey add makes one");
  }
  if (access == Access::read) {
    state_->sql.execute("BEGIN");
    return;
  }
  state_->become_writer();
  if (state_->check_version()) {
    state_->sql.execute(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                    kSurveySchema, kApplicationId, kSchemaVersion));
  }
}

SurveyDatabase::~SurveyDatabase() = default;

void SurveyDatabase::commit() {
  state_->sql.execute("COMMIT; BEGIN IMMEDIATE");
}

std::vector<SurveyBeam> SurveyDatabase::beams() const {
  SqlStatement query(state_->sql,
                     fmt::format("SELECT id, folder, state, problem, {} FROM beams ORDER BY folder",
                                 kBeamColumns));
  std::vector<SurveyBeam> beams;
  while (query.next()) {
    const std::string state = query.text(2);
    const bool has_mask = std::holds_alternative<double>(query.cell(17));
    beams.push_back({query.integer(0),
                     state_->home / query.text(1),
                     state == name_of(BeamState::finished)  ? BeamState::finished
                     : state == name_of(BeamState::missing) ? BeamState::missing
                                                            : BeamState::failed,
                     query.text(3),
                     query.text(4),
                     query.text(5),
                     query.text(6),
                     {query.number(7), query.number(8)},
                     query.number(9),
                     query.number(10),
                     query.number(11),
                     query.number(12),
                     query.number(13),
                     query.number(14),
                     query.number(15),
                     query.number(16),
                     has_mask ? std::optional(query.number(17)) : std::nullopt});
  }
  return beams;
}

Survey SurveyDatabase::load() const {
  Survey survey{beams(), {}, {}};
  std::unordered_map<Index, int> places;
  for (const SurveyBeam& beam : survey.beams) {
    places.emplace(beam.id, places.size());
  }
  for (SqlStatement query(state_->sql, kLoadSignals); query.next();) {
    // A user's own SQL may have deleted a beam without its signals.
    if (const auto beam = places.find(query.integer(1)); beam != places.end()) {
      survey.signals.push_back({query.integer(0), beam->second, static_cast<int>(query.integer(2)),
                                query.integer(3) != 0, query.integer(4) != 0, query.integer(5) != 0,
                                query.number(6), query.number(7), query.number(8), query.number(9),
                                query.number(10), query.number(11), query.number(12),
                                query.number(13), query.text(14)});
    }
  }
  SqlStatement labels(state_->sql,
                      "SELECT kind = 'burst', start_mjd, ra_deg, dec_deg, value, dm, label FROM "
                      "labels ORDER BY id");
  while (labels.next()) {
    survey.labels.push_back({labels.integer(0) != 0,
                             labels.number(1),
                             {labels.number(2), labels.number(3)},
                             labels.number(4),
                             labels.number(5),
                             labels.text(6)});
  }
  return survey;
}

std::vector<ZapBand> SurveyDatabase::tones() const {
  std::vector<ZapBand> tones;
  for (SqlStatement query(state_->sql, "SELECT frequency_hz, width_hz FROM tones"); query.next();) {
    tones.push_back({query.number(0), query.number(1)});
  }
  return tones;
}

SignalRecord SurveyDatabase::record(Index signal_id) const {
  SqlStatement query(
      state_->sql,
      fmt::format("SELECT kind = 'burst', role = 'rejected', {} FROM signals WHERE id = ?",
                  row_columns()));
  require(query.with({signal_id}).next(), "a signal must be in the survey");
  SignalRecord record{query.integer(0) != 0, query.integer(1) != 0 ? SignalRecord::Role::rejected
                                                                   : SignalRecord::Role::candidate};
  read_cells(query, 2, record.row);
  SqlStatement harmonics(state_->sql,
                         "SELECT period_s, dm, sigma FROM harmonics WHERE signal_id = ?");
  for (harmonics.with({signal_id}); harmonics.next();) {
    record.harmonics.push_back({harmonics.number(0), harmonics.number(1), harmonics.number(2)});
  }
  return record;
}

void SurveyDatabase::read_rows(std::span<const Index> signal_ids,
                               std::span<CandidateRow> rows) const {
  SqlStatement query(state_->sql,
                     fmt::format("SELECT {} FROM signals WHERE id = ?", row_columns()));
  for (std::size_t place = 0; place < signal_ids.size(); ++place) {
    require(query.with({signal_ids[place]}).next(), "a signal must be in the survey");
    read_cells(query, 0, rows[place]);
  }
}

std::string SurveyDatabase::stored_fingerprint(const Path& folder) const {
  SqlStatement query(state_->sql, "SELECT fingerprint FROM beams WHERE folder = ?");
  return query.with({state_->stored_name(folder)}).next() ? query.text(0) : "";
}

void SurveyDatabase::State::store_signals(Index beam_id, const BeamFolder& folder) const {
  SqlStatement(sql, "DELETE FROM signals WHERE beam_id = ?").with({beam_id}).next();
  SqlStatement(sql, "DELETE FROM tones WHERE beam_id = ?").with({beam_id}).next();
  SqlStatement signals(
      sql, fmt::format("INSERT INTO signals (beam_id, kind, role, {}) VALUES ({})", row_columns(),
                       placeholders(3 + CandidateRow::columns().size())));
  SqlStatement harmonics(sql, "INSERT INTO harmonics VALUES (?, ?, ?, ?)");
  for (const SignalRecord& signal : folder.signals) {
    std::vector<TableCell> cells = {beam_id, kind_name(signal.is_burst),
                                    std::string(name_of(signal.role))};
    cells.insert(cells.end(), signal.row.cells.begin(), signal.row.cells.end());
    signals.with(cells).next();
    const Index signal_id = sql.last_row_id();
    for (const HarmonicRecord& one : signal.harmonics) {
      harmonics.with({signal_id, one.period_s, one.dm, one.sigma}).next();
    }
  }
  SqlStatement tones(sql, "INSERT INTO tones VALUES (?, ?, ?)");
  for (const ZapBand& tone : folder.tones) {
    tones.with({beam_id, tone.freq_hz, tone.width_hz}).next();
  }
}

void SurveyDatabase::store(const BeamFolder& folder, const std::string& fingerprint) {
  const SqlConnection& sql = state_->sql;
  const SurveyBeam& beam = folder.beam;
  const std::string name = state_->stored_name(beam.folder);
  SqlStatement find(sql, "SELECT id FROM beams WHERE folder = ?");
  const bool is_new = !find.with({name}).next();
  SqlStatement(
      sql, is_new ? "INSERT INTO beams (fingerprint, state, problem, folder) VALUES (?, ?, ?, ?)"
                  : "UPDATE beams SET (fingerprint, state, problem) = (?, ?, ?) WHERE folder = ?")
      .with({fingerprint, std::string(name_of(beam.state)), beam.problem, name})
      .next();
  const Index id = is_new ? sql.last_row_id() : find.integer(0);
  if (!is_new && beam.state != BeamState::finished && folder.signals.empty()) {
    return;
  }
  const std::vector<TableCell> cells = {beam.name,
                                        beam.source,
                                        beam.telescope,
                                        beam.position.ra_deg,
                                        beam.position.dec_deg,
                                        beam.start_mjd,
                                        beam.duration_s,
                                        beam.low_mhz,
                                        beam.high_mhz,
                                        beam.width_deg,
                                        beam.velocity,
                                        beam.low_dm,
                                        beam.high_dm,
                                        number_cell(beam.masked_fraction.value_or(NAN)),
                                        id};
  SqlStatement(sql, fmt::format("UPDATE beams SET ({}) = ({}) WHERE id = ?", kBeamColumns,
                                placeholders(cells.size() - 1)))
      .with(cells)
      .next();
  state_->store_signals(id, folder);
}

bool SurveyDatabase::remove(const Path& folder) {
  SqlStatement(state_->sql, "DELETE FROM beams WHERE folder = ?")
      .with({state_->stored_name(folder)})
      .next();
  return state_->sql.integer("SELECT changes()") > 0;
}

void SurveyDatabase::add_labels(std::span<const SurveyLabel> labels) {
  SqlStatement insert(state_->sql,
                      "INSERT INTO labels (kind, start_mjd, ra_deg, dec_deg, value, dm, label) "
                      "VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const SurveyLabel& one : labels) {
    insert
        .with({kind_name(one.is_burst), one.start_mjd, one.position.ra_deg, one.position.dec_deg,
               one.value, one.dm, one.label})
        .next();
  }
}

}  // namespace stretto
