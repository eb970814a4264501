// search.json: everything that the passes of a search depend on. docs/search.md has the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/digest.hpp"
#include "stretto/base/method.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

struct SearchIdentity {
  std::vector<Method> steps;
  std::string command;  ///< The command that began the search; see whole_search_command().
  Digest digest;        ///< Of the steps as stored. Each pass carries it, combined with the mask's.
};

std::string format_search_record(const std::vector<Method>& steps, const Provenance& provenance);
/// Reads every version. `origin` names the text in errors. Throws InputError.
SearchIdentity parse_search_record(std::string_view text, const Path& origin);

/// Whether any step in both searches has a different version in each.
bool have_other_methods(const SearchIdentity& a, const SearchIdentity& b);

/// Describes the first setting that differs, as "accel zmax was 10, and is now 20". If any versions
/// differ, a step that only one search has is passed over. Of a step whose own version differs,
/// only the settings that both have are compared.
std::optional<std::string> describe_change(const SearchIdentity& then, const SearchIdentity& now);

/// The words as one line for a POSIX shell, quoted where they need it.
std::string shell_command(const std::vector<std::string>& words);
/// The psrsearch command without --shard and --merge, which runs or resumes the whole search.
std::string whole_search_command(const std::vector<std::string>& words);

}  // namespace stretto
