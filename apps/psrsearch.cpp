// psrsearch: the whole search, from raw data to folded candidates, with no files between its steps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "library/beam/run_beam.hpp"
#include "psrsearch/dry_run.hpp"
#include "psrsearch/options.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

constexpr std::size_t kPrintedCandidates = 10;

std::string remarks(const Candidate& candidate) {
  if (candidate.known) {
    return describe(*candidate.known);
  }
  if (candidate.near_dm_zero) {
    return "near DM 0: interference?";
  }
  if (candidate.evidence ? candidate.evidence->nature == Nature::undecided
                         : candidate.dm_unresolved) {
    return "DM cannot be told from 0";
  }
  if (const std::optional<Orbit>& orbit = candidate.best_phase().orbit) {
    return fmt::format("orbit of {:.0f} s and {:.3g} lt-s", orbit->period_s, orbit->radius_s);
  }
  const Stretch& stretch = candidate.stretch;
  return stretch.start_s > 0.0 || !candidate.sightings.empty()
             ? fmt::format("best from {:.0f} to {:.0f} s", stretch.start_s, stretch.end_s)
             : "";
}

/// As "26.76 +- 0.05"; or the DM alone, if no fold has bounded it.
std::string describe_dm(const Candidate& candidate) {
  const auto& evidence = candidate.evidence;
  return evidence && std::isfinite(evidence->dm_error)
             ? fmt::format("{:.2f} +- {:.2f}", evidence->dm, std::max(evidence->dm_error, 0.01))
             : fmt::format("{:.2f}", candidate.best_dm());
}

std::string summary_table(const CandidateList& list) {
  const auto kept = list.kept();
  std::string text =
      kept.empty() ? "No periodic candidates.\n"
                   : "rank    period (ms)               DM         z     sigma  fold S/N  notes\n";
  for (std::size_t i = 0; i < std::min(kept.size(), kPrintedCandidates); ++i) {
    const Candidate& candidate = kept[i];
    const std::string remark = remarks(candidate);
    text += fmt::format("{:4} {:14.6f} {:>16} {:9.2f} {:9.1f} {:>9}{}{}\n", i + 1,
                        1000.0 * candidate.best_phase().period_s(), describe_dm(candidate),
                        at_best_phase(candidate).z + 0.0, candidate.scores.single_trial_sigma,
                        candidate.evidence ? fmt::format("{:.1f}", candidate.evidence->snr) : "-",
                        remark.empty() ? "" : "  ", remark);
  }
  if (kept.size() > kPrintedCandidates) {
    text += fmt::format("and {} more\n", kept.size() - kPrintedCandidates);
  }
  return text;
}

void run(Tool& tool) {
  tool.declare_inputs("SIGPROC or PSRFITS files of one observation, in any order");
  SearchOptions options(tool);
  tool.parse();
  const BeamConfig config = options.config();
  Compute& compute = options.compute();
  const Devices devices = compute.devices();
  if (options.is_dry_run()) {
    const Beam beam(config, compute.threads(), tool.messages());
    tool.console().print(describe_run(config, beam, devices.resources));
    return;
  }
  const Machine machine{compute.resources(), devices.resources, compute.provenance()};
  if (const std::optional<BeamResult> result = run_beam(config, machine, tool.messages())) {
    tool.console().print(summary_table(result->periodic));
    tool.console().print(fmt::format("The report is {}\n", printable(result->report.native())));
  }
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "psrsearch",
                             "Search raw data for pulsars, and fold and report the candidates.",
                             stretto::run);
}
