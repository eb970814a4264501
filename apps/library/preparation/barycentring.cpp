#include "library/preparation/barycentring.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

[[noreturn]] void refuse_site(const Path& path, const std::string& name) {
  const std::string cause =
      name.empty() ? "the header names no known telescope"
                   : fmt::format("the site of the telescope '{}' is not known", printable(name));
  throw InputError(path,
                   cause +
                       "; to barycentre, name a known one with --telescope (or 'geocentre') or "
                       "list its site in a file for --sites or STRETTO_SITES, or else use -nobary");
}

/// Names the coordinates that may be unset, or returns "". Headers hold 0 for an unset coordinate,
/// and the readers turn an invalid one into 0, so a 0 is trusted only if the user gave it.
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

SiteList BarycentreConfig::sites() const {
  SiteList list;
  if (const char* path = std::getenv("STRETTO_SITES"); path != nullptr && *path != '\0') {
    list.add_file(path);
  }
  if (!sites_file.empty()) {
    list.add_file(sites_file);
  }
  return list;
}

std::optional<BarycentricTrack> plan_barycentring(const BarycentreConfig& config, const Path& path,
                                                  const Observation& observation, double duration_s,
                                                  const RawOverrides& overrides,
                                                  const Messages& messages) {
  const auto about_file = [&](const std::string& text) { return path.string() + ": " + text; };
  if (config.is_off || observation.barycentric) {
    if (!config.is_off) {
      messages.note(about_file("is barycentric already, so its times are left alone"));
    }
    if (!config.sites_file.empty()) {
      messages.warn("--sites has no effect, since nothing is barycentred");
    }
    return std::nullopt;
  }

  // A listed site takes precedence over the header's position, which the writing program may have
  // copied from a template.
  std::optional<SitePosition_m> site = config.sites().find(observation.telescope);
  if (!site && observation.site) {
    site = observation.site;
    messages.note(about_file(fmt::format(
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
    messages.warn(about_file(
        "the telescope is 'Fake', so it is barycentred from the geocentre" +
        (unset.empty() ? "" : fmt::format(", with 0 for the {}, which may be unset", unset))));
  }
  if (!leap_seconds_are_known(observation.start)) {
    messages.warn(
        about_file("is later than ERFA's table of leap seconds; each that it lacks makes the epoch "
                   "1 s early"));
  }
  return track;
}

}  // namespace stretto
