#pragma once

#include <string_view>
#include <vector>

#include "base/table_field.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Steps through the non-blank lines of a text table, and splits each into words. The text and the
/// path must outlive it. Every failure is an InputError that names the file and the line.
class LineCursor {
 public:
  /// Starts on the first line.
  LineCursor(std::string_view text, const Path& origin);

  bool at_end() const { return words_.empty(); }
  void advance();

  std::string_view line() const { return line_; }
  Index line_number() const { return line_number_; }
  /// The text from the start of this line on.
  std::string_view rest() const { return rest_; }
  const std::vector<std::string_view>& words() const { return words_; }

  // These parse word `index` of the line. An error message calls it `name`.
  FieldValue field(std::size_t index, std::string_view name) const;
  double number(std::size_t index, std::string_view name) const;
  Index integer(std::size_t index, std::string_view name, Range allowed) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string_view word(std::size_t index, std::string_view name) const;

  const Path& origin_;
  std::string_view rest_;
  std::string_view line_;
  std::vector<std::string_view> words_;
  Index line_number_ = 0;
};

}  // namespace stretto
