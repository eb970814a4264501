// A whole timing model, as a .par file. docs/ephemerides.md lists the terms.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "stretto/formats/timing/sites.hpp"
#include "stretto/timing/ephemeris.hpp"

namespace stretto {

/// Also knows the single characters by which TEMPO names sites. `code` is in lower case.
std::optional<SitePosition_m> find_tempo_site(const SiteList& sites, const std::string& code);

/// Reads the pulsar of this name from anything that read_catalogue() takes. With no name, the file
/// must have one pulsar. `sites` resolves TZRSITE. Throws InputError.
Ephemeris read_ephemeris(const Path& path, std::string_view name, const SiteList& sites);

/// Writes the position, spin, DM and a BT orbit. Each line of `comment` goes first, after "C ".
std::string format_par(const Ephemeris& ephemeris, std::string_view comment);

}  // namespace stretto
