#include "base/line_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr Index kMaxLineBytes = kMebibyte;

}  // namespace

LineCursor::LineCursor(std::string_view text, const Path& origin) : origin_(origin), rest_(text) {
  advance();
}

void LineCursor::advance() {
  do {
    if (line_number_++ > 0) {
      rest_.remove_prefix(std::min(rest_.size(), line_.size() + 1));
    }
    line_ = rest_.substr(0, rest_.find('\n'));
    if (std::ssize(line_) > kMaxLineBytes) {
      throw InputError(origin_, fmt::format("line {} is longer than the limit, {} bytes",
                                            line_number_, kMaxLineBytes));
    }
    words_ = split_words(line_);
  } while (words_.empty() && !rest_.empty());
}

void LineCursor::fail(std::string_view cause) const {
  throw InputError(origin_, at_end() ? fmt::format("ends early: {}", cause)
                                     : fmt::format("line {}: {}", line_number_, cause));
}

std::string_view LineCursor::word(std::size_t index, std::string_view name) const {
  if (index >= words_.size()) {
    fail(fmt::format("{} is missing", name));
  }
  return words_[index];
}

FieldValue LineCursor::field(std::size_t index, std::string_view name) const {
  const std::optional<FieldValue> field = parse_field(word(index, name));
  if (!field) {
    fail(fmt::format("{} is '{}', not a number", name, words_[index].substr(0, kMaxQuoteBytes)));
  }
  return *field;
}

double LineCursor::number(std::size_t index, std::string_view name) const {
  const double value = field(index, name).value();
  if (!std::isfinite(value)) {
    fail(fmt::format("{} is '{}', which is incomplete or too large", name,
                     words_[index].substr(0, kMaxQuoteBytes)));
  }
  return value;
}

Index LineCursor::integer(std::size_t index, std::string_view name, Range allowed) const {
  const std::optional<Index> value = parse_integer(word(index, name));
  if (!value || !allowed.contains(*value)) {
    fail(fmt::format("{} is '{}', not {}", name, words_[index].substr(0, kMaxQuoteBytes),
                     allowed.size() == 1 ? std::to_string(allowed.begin)
                                         : fmt::format("a whole number from {} to {}",
                                                       allowed.begin, allowed.end - 1)));
  }
  return *value;
}

}  // namespace stretto
