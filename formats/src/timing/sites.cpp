#include "stretto/formats/timing/sites.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "base/line_cursor.hpp"
#include "built_in_sites.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

using Positions = std::map<std::string, SitePosition_m>;

constexpr std::string_view kNoteLabel = "Site (ITRF X, Y, Z in m):";
constexpr const char* kForm = "a site is X, Y and Z in metres, and then its names";

std::string key_of(std::string_view name) {
  return lower_case(trim(name));
}

SitePosition_m parse_position(const std::vector<std::string_view>& words,
                              const LineCursor& cursor) {
  SitePosition_m position{};
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const std::optional<double> value = parse_real(words[axis]);
    if (!value) {
      cursor.fail(fmt::format("'{}' is not a number; {}", printable(words[axis]), kForm));
    }
    position[axis] = *value;
  }
  const double radius_m = std::hypot(position[0], position[1], position[2]);
  if (radius_m != 0.0 && !is_on_the_ground(position)) {
    cursor.fail(fmt::format("a site {:.7g} m from the geocentre is not on the ground; {}", radius_m,
                            kForm));
  }
  return position;
}

void parse_line(const LineCursor& cursor, Positions& positions) {
  const std::string_view line = cursor.line().substr(0, cursor.line().find('#'));
  const std::vector<std::string_view> words = split_words(line);
  if (words.size() == 2 && words[0] == "version") {
    if (words[1] != "1") {
      cursor.fail(fmt::format("the version is {}, and only 1 is known", printable(words[1])));
    }
    return;
  }
  if (words.size() < 4) {
    cursor.fail(kForm);
  }
  const SitePosition_m position = parse_position(words, cursor);
  for (const std::string_view name : split_at(line.substr(words[3].data() - line.data()), ',')) {
    if (name.empty()) {
      cursor.fail("a name is empty");
    }
    if (!positions.emplace(key_of(name), position).second) {
      cursor.fail(fmt::format("'{}' is listed twice", printable(name)));
    }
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
  for (LineCursor cursor(text, origin); !cursor.at_end(); cursor.advance()) {
    if (!cursor.words().front().starts_with('#')) {
      parse_line(cursor, added);
    }
  }
  added.merge(positions_);  // merge() keeps the added site where a name is in both.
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
