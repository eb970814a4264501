// accelsearch: the acceleration and jerk search of time series and spectra, or a search of orbits.
#include <fmt/format.h>

#include <algorithm>

#include "common/cli/compute.hpp"
#include "common/options/accel_options.hpp"
#include "common/options/orbit_options.hpp"
#include "common/options/zap_options.hpp"
#include "common/outputs/candidate_outputs.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/formats/orbit/bank_file.hpp"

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

/// Makes the bank for the longest of the series.
std::shared_ptr<const OrbitBank> make_bank(Tool& tool, const OrbitRequest& request,
                                           const SeriesFiles& files) {
  double duration_s = 0.0;
  for (Index item = 0; item < files.items(); ++item) {
    try {
      duration_s = std::max(duration_s, files.shape(item).duration_s);
    } catch (const InputError&) {
      continue;  // The search reports it.
    }
  }
  if (duration_s == 0.0) {
    return nullptr;
  }
  auto bank = std::make_shared<const OrbitBank>(request, duration_s);
  tool.console().note(fmt::format("{} orbit templates, for {:.0f} s", bank->size(), duration_s));
  return bank;
}

void check_orbit_options(const CommandLine& line, bool has_orbits, std::string_view method) {
  if (!has_orbits && line.given("write-bank")) {
    throw UsageError("--write-bank needs --orbits");
  }
  for (const char* name : {"zmax", "wmax", "locpow", "photon"}) {
    if (has_orbits && line.given(name)) {
      throw UsageError(fmt::format("-{} does not apply to a search of orbits", name));
    }
  }
  if (has_orbits && method == "resample") {
    throw UsageError("--method resample searches accelerations, in place of orbits");
  }
}

void run(Tool& tool) {
  SeriesFileOptions file_options;
  tool.declare_inputs("Spectra (.fft) or time series (.dat, .sdat, .tim)");
  tool.command_line().option("lobin", file_options.first_bin, {0, 1e12},
                             "The Fourier bin of the first value in a .fft");
  AccelOptions options(tool, AccelOptions::Scores::powers);
  const OrbitOptions orbit_options(tool.command_line());
  std::string bank_file;
  tool.command_line().file("write-bank", bank_file, "Write the bank to this file");
  ZapOptions zap_options(tool, "zaplist");
  CatalogueOption catalogue(tool);
  catalogue.declare();
  Compute compute(tool);
  compute.declare_method();
  tool.parse();

  AccelSettings settings = options.settings(compute.method());
  check_orbit_options(tool.command_line(), orbit_options.are_given(), compute.method());
  const std::optional<OrbitRequest> orbits = orbit_options.request();
  CandidateOutputs outputs(tool, [&](const Path& input) {
    if (file_options.first_bin > 0 && input.extension() != ".fft") {
      throw InputError(input, "not searched: -lobin applies only to a .fft");
    }
    return orbits ? orbit_path(input) : accel_path(input, settings);
  });
  const std::vector<Path> inputs = outputs.usable_inputs();
  const SeriesFiles files(inputs, file_options, tool.console().warning_handler());
  const ZapSettings zapping = zap_options.settings(catalogue, files);
  if (orbits) {
    settings = settings.for_orbits(make_bank(tool, *orbits, files));
  } else {
    compute.prefer_cpu_if_small(inputs, settings);
  }
  if (settings.orbits && !bank_file.empty()) {
    write_bytes(bank_file, FileKind::orbit_bank, format_bank(*settings.orbits));
  }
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
