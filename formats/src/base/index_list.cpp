#include "stretto/formats/base/index_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr Index kMaxListBytes = 4 * kMebibyte;

/// Commas and spaces both separate items, but spaces may also pad the colons of a range.
std::vector<std::string> split_items(std::string_view list) {
  std::vector<std::string> items;
  for (const std::string_view between_commas : split_at(list, ',')) {
    const std::size_t first = items.size();
    for (const std::string_view word : split_words(between_commas)) {
      if (items.size() > first && (word.starts_with(':') || items.back().ends_with(':'))) {
        items.back().append(" ").append(word);
      } else {
        items.emplace_back(word);
      }
    }
  }
  return items;
}

/// Marks the indices that one item selects. An error names `origin`, the option or the file.
template <class Failure>
void select_item(std::string_view item, const std::string& origin, std::vector<bool>& selected) {
  const Index count = std::ssize(selected);
  const std::vector<std::string_view> fields = split_at(item, ':');
  const auto field = [&](std::size_t i, Index absent) {
    return i >= fields.size() || fields[i].empty() ? absent : parse_integer(fields[i]).value_or(-1);
  };
  const Index low = field(0, 0);
  const Index high = fields.size() == 1 ? low : field(1, std::max(low, count - 1));
  const Index step = field(2, 1);
  if (fields.size() > 3 || low < 0 || high < low || step < 1) {
    throw Failure(origin, fmt::format("'{}' is not n, lo:hi or lo:hi:step, with 0 <= lo <= hi",
                                      printable(item)));
  }
  if (low >= count) {
    throw Failure(
        origin, fmt::format("'{}' lies beyond the last, which is {}", printable(item), count - 1));
  }
  for (Index i = low; i <= std::min(high, count - 1); i += std::min(step, count)) {
    selected[i] = true;
  }
}

template <class Failure>
std::vector<Index> select(const std::vector<std::string_view>& lists, Index count,
                          const std::string& origin) {
  std::vector<bool> selected(count);
  for (const std::string_view list : lists) {
    for (const std::string& item : split_items(list)) {
      select_item<Failure>(item, origin, selected);
    }
  }
  std::vector<Index> indices;
  for (Index i = 0; i < count; ++i) {
    if (selected[i]) {
      indices.push_back(i);
    }
  }
  return indices;
}

}  // namespace

std::vector<Index> parse_index_list(std::string_view list, Index count, const std::string& option) {
  if (split_items(list).empty()) {
    throw UsageError(option, "the list is empty");
  }
  return select<UsageError>({list}, count, option);
}

std::vector<Index> read_index_list(const std::string& argument, Index count,
                                   const std::string& option) {
  if (argument != "-" && argument.find_first_not_of("0123456789:,- \t\n") == std::string::npos) {
    return parse_index_list(argument, count, option);
  }
  const std::string text = read_text(argument, kMaxListBytes);
  std::vector<std::string_view> lists = split_lines(text);
  for (std::string_view& line : lists) {
    line = line.substr(0, line.find('#'));
  }
  return select<InputError>(lists, count, argument);
}

}  // namespace stretto
