// Text files as people save them, and the numbers in them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// The whole file, without a byte-order mark, and with "\n" for each CRLF or CR. It may be a pipe,
/// which can be read once, and "-" is standard input. Throws InputError if it is longer than
/// `max_bytes` or is not 8-bit text.
std::string read_text(const Path& path, Index max_bytes);

/// The paths in a file that has one to a line. Throws InputError.
std::vector<Path> read_path_list(const Path& list);

/// The lines of `text`, without their ends. The last needs no newline.
std::vector<std::string_view> split_lines(std::string_view text);

/// The runs of characters between white space.
std::vector<std::string_view> split_words(std::string_view text);

std::string_view trim(std::string_view text);

/// The finite decimal number that is all of `text`, white space aside, in any locale.
std::optional<double> parse_real(std::string_view text);
std::optional<Index> parse_integer(std::string_view text);

/// `text` with each control character as a space, so that it stays on its line.
std::string printable(std::string_view text);

std::string lower_case(std::string_view text);

/// Reads "-dd:mm:ss.s", with colons or spaces, up to `limit` in size. Writers that round without
/// carrying give 60 seconds.
std::optional<double> parse_sexagesimal(std::string_view text, double limit);

/// As 05:34:31.9730 and -00:30:00.0000. Seconds never show as 60, nor hours as 24.
std::string format_right_ascension(double ra_deg);
std::string format_declination(double dec_deg);

/// With more decimals, if need be, than one double holds.
std::string format_mjd(const Mjd& mjd, int decimals);

/// The date and time to the second, as 2019-03-01T07:55:14.
std::string format_date(const Mjd& mjd);

}  // namespace stretto
