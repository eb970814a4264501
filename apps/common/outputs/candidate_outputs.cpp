#include "common/outputs/candidate_outputs.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <string>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

std::string summarise(const Path& accel, const SearchRecord& record) {
  const std::string name = printable(accel.native());
  const std::vector<FourierCandidate>& candidates = record.result.candidates;
  if (candidates.empty()) {
    return name + ": no candidates\n";
  }
  const FourierCandidate& best = candidates.front();
  const std::string orbit = best.orbit ? fmt::format(", orbit of {:.0f} s and {:.3g} lt-s",
                                                     best.orbit->period_s, best.orbit->radius_s)
                                       : "";
  return fmt::format("{}: {} candidate{}; best: sigma {:.2f}, period {:.6f} ms, z {:.2f}{}, {}\n",
                     name, candidates.size(), candidates.size() == 1 ? "" : "s", best.sigma,
                     1000.0 * record.inf.inf.duration_s() / best.r, best.z,
                     record.has_jerk() ? fmt::format(", w {:.2f}", best.w) : orbit,
                     best.is_coherent() ? fmt::format("S/N {:.2f}, duty cycle {:.2g}%", best.snr,
                                                      100.0 * best.duty_cycle)
                                        : fmt::format("numharm {}", best.harmonics));
}

}  // namespace

std::vector<Path> CandidateOutputs::usable_inputs() const {
  std::vector<Path> usable;
  std::map<Path, Path> writers;
  for (const Path& input : tool_.inputs()) {
    tool_.attempt([&] {
      const Path accel = name_(input);
      const auto [writer, is_first] = writers.emplace(entry_name(accel), input);
      if (is_first) {
        check_accel_files_replaceable(accel);
        usable.push_back(input);
      } else if (writer->second.filename() == input.filename()) {
        tool_.console().note(input.string() + ": given twice, and searched once");
      } else {
        throw InputError(input, fmt::format("not searched: {} is already the output for {}",
                                            accel.string(), writer->second.string()));
      }
    });
  }
  return usable;
}

void CandidateOutputs::set_provenance(Provenance provenance) {
  provenance_ = std::move(provenance);
  // Drop the inputs from the recorded command. Otherwise each output would list all of them, and
  // there may be thousands.
  const std::set<std::string> inputs(tool_.inputs().begin(), tool_.inputs().end());
  std::erase_if(provenance_.command, [&](const auto& word) { return inputs.contains(word); });
}

void CandidateOutputs::write(const SeriesFiles& files, Index item,
                             decltype(SearchRecord::plan) plan, const SearchResult& result) const {
  const Path& input = files.path(item);
  const Path accel = name_(input);
  Provenance provenance = provenance_;
  provenance.command.push_back(input);
  const SearchRecord record{input, files.inf(item), plan, result, provenance};
  write_accel_files(accel, record);
  tool_.console().print(summarise(accel, record));
}

}  // namespace stretto
