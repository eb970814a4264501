#include "common/options/raw_options.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <utility>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/raw/sigproc.hpp"

namespace stretto {
namespace {

/// Parses a sexagesimal angle. A bare number is refused, because it could mean degrees, hours, or
/// SIGPROC's hhmmss.s.
double parse_angle(const std::string& text, double low, double high, const char* form) {
  const std::optional<double> angle = parse_sexagesimal(text, high);
  if (!angle || *angle < low) {
    throw UsageError(fmt::format("'{}' is not {}", text, form));
  }
  return *angle;
}

/// Parses the day and its fraction separately, because one double would lose digits.
Mjd parse_start(const std::string& text) {
  const std::optional<double> days = parse_real(text);
  if (!days || *days > kMaxMjd || text.find_first_not_of("0123456789.") != std::string::npos) {
    throw UsageError(fmt::format("'{}' is not an MJD such as 59000.25", text));
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  return Mjd{parse_integer(text.substr(0, point)).value_or(0), 0.0}.plus_days(
      parse_real(text.substr(point)).value_or(0.0));
}

void declare_header_overrides(CommandLine& command_line, RawOverrides& overrides) {
  command_line.section("In place of the header's values");
  command_line.custom(
      "telescope", "NAME", [&](const std::string& text) { overrides.telescope = text; },
      "The telescope");
  command_line.custom(
      "ra", "HH:MM:SS",
      [&](const std::string& text) {
        overrides.ra_deg = std::fmod(15.0 * parse_angle(text, 0.0, 24.0, "hh:mm:ss.s"), 360.0);
      },
      "Right ascension, J2000");
  command_line.custom(
      "dec", "DD:MM:SS",
      [&](const std::string& text) {
        overrides.dec_deg = parse_angle(text, -90.0, 90.0, "dd:mm:ss.s");
      },
      "Declination, J2000");
  command_line.custom(
      "tstart", "MJD", [&](const std::string& text) { overrides.start = parse_start(text); },
      "Time of the first sample");
  command_line.option("fch1", overrides.first_channel_mhz, {0.0, 1e7},
                      "Centre of the channel stored first (MHz)");
  command_line.option("foff", overrides.channel_step_mhz, {-1e7, 1e7},
                      "Step from one stored channel to the next (MHz)");
}

}  // namespace

RawOptions::RawOptions(CommandLine& command_line, RedundantInvert redundant_invert) {
  overrides_.redundant_invert = redundant_invert;
  command_line.section("Raw data");
  command_line.flag("filterbank", filterbank_, "Accept only SIGPROC filterbanks");
  command_line.flag("psrfits", psrfits_, "Accept only PSRFITS");
  command_line.option("if", overrides_.polarisation, {0, kMaxPolarisations - 1},
                      "Read this polarisation alone, counted from 0");
  command_line.flag("invert", overrides_.invert_band,
                    "PRESTO's way to reverse a rising PSRFITS band or a falling SIGPROC one");
  command_line.flag("reverse-band", reverse_band_,
                    "The channels are stored in the other order than the header says");
  command_line.flag("noweights", overrides_.ignore_weights, "Do not apply PSRFITS weights");
  command_line.flag("noscales", overrides_.ignore_scales, "Do not apply PSRFITS scales");
  command_line.flag("nooffsets", overrides_.ignore_offsets, "Do not apply PSRFITS offsets");
  declare_header_overrides(command_line, overrides_);
  command_line.choice("signedness", signedness_, {"signed", "unsigned"},
                      "How integer samples are stored");
}

RawOverrides RawOptions::overrides() const {
  if (filterbank_ && psrfits_) {
    throw UsageError("-filterbank and -psrfits exclude each other");
  }
  RawOverrides overrides = overrides_;
  if (filterbank_ || psrfits_) {
    overrides.format = psrfits_ ? RawFormat::psrfits : RawFormat::sigproc;
  }
  if (reverse_band_) {
    overrides.invert_band = true;
    overrides.redundant_invert = RedundantInvert::reverse;
  }
  if (!signedness_.empty()) {
    overrides.is_signed = signedness_ == "signed";
  }
  return overrides;
}

std::vector<std::string> RawOptions::arguments() const {
  constexpr int kMjdDecimals = 15;
  const RawOverrides given = overrides();
  std::vector<std::string> words;
  const auto add = [&](std::string_view name, const auto& value, const auto& to_text) {
    if (value) {
      words.push_back(fmt::format("--{}={}", name, to_text(*value)));
    }
  };
  add("telescope", given.telescope, std::identity());
  add("ra", given.ra_deg, format_right_ascension);
  add("dec", given.dec_deg, format_declination);
  add("tstart", given.start, [](const Mjd& start) { return format_mjd(start, kMjdDecimals); });
  add("fch1", given.first_channel_mhz, std::identity());
  add("foff", given.channel_step_mhz, std::identity());
  add("if", given.polarisation, std::identity());
  add("signedness", given.is_signed, [this](bool) { return signedness_; });
  const bool reverses = reverse_band_ || given.redundant_invert != RedundantInvert::ignore;
  for (const auto& [flag, is_given] :
       {std::pair{reverses ? "--reverse-band" : "--invert", given.invert_band},
        {"--filterbank", filterbank_},
        {"--psrfits", psrfits_},
        {"--noweights", given.ignore_weights},
        {"--noscales", given.ignore_scales},
        {"--nooffsets", given.ignore_offsets}}) {
    if (is_given) {
      words.emplace_back(flag);
    }
  }
  return words;
}

}  // namespace stretto
