// The pieces of a page. A parameter called `text` is escaped, and one called `html` is not.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "stretto/base/detail.hpp"

namespace stretto::html {

/// Safe between tags and within a quoted attribute.
std::string escape(std::string_view text);

/// A relative path as a URL.
std::string link_target(std::string_view path);

/// An image that holds its own data, so that the page needs no other file.
std::string png_image(std::string_view png, std::string_view text);

/// Neighbours of one name share it.
std::string definition_list(std::span<const Detail> details);

/// A table's cell, and the number by which it sorts. It sorts last if that is not finite.
std::string cell(std::string_view html, double key);
/// The same for a number in a format of fmt's, or a blank.
std::string number_cell(double value, std::string_view form);

struct Column {
  const char* title;
  const char* meaning;
};

/// `rows_html` is rows of cells.
std::string sortable_table(std::span<const Column> columns, std::string_view rows_html);

/// A whole page, with the style and the script that the pieces need.
std::string page(std::string_view title_text, std::string_view body_html);

}  // namespace stretto::html
