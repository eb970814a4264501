// Telescope positions. sites.txt is the built-in list, and describes the format for users' lists.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "stretto/formats/base/file.hpp"
#include "stretto/timing/barycentre.hpp"

namespace stretto {

class SiteList {
 public:
  /// The built-in sites.
  SiteList();

  /// Adds a file's sites, in place of any with the same names. Throws InputError.
  void add_file(const Path& path);

  /// Names match in any case.
  std::optional<SitePosition_m> find(std::string_view name) const;

 private:
  void add_text(std::string_view text, const Path& origin);

  std::map<std::string, SitePosition_m> positions_;  // By name, in lower case.
};

/// An .inf has no field for the telescope's position, so a line of its notes carries it.
std::string format_site_note(const SitePosition_m& site);
std::optional<SitePosition_m> find_site_note(std::string_view notes);

}  // namespace stretto
