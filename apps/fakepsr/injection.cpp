#include "fakepsr/injection.hpp"

#include <fmt/format.h>

#include "stretto/simulate/injection.hpp"

namespace stretto {
namespace {

constexpr double kMinSnrFraction = 0.95;

}  // namespace

Injection::Injection(Tool& tool) : tool_(tool), raw_options_(tool.command_line()) {
  CommandLine& line = tool.command_line();
  line.section("Injection");
  line.custom(
      "into", "FILE...", [this](const std::string& text) { named_.emplace_back(text); },
      "Add the signals to a copy of this observation, in place of simulated noise");
  line.operands("FILE", operands_, "Further files of the observation that --into names");
}

bool Injection::wanted(const Path& output) const {
  if (named_.empty()) {
    if (!operands_.empty()) {
      throw UsageError(
          fmt::format("'{}' is not an option; input files go after --into", operands_.front()));
    }
    RawOverrides others = raw_options_.overrides();
    others.telescope.reset();
    others.ra_deg = others.dec_deg = std::nullopt;
    if (others.any()) {
      throw UsageError("the options for reading raw data need --into");
    }
    return false;
  }
  if (output.extension() != ".fil") {
    throw UsageError("--into writes a filterbank: give -o NAME.fil");
  }
  for (const char* option : {"nsamp", "dt", "nchan", "fctr", "bw", "nbits", "signed", "ascending",
                             "source", "mjd", "nonoise", "rolloff", "npol", "nsblk", "scaled"}) {
    if (tool_.command_line().given(option)) {
      throw UsageError(fmt::format("-{} does not go with --into, whose files decide it", option));
    }
  }
  return true;
}

void Injection::describe(SimulationOutput& output) const {
  const RawOverrides given = raw_options_.overrides();
  output.telescope = given.telescope.value_or(output.telescope);
  output.position = {given.ra_deg.value_or(0.0), given.dec_deg.value_or(0.0)};
}

double Injection::run(const SimulationOutput& output, const Simulation& simulation) const {
  std::vector<Path> inputs = named_;
  inputs.insert(inputs.end(), operands_.begin(), operands_.end());
  for (const Path& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(input, output.path, missing)) {
      throw UsageError(input, "is an input, and the copy would replace it");
    }
  }
  Console& console = tool_.console();
  const RawOverrides overrides = raw_options_.overrides();
  const RawData data(inputs, overrides, console.warning_handler());
  const InjectedFilterbank copy =
      with_file_context(data.path(), [&] { return InjectedFilterbank(data, simulation); });
  write_filterbank(output, format_header_of_copy(data, overrides), copy, tool_.monitor());

  const RawShape& raw = data.shape();
  const std::string name = output.path.string();
  data.report_replacements(console.warning_handler());
  console.note(fmt::format("{}: {}-bit SIGPROC filterbank; {} of {} channels are live", name,
                           sample_bits(raw.layout.type), copy.live_channels(),
                           raw.layout.channels));
  if (!raw.gaps.empty()) {
    console.warn(name + ": the observation's gaps hold the channels' means, and no signal");
  }
  if (const double share = copy.unweighted_share(); share < kMinSnrFraction) {
    console.note(fmt::format(
        "{}: the channels' noise is uneven, so their plain sum holds {:.0f}% of the S/N", name,
        100.0 * share));
  }
  if (const double share = copy.unsaturated_share(); share < kMinSnrFraction) {
    console.warn(fmt::format("{}: the samples saturate, and hold {:.0f}% of the S/N asked for",
                             name, 100.0 * share));
  }
  return raw.duration_s();
}

}  // namespace stretto
