// Text files as people save them, and the numbers in them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Reads a whole file, removes any byte-order mark, and turns each CRLF or CR into "\n". The path
/// may be a pipe, which can be read only once, or "-" for standard input. Throws InputError if the
/// file is longer than `max_bytes` or is not 8-bit text.
std::string read_text(const Path& path, Index max_bytes);

/// Reads a file that lists one path on each line. Throws InputError.
std::vector<Path> read_path_list(const Path& list);

/// The lines of `text`, without their ends. The last needs no newline.
std::vector<std::string_view> split_lines(std::string_view text);

/// The runs of characters between white space.
std::vector<std::string_view> split_words(std::string_view text);

/// The parts of `text` between separators, each trimmed. There is always at least one.
std::vector<std::string_view> split_at(std::string_view text, char separator);

std::string_view trim(std::string_view text);

/// Replaces no-break spaces, which text copied from a web page or an email often has, with spaces.
std::string with_plain_spaces(std::string_view text);

/// An error message quotes at most this many bytes of a bad value.
inline constexpr std::size_t kMaxQuoteBytes = 40;

/// Parses all of `text`, apart from white space, as a finite decimal number. It ignores the locale.
std::optional<double> parse_real(std::string_view text);
std::optional<Index> parse_integer(std::string_view text);

/// Replaces each control character with a space, so that the text stays on one line.
std::string printable(std::string_view text);

std::string lower_case(std::string_view text);

/// Reads "-dd:mm:ss.s", with colons or spaces, if its magnitude is at most `limit`. It accepts 60
/// seconds, which comes from writers that round without carrying.
std::optional<double> parse_sexagesimal(std::string_view text, double limit);

/// These give "05:34:31.9730" and "-00:30:00.0000". Seconds never show as 60, nor hours as 24.
std::string format_right_ascension(double ra_deg);
std::string format_declination(double dec_deg);

/// Formats the day and the fraction separately, so it can give more digits than a double holds.
std::string format_mjd(const Mjd& mjd, int decimals);

/// The date and time to the second, as 2019-03-01T07:55:14.
std::string format_date(const Mjd& mjd);

}  // namespace stretto
