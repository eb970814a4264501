#include "base/json_writer.hpp"

#include <fmt/format.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace stretto {
namespace {

template <class Number>
void append_number(std::string& text, Number value) {
  std::array<char, 32> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  text.append(digits.data(), end - digits.data());
}

/// Appends the first character of `value`, and returns how many bytes it had.
std::size_t append_character(std::string& text, std::string_view value) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kEscapes = "\"\\bfnrt";
  rapidjson::MemoryStream stream(value.data(), value.size());
  unsigned code_point = 0;
  if (!rapidjson::UTF8<>::Decode(stream, &code_point)) {
    text += "\uFFFD";
    return 1;
  }
  if (const std::size_t special = kSpecial.find(value.front()); special != std::string_view::npos) {
    text += {'\\', kEscapes[special]};
  } else if (code_point < ' ') {
    text += fmt::format("\\u{:04x}", code_point);
  } else {
    text += value.substr(0, stream.Tell());
  }
  return stream.Tell();
}

}  // namespace

JsonWriter::JsonWriter(std::string_view format, int version, Index expected_bytes) {
  text_.reserve(expected_bytes);
  after_key_ = true;
  open_object(Layout::block);
  key("format").string(format);
  key("version").integer(version);
}

void JsonWriter::begin_item() {
  if (std::exchange(after_key_, false)) {
    return;
  }
  if (!std::exchange(first_item_, false)) {
    text_ += ',';
  }
  if (in_block()) {
    text_ += '\n';
    text_.append(2 * blocks_, ' ');
  }
}

JsonWriter& JsonWriter::key(std::string_view name) {
  begin_item();
  text_ += '"';
  text_ += name;
  text_ += '"';
  text_ += ':';
  if (in_block()) {
    text_ += ' ';
  }
  after_key_ = true;
  return *this;
}

void JsonWriter::open(char opener, char closer, Layout layout) {
  begin_item();
  text_ += opener;
  if (layout == Layout::block && in_block()) {
    ++blocks_;
  }
  closers_ += closer;
  first_item_ = true;
}

void JsonWriter::close() {
  if (in_block()) {
    --blocks_;
    if (!first_item_) {
      text_ += '\n';
      text_.append(2 * blocks_, ' ');
    }
  }
  text_ += closers_.back();
  closers_.pop_back();
  first_item_ = false;
}

void JsonWriter::number(double value) {
  begin_item();
  if (std::isfinite(value)) {
    append_number(text_, value + 0.0);  // Adding 0 drops the sign of -0.
  } else {
    text_ += "null";
  }
}

void JsonWriter::integer(Index value) {
  begin_item();
  append_number(text_, value);
}

void JsonWriter::boolean(bool value) {
  begin_item();
  text_ += value ? "true" : "false";
}

void JsonWriter::string(std::string_view value) {
  begin_item();
  text_ += '"';
  while (!value.empty()) {
    value.remove_prefix(append_character(text_, value));
  }
  text_ += '"';
}

void JsonWriter::setting(const Setting& value) {
  if (const auto* flag = std::get_if<bool>(&value)) {
    boolean(*flag);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    string(*text);
  } else {
    number(std::get<double>(value));
  }
}

void JsonWriter::start_mjd(const Mjd& start) {
  key("start_mjd_day").integer(start.day);
  key("start_mjd_fraction").number(start.fraction);
}

void JsonWriter::provenance(const Provenance& value) {
  open_object(Layout::block);
  key("stretto_version").string(value.version);
  key("command").strings(value.command);
  if (!value.backend.empty()) {
    key("backend").string(value.backend);
    key("device").string(value.device);
  }
  close();
}

std::string JsonWriter::finish() && {
  close();
  text_ += '\n';
  return std::move(text_);
}

}  // namespace stretto
