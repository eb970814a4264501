#include "psrsearch/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "common/outputs/rfifind_outputs.hpp"
#include "psrsearch/description.hpp"
#include "psrsearch/folding.hpp"
#include "psrsearch/masking.hpp"
#include "psrsearch/pulses.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr std::size_t kPrintedCandidates = 10;
constexpr const char* kReportName = "report.html";

std::vector<TrialResult> take_trials(std::vector<PassResult>& passes) {
  std::vector<TrialResult> trials;
  for (PassResult& pass : passes) {
    for (Index trial = std::ssize(trials); trial < pass.trials.end; ++trial) {
      trials.push_back(std::move(pass.results.at(trial - pass.trials.begin)));
    }
  }
  return trials;
}

void write_lists(const SiftRecord& record, const SearchFolder& folder,
                 const Provenance& provenance) {
  folder.write("candidates.json", FileKind::sift_json, format_sift_json(record, provenance));
  folder.write("candidates.csv", FileKind::other_output, format_sifted_csv(record));
  folder.write("candidates.txt", FileKind::sifted_list, format_sifted_list(record));
}

std::string reproducing_command(const std::vector<std::string>& words) {
  std::error_code unknown;
  const Path folder = std::filesystem::current_path(unknown);
  return (unknown ? "" : shell_command({"cd", folder}) + "\n") + whole_search_command(words);
}

std::vector<std::string> cautions(const Beam& beam, const RemovedSamples& removed,
                                  const SiftResult& result, bool all_folded) {
  constexpr double kHeavyMasking = 0.5;
  std::vector<std::string> lines;
  if (const auto& mask = beam.cleaning_settings().mask;
      mask && mask->masked_fraction() > kHeavyMasking) {
    lines.push_back(fmt::format("the mask takes {:.0f}% of the data, so pulsars may be missed",
                                100.0 * mask->masked_fraction()));
  }
  if (std::ranges::any_of(result.all,
                          [&](const auto& one) { return may_be_clipped(one, removed); })) {
    lines.emplace_back(
        "clipping may have cut the pulses of a bright periodic signal, which falsifies its DM; if "
        "it could be a pulsar, search again with -noclip");
  }
  if (!all_folded) {
    lines.emplace_back("some folds failed, so those candidates' DMs are unchecked");
  }
  return lines;
}

void describe(BeamReport& report, const Beam& beam, const std::vector<PassResult>& passes,
              const Provenance& provenance) {
  report.observation = describe_observation(beam.raw());
  report.search = describe_search(beam);
  if (const double sigma = report.sifting.settings.min_search_sigma; sigma > 0.0) {
    report.search.push_back(
        {"Listed from", fmt::format("sigma {:g} in the search; weaker ones may be noise", sigma)});
  }
  std::set<std::string> devices;
  for (const PassResult& pass : passes) {
    devices.insert(pass.device);
  }
  report.search.push_back({"Searched on", fmt::format("{}", fmt::join(devices, "; "))});
  report.search.push_back({"Version", "Stretto " + provenance.version});
  report.cleaning = describe_cleaning(beam);
  if (const RemovedSamples& removed = passes.front().removed; removed.read > 0) {
    report.cleaning.push_back({"Replaced", describe_removed(removed)});
  }
  const Path plot = rfifind_path(kMaskRoot, ".png");
  if (beam.mask_recipe() && is_present(report.folder / plot)) {
    report.mask_plot = plot;
  }
}

std::string summary_table(const SiftRecord& record) {
  const std::vector<Index>& kept = record.result.kept;
  std::string text =
      kept.empty() ? "No periodic candidates.\n"
                   : "rank    period (ms)        DM         z     sigma         fold DM  notes\n";
  for (std::size_t i = 0; i < std::min(kept.size(), kPrintedCandidates); ++i) {
    const SiftedCandidate& sifted = record.result.all[kept[i]];
    const std::string remark = remarks(sifted, record.notes_at(i));
    text += fmt::format("{:4} {:14.6f} {:9.2f} {:9.2f} {:9.1f} {:>15}{}{}\n", i + 1,
                        1000.0 / sifted.frequency_hz, sifted.dm, record.original(sifted).z + 0.0,
                        sifted.sigma, describe_folded_dm(record.notes_at(i), "+-").value_or("-"),
                        remark.empty() ? "" : "  ", remark);
  }
  if (kept.size() > kPrintedCandidates) {
    text += fmt::format("and {} more\n", kept.size() - kPrintedCandidates);
  }
  return text;
}

void print_outcome(const BeamReport& report, const std::optional<std::string>& best_noise,
                   Console& console) {
  console.note(summarise(report.sifting.result));
  if (best_noise) {
    console.note("the best left out is " + *best_noise);
  }
  for (const std::string& caution : report.cautions) {
    console.warn(caution);
  }
  console.print(summary_table(report.sifting));
  console.print(
      fmt::format("The report is {}\n", printable((report.folder / kReportName).native())));
}

}  // namespace

void write_results(const Beam& beam, std::vector<PassResult> passes, const ListSettings& settings,
                   const SearchFolder& folder, SearchOptions& options, Monitor& clock) {
  Console& console = options.tool.console();
  const Provenance provenance = options.compute.provenance();
  std::vector<StepTime> times = clock.times();
  clock.clear_times();
  for (const PassResult& pass : passes) {
    add_times(times, pass.times);
  }
  std::vector<TrialResult> trials = take_trials(passes);
  CandidateList list = clock.time("sift", [&] { return CandidateList(beam, trials, settings); });
  // If this run ends early, an earlier one's report must not pass for that of the new lists.
  remove_file(folder.path() / kReportName, FileKind::other_output);
  // The list must outlast any failure in what follows.
  clock.time("write", [&] { write_lists(list.record(), folder, provenance); });
  bool all_folded = true;
  if (options.run.folds > 0) {
    all_folded = clock.time(
        "fold", [&] { return fold_best(beam, passes.front().removed, list, folder, options); });
    clock.time("write", [&] { write_lists(list.record(), folder, provenance); });
  }

  const SiftRecord record = list.record();
  BeamReport report{beam.name(), folder.path(), record};
  if (beam.plan().pulses) {
    report.pulses = clock.time("cluster pulses", [&] {
      return report_pulses(beam, trials, passes.front().removed, folder, options, provenance);
    });
  }
  describe(report, beam, passes, provenance);
  report.cautions = cautions(beam, passes.front().removed, record.result, all_folded);
  const std::optional<std::string> best_noise = list.describe_best_noise();
  if (best_noise) {
    report.search.push_back({"Best left out", *best_noise});
  }
  add_times(times, clock.times());
  report.times = std::move(times);
  report.command = reproducing_command(provenance.command);
  folder.write(kReportName, FileKind::other_output,
               format_beam_report(report, console.warning_handler()));
  print_outcome(report, best_noise, console);
}

}  // namespace stretto
