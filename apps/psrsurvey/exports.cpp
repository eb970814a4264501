#include "psrsurvey/exports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "library/beam/search_directory.hpp"
#include "psrsurvey/tables.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"
#include "stretto/formats/survey/exchange_files.hpp"
#include "stretto/formats/survey/label_file.hpp"
#include "stretto/survey/survey_birdies.hpp"

namespace stretto {
namespace {

constexpr const char* kPlotFolder = "plots";
constexpr const char* kMark = ".psrsurvey";
/// Of each source, the viewer has this many signals, and the pictures of the first few.
constexpr Index kMaxSignals = 20;
constexpr std::size_t kMaxPictures = 4;

/// Reads signals from the database, and copies their pictures.
class SignalCopier {
 public:
  /// `names` are all that will be written beside plots/.
  SignalCopier(const SurveyOutput& output, std::initializer_list<const char*> names)
      : output_(output) {
    const Path mark = output.folder / kPlotFolder / kMark;
    const auto exists = [&](const char* name) { return is_present(output.folder / name); };
    if (exists("search.json") || (!is_present(mark) && std::ranges::any_of(names, exists))) {
      throw OutputError(output.folder, "holds other results, so it is kept; choose another -o");
    }
    make_folder(mark.parent_path());
    write_bytes(mark, FileKind::other_output,
                "psrsurvey made this folder, and may write it again.\n");
  }

  ShownSignal copy(int number, bool with_picture) {
    const SurveySignal& signal = output_.selection.survey.signals[number];
    const SurveyBeam& beam = output_.selection.survey.beams[signal.beam];
    ShownSignal shown{&beam, output_.database.record(signal.id)};
    shown.folder_url =
        url_of(
            Path(beam.folder).lexically_relative(entry_name(output_.folder / "x").parent_path())) +
        "/";
    const Path plot = shown.record.row.text("plot");
    if (with_picture && !plot.empty() && is_as_stored(beam)) {
      try {
        const Path name = Path(kPlotFolder) / picture_name(beam, shown.record);
        write_bytes(output_.folder / name, FileKind::plot, read_bytes(beam.folder / plot));
        shown.image = name;
      } catch (const InputError& error) {
        output_.warn(fmt::format("{}; it is left out", error.what()));
      }
    }
    return shown;
  }

 private:
  /// After another search, a picture of the same name may show something else.
  bool is_as_stored(const SurveyBeam& beam) {
    const auto [entry, is_new] = checked_.try_emplace(beam.id);
    if (is_new) {
      entry->second =
          beam.state != BeamState::missing &&
          output_.database.stored_fingerprint(beam.folder).ends_with(fingerprint_of(beam.folder));
      if (!entry->second) {
        output_.warn(printable(short_path(beam.folder)) +
                     ": has changed or gone since it was added, so its pictures are left out; add "
                     "it again, or remove it");
      }
    }
    return entry->second;
  }

  const SurveyOutput& output_;
  std::map<Index, bool> checked_;
};

/// The best signal of each epoch comes before the rest, so that those have pictures.
std::vector<int> shown_signals(const Survey& survey, const SurveySource& source) {
  std::set<double> starts;
  std::vector<int> first;
  std::vector<int> rest;
  for (const int number : source.signals) {
    const bool is_new = starts.insert(survey.beams[survey.signals[number].beam].start_mjd).second;
    (is_new ? first : rest).push_back(number);
  }
  std::ranges::copy(rest, std::back_inserter(first));
  return {first.begin(), first.begin() + std::min(std::ssize(first), kMaxSignals)};
}

void describe_survey(const Selection& selection, ViewerPage& page) {
  const std::vector<SurveyBeam>& beams = selection.survey.beams;
  const Index unfinished =
      std::ssize(beams) - std::ranges::count(beams, BeamState::finished, &SurveyBeam::state);
  if (unfinished > 0) {
    page.cautions.push_back(
        fmt::format("{} of the {} beams are failed or missing", unfinished, beams.size()));
  }
  page.sections.push_back({"Survey",
                           {{"Beams", std::to_string(beams.size())},
                            {"Sources", fmt::format("{} of {} are shown", selection.chosen.size(),
                                                    selection.all.size())}}});
  if (!selection.missed.empty()) {
    page.sections.push_back({.title = "Missed pulsars", .code = format_missed(selection, false)});
  }
  page.sections.push_back({.title = "Beams", .code = format_status(beams, false)});
}

/// Those of an earlier selection would pass for part of this one.
void remove_candidate_files(const Path& folder) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".candfile") {
      remove_file(entry.path(), FileKind::other_output);
    }
  }
}

}  // namespace

std::string write_view(const SurveyOutput& output) {
  constexpr const char* kPage = "index.html";
  const Selection& selection = output.selection;
  SignalCopier copier(output, {kPage});
  ViewerPage page{output.database_path.stem()};
  describe_survey(selection, page);
  for (const Index place : selection.chosen) {
    const SurveySource& source = selection.all[place];
    ShownSource shown{place + 1,
                      name_of(source.source_class),
                      {},
                      source.known ? describe(*source.known) : "",
                      source.label,
                      {explain(source)},
                      source.beams,
                      source.epochs,
                      source.label_number};
    std::erase(shown.reasons, "");
    for (const int number : shown_signals(selection.survey, source)) {
      shown.signals.push_back(copier.copy(number, shown.signals.size() < kMaxPictures));
    }
    page.sources.push_back(std::move(shown));
  }
  write_bytes(output.folder / kPage, FileKind::other_output, format_viewer_page(page));
  return fmt::format("Open {} to see {} sources\n", printable((output.folder / kPage).native()),
                     page.sources.size());
}

std::string write_export(const SurveyOutput& output) {
  constexpr const char* kTable = "candidates.csv";
  constexpr const char* kBirdies = "birdies.zaplist";
  constexpr const char* kPulsarX = "pulsarx";
  const Selection& selection = output.selection;
  SignalCopier copier(output, {kTable, kBirdies, kPulsarX});
  std::vector<ShownSignal> signals;
  for (const Index place : selection.chosen) {
    if (const SurveySource& source = selection.all[place]; !selection.best_of(source).is_burst) {
      signals.push_back(copier.copy(source.signals.front(), true));
    }
  }
  std::vector<const ShownSignal*> pictured;
  std::map<Index, std::vector<const ShownSignal*>> by_beam;
  for (const ShownSignal& signal : signals) {
    by_beam[signal.beam->id].push_back(&signal);
    if (!signal.image.empty()) {
      pictured.push_back(&signal);
    }
  }
  write_bytes(output.folder / kTable, FileKind::other_output, format_candyjar(pictured));
  remove_candidate_files(output.folder / kPulsarX);
  for (const auto& [id, own] : by_beam) {
    const std::string name =
        fmt::format("{}_{}.candfile", id, Path(own.front()->beam->name).filename().string());
    write_bytes(make_folder(output.folder / kPulsarX) / name, FileKind::other_output,
                format_pulsarx(own));
  }
  const std::vector<ZapBand> birdies =
      survey_birdies(selection.survey, selection.all, output.database.tones());
  write_bytes(output.folder / kBirdies, FileKind::other_output, format_zaplist(birdies));
  return fmt::format("{} has {} candidates for CandyJar, {} for PulsarX, and {} birdies\n",
                     printable(output.folder.native()), pictured.size(), signals.size(),
                     birdies.size());
}

}  // namespace stretto
