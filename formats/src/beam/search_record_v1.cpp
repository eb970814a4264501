#include "beam/search_record_v1.hpp"

#include <fmt/format.h>

#include <map>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

using Settings = std::map<std::string, Setting>;

/// One form of "NAME=VALUE". {key} captures a setting. {#} captures a number, which replaces the #
/// in the keys after it.
struct Phrase {
  const char* step;
  std::string_view pattern;
  Settings implied = {};
};

/// The search's own settings go to "accel", which becomes "resample" if that method was used.
std::vector<Phrase> phrases() {
  return {
      {"input", "the number of files={files}"},
      {"input",
       "the shape of the data={spectra} spectra of {channels} channels, every {sample_time_s} s"},
      {"input", "the band={low_mhz} to {high_mhz} MHz, digest {band_digest}"},
      {"input",
       "the observation={telescope}, RA {ra_deg}, Dec {dec_deg}, MJD {mjd_day} + {mjd_fraction}"},
      {"input",
       "the way of reading=signed {signed}, polarisation {polarisation}, invert {invert}, ignore "
       "{ignore}"},
      {"input", "the digest of the samples={sample_digest}"},
      {"input", "input {#}={file_#_bytes} bytes, modified at {file_#_modified}"},
      {"cleaning",
       "the cleaning=-clip {clip}, -zerodm {zerodm}, -ignorechan digest {ignorechan_digest}"},
      {"mask", "the mask=none"},
      {"mask",
       "the mask=intervals of {interval_spectra} spectra, -timesig {timesig}, -freqsig {freqsig} "
       "or more, -chanfrac {chanfrac}, -intfrac {intfrac}, -zapchan digest {zapchan_digest}, "
       "-zapints digest {zapints_digest}"},
      {"mask",
       "the mask=intervals of {interval_spectra} spectra, -timesig {timesig}, -freqsig {freqsig}, "
       "-chanfrac {chanfrac}, -intfrac {intfrac}, -zapchan digest {zapchan_digest}, -zapints "
       "digest {zapints_digest}"},
      {"mask", "the mask={given_digest}"},
      {"barycentre", "the barycentring=none"},
      {"barycentre", "the barycentring=velocity {velocity} c"},
      {"dedisperse", "the trial DMs={numdms} from {lodm} to {hidm}"},
      {"dedisperse",
       "row {#} of the DMs=-downsamp {range_#_downsamp}, -numout {range_#_numout}, digest "
       "{range_#_dm_digest}"},
      {"accel", "-zmax={zmax}"},
      {"accel", "-wmax={wmax}"},
      {"accel", "--method resample={accel_min} to {accel_max} m/s^2"},
      {"accel", "-numharm={numharm}"},
      {"accel", "-sigma={sigma}"},
      {"accel", "the frequencies=-flo {flo}, -fhi {fhi}, -rlo {rlo}, -rhi {rhi}"},
      {"accel", "the normalisation=-median", {{"locpow", false}, {"photon", false}}},
      {"accel", "the normalisation=-locpow", {{"locpow", true}, {"photon", false}}},
      {"accel", "the normalisation=-photon", {{"locpow", false}, {"photon", true}}},
      {"accel", "-noharmremove={noharmremove}"},
      {"accel", "-noharmpolish={noharmpolish}"},
      {"accel", "-zaplist=digest {zaplist_digest}, -baryv {baryv}"},
      {"single_pulse",
       "--pulses=threshold {threshold}, maxwidth {maxwidth}, block {block_samples}, fast {fast}, "
       "nobadblocks {nobadblocks}, max-events {max_events}"},
  };
}

void store(const std::string& key, std::string_view text, Settings& settings) {
  const bool is_text = key.ends_with("digest") || key.ends_with("modified") || key == "telescope";
  const std::optional<double> number = parse_real(text);
  if (key == "ignore" && text.size() == 3) {
    settings.insert({{"noweights", text[0] == '1'},
                     {"noscales", text[1] == '1'},
                     {"nooffsets", text[2] == '1'}});
  } else if (is_text) {
    settings[key] = std::string(text);
  } else if (number) {
    settings[key] = *number;
  } else if (text != "unset") {
    settings[key] = text == "true";
  }
}

std::optional<Settings> match(const Phrase& phrase, std::string_view text) {
  Settings settings = phrase.implied;
  std::string_view pattern = phrase.pattern;
  std::string_view number;
  const auto take_literal = [&] {
    const std::string_view literal = pattern.substr(0, pattern.find('{'));
    pattern.remove_prefix(literal.size());
    return literal;
  };
  const std::string_view opening = take_literal();
  if (!text.starts_with(opening)) {
    return std::nullopt;
  }
  text.remove_prefix(opening.size());
  while (!pattern.empty()) {
    std::string key(pattern.substr(1, pattern.find('}') - 1));
    pattern.remove_prefix(key.size() + 2);
    const std::string_view literal = take_literal();
    const std::size_t length = literal.empty() ? text.size() : text.find(literal);
    if (length == std::string_view::npos) {
      return std::nullopt;
    }
    if (key == "#") {
      number = text.substr(0, length);
    } else {
      const std::size_t mark = key.find('#');
      store(mark == std::string::npos ? key : key.replace(mark, 1, number), text.substr(0, length),
            settings);
    }
    text.remove_prefix(length + literal.size());
  }
  return text.empty() ? std::optional(settings) : std::nullopt;
}

void add_line(const std::string& line, const Path& origin, std::vector<Method>& steps) {
  static const std::vector<Phrase> forms = phrases();
  for (const Phrase& phrase : forms) {
    if (std::optional<Settings> settings = match(phrase, line)) {
      if (steps.empty() || steps.back().name != phrase.step) {
        steps.push_back({phrase.step});
      }
      steps.back().settings.merge(*settings);
      return;
    }
  }
  throw InputError(origin, fmt::format("has a line that no release wrote: {}", printable(line)));
}

}  // namespace

SearchIdentity migrate_version_1(const JsonObject& root, const Path& origin) {
  SearchIdentity identity{{}, root.string("shell_command"), {}};
  for (const JsonObject& detail : root.objects("details")) {
    const std::string line = detail.string("name") + "=" + detail.string("value");
    identity.digest.add(line).add("\n");
    add_line(line, origin, identity.steps);
  }
  for (Method& step : identity.steps) {
    for (const auto& [key, value] : Settings(step.settings)) {
      if (key == "sample_digest" || (step.name == "dedisperse" && key != "lodm")) {
        step.choices.insert(step.settings.extract(key));
      }
    }
    if (step.settings.contains("accel_min")) {
      step.name = "resample";
      step.settings.erase("zmax");
      step.settings.erase("wmax");
    }
  }
  return identity;
}

}  // namespace stretto
