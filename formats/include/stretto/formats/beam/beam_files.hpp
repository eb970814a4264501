// What a search of a beam leaves so that it can be resumed or merged. docs/search.md has the
// formats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/beam/beam_search.hpp"
#include "stretto/formats/base/detail.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

/// All that decides the passes of a search, and the command that began it.
struct BeamRecord {
  std::vector<Detail> details;
  std::string command;  ///< See whole_search_command().
};

std::string format_beam_record(const std::vector<Detail>& details, const Provenance& provenance);
/// `origin` names the text in errors. Throws InputError.
BeamRecord parse_beam_record(std::string_view text, const Path& origin);

struct SavedPass {
  std::uint64_t search_id = 0;  ///< Ties it to the search that it is part of.
  PassResult pass;
};

std::string format_pass(const PassResult& pass, std::uint64_t search_id);
/// Both throw InputError, for any damage too.
SavedPass parse_pass(std::string_view bytes, const Path& origin);
SavedPass read_pass(const Path& path);

/// The words as one line for a POSIX shell, quoted where they need it.
std::string shell_command(const std::vector<std::string>& words);
/// The same for psrsearch, less --shard and --merge: it does all the work, or takes what is done.
std::string whole_search_command(const std::vector<std::string>& words);

}  // namespace stretto
