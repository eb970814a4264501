// psrsearch: the whole search, from raw data to folded candidates, with no files between its steps.
#include <fmt/format.h>

#include <algorithm>

#include "library/beam/run_beam.hpp"
#include "psrsearch/dry_run.hpp"
#include "psrsearch/options.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/beam/beam_report.hpp"

namespace stretto {
namespace {

constexpr std::size_t kPrintedCandidates = 10;

std::string summary_table(const CandidateList& list) {
  const auto kept = list.kept();
  std::string text =
      kept.empty() ? "No periodic candidates.\n"
                   : "rank    period (ms)               DM         z     sigma  fold S/N  notes\n";
  for (std::size_t i = 0; i < std::min(kept.size(), kPrintedCandidates); ++i) {
    const Candidate& candidate = kept[i];
    const std::string remark = remarks(candidate);
    text += fmt::format("{:4} {:14.6f} {:>16} {:9.2f} {:9.1f} {:>9}{}{}\n", i + 1,
                        1000.0 * candidate.best_phase().period_s(), describe_dm(candidate, "+-"),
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
