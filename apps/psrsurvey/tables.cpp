#include "psrsurvey/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/timing/coordinates.hpp"

namespace stretto {
namespace {

/// [beam]: what is the same in all its rows.
template <class Describe>
auto for_each_beam(const Selection& selection, const Describe& describe) {
  std::vector<decltype(describe(SurveyBeam{}))> all(selection.survey.beams.size());
  std::ranges::transform(selection.survey.beams, all.begin(), describe);
  return all;
}

std::string notes_of(const SurveySource& source) {
  std::vector<std::string> notes = {
      source.label, source.known ? printable(describe(*source.known)) : "", explain(source)};
  std::erase(notes, "");
  return fmt::format("{}{}", notes.empty() ? "" : "  ", fmt::join(notes, "; "));
}

}  // namespace

std::vector<std::string> format_text_list(const Selection& selection) {
  const auto places = for_each_beam(selection, [](const SurveyBeam& beam) {
    return fmt::format(
        "{:.10} {:>9}  {}", format_right_ascension(beam.position.ra_deg),
        format_declination(beam.position.dec_deg).substr(0, beam.position.dec_deg < 0.0 ? 9 : 8),
        printable(short_path(beam.folder)));
  });
  std::vector<std::string> lines = {
      "  rank  class            period (ms)        DM      S/N  beams epochs  RA         Dec       "
      " folder:rank\n"};
  lines.reserve(selection.chosen.size() + 2);
  for (const Index place : selection.chosen) {
    const SurveySource& source = selection.all[place];
    const SurveySignal& best = selection.best_of(source);
    lines.push_back(fmt::format("{:6}  {:<12} {:>15} {:9.2f} {:8.1f} {:6} {:6}  {}:{}{}\n",
                                place + 1, name_of(source.source_class),
                                best.is_burst ? "burst" : fmt::format("{:.6f}", 1e3 / best.freq_hz),
                                best.dm, best.snr, source.beams, source.epochs, places[best.beam],
                                best.rank, notes_of(source)));
  }
  return lines;
}

std::vector<std::string> format_csv_list(const SurveyDatabase& database,
                                         const Selection& selection) {
  const auto beam_cells = for_each_beam(selection, [](const SurveyBeam& beam) {
    const auto [longitude_deg, latitude_deg] = to_galactic(beam.position);
    const double known = beam.position.is_set() ? 1.0 : NAN;
    std::string text;
    append_csv_row(
        text, std::vector<TableCell>{number_cell(known * longitude_deg),
                                     number_cell(known * latitude_deg), short_path(beam.folder)});
    return text;
  });
  // The rows are read in the order of the file, and printed by rank.
  std::vector<std::pair<Index, std::size_t>> order;
  order.reserve(selection.chosen.size());
  for (const Index place : selection.chosen) {
    order.emplace_back(selection.best_of(selection.all[place]).id, order.size());
  }
  std::ranges::sort(order);
  std::vector<Index> ids(order.size());
  std::ranges::transform(order, ids.begin(), [](const auto& one) { return one.first; });

  std::vector<std::string> lines(order.size() + 1);
  lines.front() =
      fmt::format("{},kind,class,label,beams,epochs,score,reason,gl_deg,gb_deg,folder\n",
                  fmt::join(CandidateRow::columns(), ","));
  std::string line;
  const auto format_row = [&](std::size_t i, CandidateRow& row) {
    const Index place = selection.chosen[order[i].second];
    const SurveySource& source = selection.all[place];
    const SurveySignal& best = selection.best_of(source);
    row["rank"] = place + 1;
    row["known"] = source.known ? describe(*source.known) : "";
    line.clear();
    append_csv_row(line, row.cells);
    line.back() = ',';
    append_csv_row(line, std::array<TableCell, 7>{best.is_burst ? "burst" : "periodic",
                                                  name_of(source.source_class), source.label,
                                                  Index{source.beams}, Index{source.epochs},
                                                  number_cell(source.score), explain(source)});
    line.back() = ',';
    lines[order[i].second + 1] = line += beam_cells[best.beam];
  };
  // One batch is read while the one before it is formatted.
  constexpr std::size_t kBatch = 1024;
  std::vector<CandidateRow> ready(kBatch);
  std::vector<CandidateRow> next(kBatch);
  const auto read_from = [&](std::size_t first) {
    const auto rest = std::span(ids).subspan(std::min(first, ids.size()));
    database.read_rows(rest.first(std::min(kBatch, rest.size())), next);
  };
  read_from(0);
  for (std::size_t first = 0; first < ids.size(); first += kBatch) {
    ready.swap(next);
    std::future<void> reading = std::async(std::launch::async, read_from, first + kBatch);
    for (std::size_t i = first; i < std::min(first + kBatch, ids.size()); ++i) {
      format_row(i, ready[i - first]);
    }
    reading.get();
  }
  return lines;
}

std::string format_missed(const Selection& selection, bool is_csv) {
  std::string text =
      is_csv ? "known,period_s,dm,offset_deg,start_mjd,folder\n"
             : fmt::format("Known pulsars that lie in a beam and were not found in it: {}\n",
                           selection.missed.size());
  for (const auto& [pulsar, place, offset_deg] : selection.missed) {
    const SurveyBeam& beam = selection.survey.beams[place];
    const double period_s = 1.0 / pulsar->spin.freq_hz;
    if (is_csv) {
      append_csv_row(text, std::vector<TableCell>{pulsar->names.front(), period_s,
                                                  number_cell(pulsar->dm.value_or(NAN)), offset_deg,
                                                  beam.start_mjd, short_path(beam.folder)});
    } else {
      text += fmt::format("  {:<14} {:12.4f} ms  DM {:<8} {:5.1f} arcmin from the centre of {}\n",
                          pulsar->names.front(), 1e3 * period_s,
                          pulsar->dm ? fmt::format("{:.2f}", *pulsar->dm) : "unknown",
                          60.0 * offset_deg, printable(short_path(beam.folder)));
    }
  }
  return text;
}

std::string format_status(std::span<const SurveyBeam> beams, bool is_csv) {
  std::string text =
      is_csv ? "folder,state,masked_fraction,problem\n" : "state      masked  folder\n";
  for (const SurveyBeam& beam : beams) {
    if (is_csv) {
      append_csv_row(text, std::vector<TableCell>{
                               short_path(beam.folder), std::string(name_of(beam.state)),
                               number_cell(beam.masked_fraction.value_or(NAN)), beam.problem});
    } else {
      text += fmt::format(
          "{:<8} {:>8}  {}{}\n", name_of(beam.state),
          beam.masked_fraction ? fmt::format("{:.1f}%", 100.0 * *beam.masked_fraction) : "-",
          printable(short_path(beam.folder)),
          beam.problem.empty() ? "" : ": " + printable(beam.problem));
    }
  }
  const auto count = [&](BeamState state) {
    return std::ranges::count(beams, state, &SurveyBeam::state);
  };
  return is_csv ? text
                : text + fmt::format("{} finished, {} failed, {} missing\n",
                                     count(BeamState::finished), count(BeamState::failed),
                                     count(BeamState::missing));
}

}  // namespace stretto
