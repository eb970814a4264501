// accelsearch: the acceleration and jerk search of time series and spectra.
#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "common/cli/compute.hpp"
#include "common/options/accel_options.hpp"
#include "common/options/zap_options.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/formats/accel/accel_files.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/series/series_files.hpp"

namespace stretto {
namespace {

std::string summarise(const Path& accel, const std::vector<FourierCandidate>& candidates,
                      const AccelPlan& plan) {
  const std::string name = printable(accel.native());
  if (candidates.empty()) {
    return name + ": no candidates\n";
  }
  const FourierCandidate& best = candidates.front();
  return fmt::format(
      "{}: {} candidate{}; best: sigma {:.2f}, period {:.6f} ms, z {:.2f}{}, numharm {}\n", name,
      candidates.size(), candidates.size() == 1 ? "" : "s", best.sigma,
      1000.0 * plan.spectrum.duration_s / best.r, best.z,
      plan.settings.wmax > 0 ? fmt::format(", w {:.2f}", best.w) : "", best.harmonics);
}

class AccelFileSink : public CandidateSink {
 public:
  AccelFileSink(Tool& tool, const SeriesFiles& files, Provenance provenance)
      : tool_(tool), files_(files), provenance_(std::move(provenance)) {
    // Drop the inputs from the recorded command. Otherwise each output would list all of them, and
    // there may be thousands.
    const std::set<std::string> inputs(tool.inputs().begin(), tool.inputs().end());
    std::erase_if(provenance_.command, [&](const auto& word) { return inputs.contains(word); });
  }

  void write(Index item, const AccelPlan& plan, const SearchResult& result) override {
    const Path& input = files_.path(item);
    const InfFile& inf = files_.inf(item);
    const Path accel = accel_path(input, plan.settings);
    Provenance provenance = provenance_;
    provenance.command.push_back(input);
    write_accel_files(accel, {input, inf, plan, result, provenance});
    tool_.console().print(summarise(accel, result.candidates, plan));
  }

  void fail(Index item, const std::exception_ptr& error) override {
    tool_.report(error, files_.path(item));
  }

 private:
  Tool& tool_;
  const SeriesFiles& files_;
  Provenance provenance_;
};

/// Returns the usable inputs. An input is reported and dropped if -lobin does not apply to it, or
/// if its output would replace an earlier input's or a file of another kind.
std::vector<Path> usable_inputs(Tool& tool, const AccelSettings& settings, Index first_bin) {
  std::vector<Path> usable;
  std::map<Path, Path> writers;
  for (const Path& input : tool.inputs()) {
    tool.attempt([&] {
      if (first_bin > 0 && input.extension() != ".fft") {
        throw InputError(input, "not searched: -lobin applies only to a .fft");
      }
      const Path accel = accel_path(input, settings);
      const auto [writer, is_first] = writers.emplace(entry_name(accel), input);
      if (is_first) {
        check_accel_files_replaceable(accel);
        usable.push_back(input);
      } else if (writer->second.filename() == input.filename()) {
        tool.console().note(input.string() + ": given twice, and searched once");
      } else {
        throw InputError(input, fmt::format("not searched: {} is already the output for {}",
                                            accel.string(), writer->second.string()));
      }
    });
  }
  return usable;
}

void run(Tool& tool) {
  SeriesFileOptions file_options;
  tool.declare_inputs("Spectra (.fft) or time series (.dat, .sdat, .tim)");
  tool.command_line().option("lobin", file_options.first_bin, {0, 1e12},
                             "The Fourier bin of the first value in a .fft");
  AccelOptions options(tool);
  ZapOptions zap_options(tool, "zaplist");
  CatalogueOption catalogue(tool);
  catalogue.declare();
  Compute compute(tool);
  compute.declare_method();
  tool.parse();

  const AccelSettings settings = options.settings(compute.method());
  const std::vector<Path> inputs = usable_inputs(tool, settings, file_options.first_bin);
  const SeriesFiles files(inputs, file_options, tool.console().warning_handler());
  const ZapSettings zapping = zap_options.settings(catalogue, files);
  compute.prefer_cpu_if_small(inputs, settings);
  const Resources resources = compute.resources();
  AccelFileSink sink(tool, files, compute.provenance());
  search(resources, settings, files, sink, zapping);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "accelsearch",
                             "Search for periodic signals with acceleration and jerk",
                             stretto::run);
}
