#include "stretto/formats/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <memory>
#include <mutex>
#include <set>

#include "base/system_calls.hpp"
#include "stretto/base/error.hpp"

namespace stretto {
namespace {

constexpr std::string_view kWhiteSpace = " \t\n\r\f\v";

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  Number value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) {
    return std::nullopt;
  }
  return value;
}

/// Rounds before splitting, so seconds never reach 60. The first part wraps at `period`.
std::string format_sexagesimal(double value, Index period) {
  constexpr Index kTicksPerSecond = 10000;
  const Index ticks = std::abs(value) < 1e6 ? std::llround(std::abs(value) * 3600e4) : 0;
  const Index seconds = ticks / kTicksPerSecond;
  return fmt::format("{}{:02}:{:02}:{:02}.{:04}", value < 0.0 && ticks > 0 ? "-" : "",
                     seconds / 3600 % period, seconds / 60 % 60, seconds % 60,
                     ticks % kTicksPerSecond);
}

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

Stream open_text(const Path& path) {
  if (path == "-") {
    return {stdin, [](std::FILE*) { return 0; }};
  }
  Stream stream(std::fopen(path.c_str(), "re"), &std::fclose);
  if (!stream) {
    throw InputError(path, "cannot open: " + describe_errno());
  }
  return stream;
}

struct stat status_of(const Stream& stream, const Path& path) {
  struct stat status {};
  if (::fstat(::fileno(stream.get()), &status) != 0) {
    throw InputError(path, "cannot read: " + describe_errno());
  }
  return status;
}

/// Refuses to read a pipe twice. It would be empty, and be mistaken for an empty list.
void check_not_drained(const Path& path, const struct stat& status) {
  static std::mutex mutex;
  static std::set<std::pair<dev_t, ino_t>> drained;
  const std::lock_guard lock(mutex);
  if (!drained.emplace(status.st_dev, status.st_ino).second) {
    throw InputError(path, "has been read already, and a pipe can be read only once");
  }
}

/// Throws as soon as the input proves to be binary or too long.
std::string read_to_end(const Stream& stream, const Path& path, Index max_bytes) {
  std::string text;
  std::array<char, 1 << 16> piece;
  while (std::feof(stream.get()) == 0) {
    const std::string_view read(piece.data(),
                                std::fread(piece.data(), 1, piece.size(), stream.get()));
    if (std::ferror(stream.get()) != 0) {
      throw InputError(path, errno == EISDIR ? "is a folder" : "cannot read: " + describe_errno());
    }
    if (read.find('\0') != std::string_view::npos) {
      throw InputError(path, "is binary or UTF-16, not ASCII or UTF-8 text");
    }
    if (std::ssize(text) + std::ssize(read) > max_bytes) {
      refuse_size(path, max_bytes);
    }
    text += read;
  }
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') {
      text[kept++] = text[i] == '\r' ? '\n' : text[i];
    }
  }
  text.resize(kept);
}

}  // namespace

std::string read_text(const Path& path, Index max_bytes) {
  const Stream stream = open_text(path);
  const struct stat before = status_of(stream, path);
  if (before.st_size > max_bytes) {
    refuse_size(path, max_bytes);
  }
  if (S_ISFIFO(before.st_mode) || path == "-") {
    check_not_drained(path, before);
  }
  std::string text = read_to_end(stream, path, max_bytes);
  if (S_ISREG(before.st_mode) && version_of(status_of(stream, path)) != version_of(before)) {
    throw InputError(path, "was changed while it was being read");
  }
  remove_byte_order_mark(text);
  unify_line_ends(text);
  return text;
}

std::vector<Path> read_path_list(const Path& list) {
  constexpr Index kMaxLines = Index{1} << 22;
  const std::string text = read_text(list, 256 * kMebibyte);
  if (std::ranges::count(text, '\n') > kMaxLines) {
    throw InputError(list, fmt::format("has more lines than the limit, {}", kMaxLines));
  }
  std::vector<Path> paths;
  for (const std::string_view line : split_lines(text)) {
    if (!trim(line).empty()) {
      paths.emplace_back(trim(line));
    }
  }
  return paths;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(kWhiteSpace)));
  }
  return words;
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(trim(text.substr(0, end)));
  }
  return parts;
}

std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::string plain;
  while (!text.empty()) {
    const bool is_space = text.starts_with(kNoBreakSpace);
    plain += is_space ? ' ' : text.front();
    text.remove_prefix(is_space ? kNoBreakSpace.size() : 1);
  }
  return plain;
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kWhiteSpace);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(kWhiteSpace) - first + 1);
}

std::optional<double> parse_real(std::string_view text) {
  const std::optional<double> value = parse_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<Index> parse_integer(std::string_view text) {
  return parse_number<Index>(text);
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::replace_if(
      result.begin(), result.end(), [](unsigned char c) { return c < 0x20 || c == 0x7F; }, ' ');
  return result;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return result;
}

std::optional<double> parse_sexagesimal(std::string_view text, double limit) {
  const bool negative = text.starts_with('-');
  std::string spaced(text.substr(negative ? 1 : 0));
  std::replace(spaced.begin(), spaced.end(), ':', ' ');
  const std::vector<std::string_view> words = split_words(spaced);
  if (words.size() < 2 || words.size() > 3) {
    return std::nullopt;
  }
  double size = 0.0;
  double unit = 1.0;
  for (const std::string_view word : words) {
    const std::optional<double> part = parse_real(word);
    if (!part || *part < 0.0 || (unit < 1.0 && *part > 60.0)) {
      return std::nullopt;
    }
    size += *part * unit;
    unit /= 60.0;
  }
  return size <= limit + 1e-9 ? std::optional(negative ? -size : size) : std::nullopt;
}

std::string format_right_ascension(double ra_deg) {
  return format_sexagesimal(ra_deg / 15.0, 24);
}

std::string format_declination(double dec_deg) {
  return format_sexagesimal(dec_deg, 360);
}

std::string format_mjd(const Mjd& mjd, int decimals) {
  if (mjd.day < 0) {
    return fmt::format("{:.{}f}", mjd.days(), decimals);
  }
  const std::string fraction = fmt::format("{:.{}f}", mjd.fraction, decimals);
  return fmt::format("{}{}", mjd.day + (fraction[0] == '1' ? 1 : 0), fraction.substr(1));
}

std::string format_date(const Mjd& mjd) {
  constexpr Index kUnixEpochMjd = 40587;
  // The 1e-5 s keeps a whole second that was rounded slightly down from being truncated.
  const std::time_t seconds = (mjd.day - kUnixEpochMjd) * static_cast<Index>(kSecondsPerDay) +
                              static_cast<Index>(mjd.fraction * kSecondsPerDay + 1e-5);
  std::tm date{};
  ::gmtime_r(&seconds, &date);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", date.tm_year + 1900, date.tm_mon + 1,
                     date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
}

}  // namespace stretto
