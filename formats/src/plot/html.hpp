// Builds the parts of an HTML page. Parameters named `text` are escaped; those named `html` not.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "stretto/base/detail.hpp"

namespace stretto::html {

/// The result is safe between tags and within a quoted attribute.
std::string escape(std::string_view text);

/// A relative path as a URL.
std::string link_target(std::string_view path);

/// An image that holds its own data, so that the page needs no other file.
std::string png_image(std::string_view png, std::string_view text);

/// Consecutive details with the same name are listed under it once.
std::string definition_list(std::span<const Detail> details);

/// A table field, which sorts by `key`. It sorts last if `key` is not finite.
std::string field(std::string_view html, double key);
/// A field that shows a number in the fmt format `form`. It is blank if the number is not finite.
std::string number_field(double value, std::string_view form);

struct Column {
  const char* title;
  const char* meaning;
};

/// `rows_html` holds <tr> elements made of field()s.
std::string sortable_table(std::span<const Column> columns, std::string_view rows_html);

/// A whole page, with the style and the script that the pieces need.
std::string page(std::string_view title_text, std::string_view body_html);

}  // namespace stretto::html
