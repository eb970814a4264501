#include "stretto/formats/timing/sites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "built_in_sites.hpp"
#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

using Positions = std::map<std::string, SitePosition_m>;

constexpr std::string_view kNoteLabel = "Site (ITRF X, Y, Z in m):";
constexpr const char* kForm = "a site is X, Y and Z in metres, and then its names";

std::string key_of(std::string_view name) {
  return lower_case(trim(name));
}

SitePosition_m parse_position(const std::vector<std::string_view>& words) {
  SitePosition_m position{};
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const std::optional<double> value = parse_real(words[axis]);
    if (!value) {
      throw InputError(fmt::format("'{}' is not a number; {}", printable(words[axis]), kForm));
    }
    position[axis] = *value;
  }
  const double radius_m = std::hypot(position[0], position[1], position[2]);
  if (radius_m != 0.0 && !is_on_the_ground(position)) {
    throw InputError(fmt::format("a site {:.7g} m from the geocentre is not on the ground; {}",
                                 radius_m, kForm));
  }
  return position;
}

/// `line` has no comment. Errors give the cause alone.
void parse_line(std::string_view line, Positions& positions) {
  const std::vector<std::string_view> words = split_words(line);
  if (words.size() == 2 && words[0] == "version") {
    if (words[1] != "1") {
      throw InputError(fmt::format("the version is {}, and only 1 is known", printable(words[1])));
    }
    return;
  }
  if (words.size() < 4) {
    throw InputError(kForm);
  }
  const SitePosition_m position = parse_position(words);
  for (std::size_t first = words[3].data() - line.data(); first <= line.size();) {
    const std::size_t end = std::min(line.find(',', first), line.size());
    const std::string_view name = trim(line.substr(first, end - first));
    if (name.empty()) {
      throw InputError("a name is empty");
    }
    if (!positions.emplace(key_of(name), position).second) {
      throw InputError(fmt::format("'{}' is listed twice", printable(name)));
    }
    first = end + 1;
  }
}

}  // namespace

SiteList::SiteList() {
  add_text(kBuiltInSites, "sites.txt");
}

void SiteList::add_file(const Path& path) {
  add_text(read_text(path, kMebibyte), path);
}

std::optional<SitePosition_m> SiteList::find(std::string_view name) const {
  const auto found = positions_.find(key_of(name));
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

void SiteList::add_text(std::string_view text, const Path& origin) {
  Positions added;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    try {
      if (const std::string_view content = trim(line.substr(0, line.find('#'))); !content.empty()) {
        parse_line(content, added);
      }
    } catch (const InputError& error) {
      throw InputError(origin, fmt::format("line {}: {}", number, error.what()));
    }
  }
  added.merge(positions_);  // It takes only the names that it lacks.
  positions_ = std::move(added);
}

std::string format_site_note(const SitePosition_m& site) {
  return fmt::format("{} {} {} {}", kNoteLabel, site[0], site[1], site[2]);
}

std::optional<SitePosition_m> find_site_note(std::string_view notes) {
  for (const std::string_view line : split_lines(notes)) {
    if (line.starts_with(kNoteLabel)) {
      const std::vector<std::string_view> words = split_words(line.substr(kNoteLabel.size()));
      const auto axis_m = [&](std::size_t axis) {
        return words.size() == 3 ? parse_real(words[axis]).value_or(NAN) : NAN;
      };
      const SitePosition_m site{axis_m(0), axis_m(1), axis_m(2)};
      return is_on_the_ground(site) ? std::optional(site) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace stretto
