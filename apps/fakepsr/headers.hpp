// The bytes of the SIGPROC headers that fakepsr writes.
#pragma once

#include <optional>
#include <string>

#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

/// As much as SIGPROC has keys for. An instrument that has no number there is left out.
std::string format_filterbank_header(const Observation& observation, const RawShape& raw,
                                     std::optional<int> beam_number = {});

/// For a copy of `data` in one file. It is the data's own header, if that is true of the copy.
std::string format_header_of_copy(const RawData& data, const RawOverrides& overrides);

}  // namespace stretto
