#include "common/options/orbit_options.hpp"

#include <fmt/format.h>

#include <map>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/orbit/bank_file.hpp"

namespace stretto {
namespace {

OrbitRange parse_range(const std::string& text) {
  static const std::map<std::string, CommandLine::Limits, std::less<>> limits = {
      {"shortest", {1.0, 1e9}}, {"longest", {1.0, 1e9}},   {"companion", {1e-4, 1e3}},
      {"spin", {1e-4, 100.0}},  {"mismatch", {0.01, 0.9}}, {"coverage", {0.1, 0.99}}};
  std::map<std::string, double> values;
  for (const std::string_view part : split_at(text, ',')) {
    const std::vector<std::string_view> sides = split_at(part, '=');
    const auto known = limits.find(sides.front());
    if (sides.size() != 2 || known == limits.end()) {
      throw UsageError(fmt::format(
          "'{}' is not shortest=, longest=, companion=, spin=, mismatch= or coverage=", part));
    }
    const auto& [key, allowed] = *known;
    const std::optional<double> value = parse_real(sides.back());
    if (!value || *value < allowed.low || *value > allowed.high ||
        !values.emplace(key, *value).second) {
      throw UsageError(
          fmt::format("give {} once, from {:g} to {:g}", key, allowed.low, allowed.high));
    }
  }
  if (!values.contains("shortest") || !values.contains("companion") || !values.contains("spin")) {
    throw UsageError("it needs shortest=SECONDS, companion=MSUN and spin=SECONDS");
  }
  OrbitRange range{.shortest_s = values["shortest"],
                   .companion_msun = values["companion"],
                   .spin_s = values["spin"]};
  if (values.contains("longest")) {
    range.longest_s = values["longest"];
  }
  range.mismatch = values.try_emplace("mismatch", range.mismatch).first->second;
  range.coverage = values.try_emplace("coverage", range.coverage).first->second;
  return range;
}

}  // namespace

OrbitOptions::OrbitOptions(CommandLine& command_line) : command_line_(command_line) {
  command_line.section("Orbits");
  command_line.custom(
      "orbits", "KEY=VALUE,...", [this](const std::string& text) { range_ = parse_range(text); },
      "Search circular orbits: shortest=SECONDS,companion=MSUN,spin=SECONDS");
  command_line.file("bank", bank_file_, "Search the orbits of this file, in peasoup's layout");
}

std::optional<OrbitRequest> OrbitOptions::request() const {
  command_line_.check_exclusive("--orbits", "--bank");
  if (!bank_file_.empty()) {
    return read_bank(bank_file_);
  }
  return range_;
}

}  // namespace stretto
