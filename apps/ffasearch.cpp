// ffasearch: the phase-coherent search of time series for slow pulsars.
#include <fmt/format.h>

#include <map>
#include <utility>

#include "common/cli/compute.hpp"
#include "common/options/ffa_options.hpp"
#include "common/options/zap_options.hpp"
#include "common/outputs/candidate_outputs.hpp"
#include "stretto/ffa/ffa_search.hpp"

namespace stretto {
namespace {

class FfaFileSink : public FfaSink {
 public:
  FfaFileSink(Tool& tool, const SeriesFiles& files, const CandidateOutputs& outputs)
      : tool_(tool), files_(files), outputs_(outputs) {}

  void write(Index item, const FfaPlan& plan, std::vector<FourierCandidate> candidates) override {
    if (plan.bands.empty()) {
      throw InputError(fmt::format(
          "nothing to search: no period from {:g} to {:g} s has 16 samples, and fits 8 times in "
          "its {:g} s",
          plan.settings.min_period_s, plan.settings.max_period_s, plan.duration_s));
    }
    outputs_.write(files_, item, &plan, {candidates, candidates});
  }
  void fail(Index item, const std::exception_ptr& error) override {
    tool_.report(error, files_.path(item));
  }

 private:
  Tool& tool_;
  const SeriesFiles& files_;
  const CandidateOutputs& outputs_;
};

/// Applies periods_needed() to each set of series that have one sampling and band. Throws
/// InputError if one cannot be read, since the others would then leave a gap in DM.
std::vector<double> period_limits(const SeriesFiles& files, const FfaSettings& settings) {
  std::map<std::pair<double, double>, std::multimap<double, Index>> sets;
  for (Index item = 0; item < files.items(); ++item) {
    files.shape(item);
    const Inf& inf = files.inf(item).inf;
    sets[{inf.sample_time_s, inf.sweep_s_per_dm()}].emplace(inf.dm(), item);
  }
  std::vector<double> limits_s(files.items());
  for (const auto& [kind, items] : sets) {
    std::vector<double> dms;
    for (const auto& [dm, item] : items) {
      dms.push_back(dm);
    }
    const std::vector<double> needed_s = periods_needed(settings, dms, kind.second);
    auto needed = needed_s.begin();
    for (const auto& [dm, item] : items) {
      limits_s[item] = *needed++;
    }
  }
  return limits_s;
}

void run(Tool& tool) {
  double sigma = FfaSettings().sigma;
  bool thins_dms = false;
  CommandLine& line = tool.command_line();
  tool.declare_inputs("Time series (.dat, .sdat, .tim) or spectra (.fft)");
  FfaOptions options(line, "");
  line.option("sigma", sigma, {1, 30}, "Least significance to report");
  line.flag("thin-dms", thins_dms,
            "The inputs are one observation's DMs; search long periods at only those needed");
  ZapOptions zap_options(tool, "zaplist");
  CatalogueOption catalogue(tool);
  catalogue.declare();
  Compute compute(tool);
  tool.parse();

  const FfaSettings settings = options.settings(sigma);
  CandidateOutputs outputs(tool, ffa_path);
  const std::vector<Path> inputs = outputs.usable_inputs();
  const SeriesFiles files(inputs, {}, tool.console().warning_handler());
  const ZapSettings zapping = zap_options.settings(catalogue, files);
  const std::vector<double> limits_s =
      thins_dms ? period_limits(files, settings) : std::vector<double>();
  const Resources resources = compute.resources();
  outputs.set_provenance(compute.provenance());
  FfaFileSink sink(tool, files, outputs);
  ffa_search(resources, settings, files, sink, zapping, limits_s);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "ffasearch", "Search for slow pulsars by fast folding",
                             stretto::run);
}
