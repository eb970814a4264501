#include "stretto/formats/search/evidence_text.hpp"

#include <fmt/format.h>

#include <cmath>

namespace stretto {

std::string_view name_of(Nature nature) {
  switch (nature) {
    case Nature::dispersed:
      return "dispersed";
    case Nature::undispersed:
      return "undispersed";
    case Nature::narrow_band:
      return "narrow_band";
    case Nature::brief:
      return "brief";
    case Nature::absent:
      return "absent";
    case Nature::undecided:
      break;
  }
  return "undecided";
}

std::optional<Nature> nature_named(std::string_view name) {
  for (const Nature nature : {Nature::dispersed, Nature::undecided, Nature::undispersed,
                              Nature::narrow_band, Nature::brief, Nature::absent}) {
    if (name == name_of(nature)) {
      return nature;
    }
  }
  return std::nullopt;
}

std::vector<std::pair<std::string_view, double>> named_numbers(const SourceEvidence& evidence) {
  return {{"fold_snr", evidence.snr},
          {"period_error_s", evidence.period_error_s()},
          {"dm_error", evidence.dm_error},
          {"duty_cycle", evidence.duty_cycle},
          {"scattering_s", evidence.scattering_s},
          {"log10_odds_dm_zero", evidence.log10_odds_dm_zero},
          {"band_fraction", evidence.band_fraction},
          {"time_fraction", evidence.time_fraction},
          {"brightest_moment", evidence.brightest_moment}};
}

std::string explain(const SourceEvidence& evidence) {
  const std::string dm = std::isfinite(evidence.dm_error)
                             ? fmt::format("DM {:.2f} +- {:.2g}", evidence.dm, evidence.dm_error)
                             : "its DM";
  switch (evidence.nature) {
    case Nature::dispersed:
      return fmt::format("dispersed: {} fits far better than DM 0", dm);
    case Nature::undispersed:
      return fmt::format("interference: DM 0 fits clearly better than any that a pulsar has ({})",
                         dm);
    case Nature::narrow_band:
      return fmt::format("interference: it fills {:.0f}% of the band, and is not dispersed there",
                         100.0 * evidence.band_fraction);
    case Nature::brief:
      return "not periodic: over three quarters of its flux came in one moment";
    case Nature::absent:
      if (evidence.owner_period_s) {
        return fmt::format("not confirmed: it is made of the pulses of the source at {:.6f} ms",
                           1000.0 * *evidence.owner_period_s);
      }
      return fmt::format("not confirmed: the fold of the raw data has an S/N of only {:.1f}",
                         evidence.snr);
    case Nature::undecided:
      break;
  }
  return fmt::format("the data cannot tell {} from 0, so it may be interference", dm);
}

}  // namespace stretto
