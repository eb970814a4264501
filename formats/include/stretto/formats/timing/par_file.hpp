// Ephemerides as lines of `KEY value`: a .par file, or the many in the ATNF catalogue's psrcat.db.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// A value as text, since an epoch or a frequency may have more digits than a double holds.
struct Parameter {
  std::string text;
  Index line = 0;         ///< Counted from 1.
  double unit = 1.0;      ///< Converts to the key's usual unit: 0.001 for a period in ms.
  std::string next = {};  ///< The word after it: a fit flag, an error, or a second value.
};

/// What a file says of one pulsar.
struct PulsarParameters {
  std::vector<std::string> names;
  std::map<std::string, Parameter, std::less<>> values;  ///< By TEMPO's key, in lower case.
  /// The keys that have two values or none, each with a message. A line that is no key and value
  /// has an empty key.
  std::map<std::string, std::string> doubts = {};
};

/// Whether the lines of `text` begin with the keys of an ephemeris.
bool is_par_text(std::string_view text);

/// A pulsar's entry ends at a line that begins with @, or where the next pulsar is named. If a key
/// is repeated, its last value is used. `text` is as read_text() gives it. Throws InputError.
std::vector<PulsarParameters> parse_par(std::string_view text, const Path& origin);

}  // namespace stretto
