#include "stretto/formats/timing/par_file.hpp"

#include <fmt/format.h>

#include <set>

#include "base/line_cursor.hpp"
#include "stretto/formats/base/text.hpp"
#include "timing/parameter_reader.hpp"

namespace stretto {
namespace {

/// The key in lower case, with its other spellings mapped to the usual one.
std::string key_of(std::string_view word) {
  static const std::map<std::string, std::string> aliases = {
      {"psrj", "psr"},     {"psrb", "psr"},   {"ra", "raj"},      {"dec", "decj"},
      {"lambda", "elong"}, {"beta", "elat"},  {"f", "f0"},        {"p", "p0"},
      {"e", "ecc"},        {"xdot", "a1dot"}, {"eccdot", "edot"}, {"pmlambda", "pmelong"},
      {"pmbeta", "pmelat"}};
  const std::string key = lower_case(word);
  return aliases.contains(key) ? aliases.at(key) : key;
}

/// In "RAJ 05 34 31.9", the minutes and seconds would pass for a fit flag and an error.
void check_angle(const LineCursor& cursor) {
  const std::vector<std::string_view>& words = cursor.words();
  if (words.size() > 3 && parse_integer(words[1]) && parse_real(words[2]) && parse_real(words[3])) {
    cursor.fail(fmt::format("{} needs colons between its parts", words[0]));
  }
}

/// Unless a spin follows it, a PSRB after a PSRJ is another name of the same pulsar.
bool has_spin_ahead(LineCursor cursor) {
  for (; !cursor.at_end() && !cursor.words()[0].starts_with('@'); cursor.advance()) {
    if (const std::string key = key_of(cursor.words()[0]); key == "f0" || key == "p0") {
      return true;
    }
  }
  return false;
}

void note_doubts(const LineCursor& cursor, const std::string& key, PulsarParameters& pulsar) {
  const std::vector<std::string_view>& words = cursor.words();
  const auto note = [&](const std::string& under, std::string_view problem) {
    pulsar.doubts.try_emplace(
        under, fmt::format("line {}: '{}' {}", cursor.line_number(), printable(words[0]), problem));
  };
  const bool holds_number = key.find('=') != std::string::npos ||
                            (words.size() < 2 && key.find_first_of("+-.") != std::string::npos &&
                             key.find_first_of("0123456789") != std::string::npos);
  if (holds_number) {
    note("", "needs a space between the key and its value");
  } else if (words.size() < 2) {
    note(key, "has no value");
  } else if (const auto earlier = pulsar.values.find(key);
             earlier != pulsar.values.end() && earlier->second.text != words[1] &&
             parse_value(words[1]) != parse_value(earlier->second.text)) {
    note(key, fmt::format("has another value on line {}", earlier->second.line));
  }
}

}  // namespace

bool is_par_text(std::string_view text) {
  // Two different keys are needed, since a table's heading or an odd pulsar name may look like one.
  const std::set<std::string> common_keys = {"psr", "raj", "decj", "f0", "p0", "dm", "pepoch"};
  std::set<std::string> found;
  for (const std::string_view line : split_lines(text)) {
    const std::string_view content = trim(line);
    const std::string key = key_of(content.substr(0, content.find_first_of(" \t")));
    if (common_keys.contains(key) && found.insert(key).second && found.size() > 1) {
      return true;
    }
  }
  return false;
}

std::vector<PulsarParameters> parse_par(std::string_view text, const Path& origin) {
  std::vector<PulsarParameters> pulsars(1);
  std::string last_name_key;
  for (LineCursor cursor(text, origin); !cursor.at_end(); cursor.advance()) {
    const std::vector<std::string_view>& words = cursor.words();
    const std::string key = key_of(words[0]);
    const PulsarParameters& last = pulsars.back();
    const bool has_spin = last.values.contains("f0") || last.values.contains("p0");
    if (key.starts_with('@') ||
        (key == "psr" && has_spin && !last.names.empty() &&
         (lower_case(words[0]) == last_name_key || has_spin_ahead(cursor)))) {
      pulsars.emplace_back();
    }
    if (key.starts_with('#') || key.starts_with('@') || key == "c") {
      continue;
    }
    note_doubts(cursor, key, pulsars.back());
    if (words.size() < 2) {
      continue;
    }
    if (key == "raj" || key == "decj") {
      check_angle(cursor);
    }
    if (key == "psr") {
      last_name_key = lower_case(words[0]);
      pulsars.back().names.emplace_back(words[1]);
    } else {
      pulsars.back().values[key] = {std::string(words[1]), cursor.line_number(), 1.0,
                                    std::string(words.size() > 2 ? words[2] : "")};
    }
  }
  std::erase_if(pulsars, [](const PulsarParameters& pulsar) {
    return pulsar.names.empty() && pulsar.values.empty();
  });
  return pulsars;
}

}  // namespace stretto
