// accelsearch: the acceleration and jerk search of time series and spectra.
#include "common/cli/compute.hpp"
#include "common/options/accel_options.hpp"
#include "common/options/zap_options.hpp"
#include "common/outputs/candidate_outputs.hpp"
#include "stretto/accel/search.hpp"

namespace stretto {
namespace {

class AccelFileSink : public CandidateSink {
 public:
  AccelFileSink(Tool& tool, const SeriesFiles& files, const CandidateOutputs& outputs)
      : tool_(tool), files_(files), outputs_(outputs) {}

  void write(Index item, const AccelPlan& plan, const SearchResult& result) override {
    outputs_.write(files_, item, &plan, result);
  }
  void fail(Index item, const std::exception_ptr& error) override {
    tool_.report(error, files_.path(item));
  }

 private:
  Tool& tool_;
  const SeriesFiles& files_;
  const CandidateOutputs& outputs_;
};

void run(Tool& tool) {
  SeriesFileOptions file_options;
  tool.declare_inputs("Spectra (.fft) or time series (.dat, .sdat, .tim)");
  tool.command_line().option("lobin", file_options.first_bin, {0, 1e12},
                             "The Fourier bin of the first value in a .fft");
  AccelOptions options(tool, AccelOptions::Scores::powers);
  ZapOptions zap_options(tool, "zaplist");
  CatalogueOption catalogue(tool);
  catalogue.declare();
  Compute compute(tool);
  compute.declare_method();
  tool.parse();

  const AccelSettings settings = options.settings(compute.method());
  CandidateOutputs outputs(tool, [&](const Path& input) {
    if (file_options.first_bin > 0 && input.extension() != ".fft") {
      throw InputError(input, "not searched: -lobin applies only to a .fft");
    }
    return accel_path(input, settings);
  });
  const std::vector<Path> inputs = outputs.usable_inputs();
  const SeriesFiles files(inputs, file_options, tool.console().warning_handler());
  const ZapSettings zapping = zap_options.settings(catalogue, files);
  compute.prefer_cpu_if_small(inputs, settings);
  const Resources resources = compute.resources();
  outputs.set_provenance(compute.provenance());
  AccelFileSink sink(tool, files, outputs);
  search(resources, settings, files, sink, zapping);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "accelsearch",
                             "Search for periodic signals with acceleration and jerk",
                             stretto::run);
}
