#include "common/options/barycentre_options.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/timing/sites.hpp"

namespace stretto {
namespace {

SiteList read_sites(const std::string& sites_file) {
  SiteList sites;
  if (const char* path = std::getenv("STRETTO_SITES"); path != nullptr && *path != '\0') {
    sites.add_file(path);
  }
  if (!sites_file.empty()) {
    sites.add_file(sites_file);
  }
  return sites;
}

[[noreturn]] void refuse_site(const Path& path, const std::string& name) {
  const std::string cause =
      name.empty() ? "the header names no known telescope"
                   : fmt::format("the site of the telescope '{}' is not known", printable(name));
  throw InputError(path,
                   cause +
                       "; to barycentre, name a known one with --telescope (or 'geocentre') or "
                       "list its site in a file for --sites or STRETTO_SITES, or else use -nobary");
}

/// Headers hold 0 for a coordinate that was never set, and the readers take a senseless one as 0.
/// So a 0 is believed only from the user. Returns the coordinates in doubt, if any.
std::string unset_coordinates(const Observation& observation, const RawOverrides& overrides) {
  const bool no_ra = observation.ra_deg == 0.0 && !overrides.ra_deg;
  const bool no_dec = observation.dec_deg == 0.0 && !overrides.dec_deg;
  if (no_ra) {
    return no_dec ? "position" : "right ascension";
  }
  return no_dec ? "declination" : "";
}

BarycentricTrack track_from(const Path& path, const Observation& observation, double duration_s,
                            const SitePosition_m& site) {
  try {
    return track_barycentre(observation, site, duration_s);
  } catch (const InputError& error) {
    throw InputError(
        path,
        fmt::format("{}; correct a wrong start with --tstart, or else use -nobary", error.what()));
  }
}

}  // namespace

BarycentreOptions::BarycentreOptions(CommandLine& command_line) {
  command_line.section("Barycentring");
  command_line.flag("nobary", is_off_, "Do not barycentre");
  command_line.file("sites", sites_file_,
                    "A file of more telescopes, with lines 'X Y Z NAME' (ITRF, m)");
}

std::optional<BarycentricTrack> BarycentreOptions::track(const Path& path,
                                                         const Observation& observation,
                                                         double duration_s,
                                                         const RawOverrides& overrides,
                                                         Console& console) const {
  const auto about_file = [&](const std::string& text) { return path.string() + ": " + text; };
  if (is_off_ || observation.barycentric) {
    if (!is_off_) {
      console.note(about_file("is barycentric already, so its times are left alone"));
    }
    if (!sites_file_.empty()) {
      console.warn("--sites has no effect, since nothing is barycentred");
    }
    return std::nullopt;
  }

  // A list outranks the header, whose writer may have kept the position in its template.
  std::optional<SitePosition_m> site = read_sites(sites_file_).find(observation.telescope);
  if (!site && observation.site) {
    site = observation.site;
    console.note(about_file(fmt::format(
        "the telescope '{}' is not listed, so its site is the header's: X, Y, Z = {}, {}, {} m",
        printable(observation.telescope), (*site)[0], (*site)[1], (*site)[2])));
  }
  const bool is_simulated = !site && lower_case(observation.telescope) == "fake";
  if (!site && !is_simulated) {
    refuse_site(path, observation.telescope);
  }
  const std::string unset = unset_coordinates(observation, overrides);
  if (!unset.empty() && !is_simulated) {
    throw InputError(path, fmt::format("the {} is missing or 0; to barycentre, give it with "
                                       "--ra and --dec, even if it is 0, or else use -nobary",
                                       unset));
  }
  BarycentricTrack track =
      track_from(path, observation, duration_s, site.value_or(SitePosition_m{}));
  if (is_simulated) {
    console.warn(about_file(
        "the telescope is 'Fake', so it is barycentred from the geocentre" +
        (unset.empty() ? "" : fmt::format(", with 0 for the {}, which may be unset", unset))));
  }
  if (!leap_seconds_are_known(observation.start)) {
    console.warn(
        about_file("is later than ERFA's table of leap seconds; each that it lacks makes the epoch "
                   "1 s early"));
  }
  return track;
}

}  // namespace stretto
