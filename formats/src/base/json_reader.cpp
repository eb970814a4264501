#include "base/json_reader.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {

using Json = nlohmann::json;

const Json& JsonObject::member(const char* key) const {
  const auto found = value_->find(key);
  if (found == value_->end()) {
    throw InputError(*origin_, fmt::format("the key \"{}\" is missing", key));
  }
  return *found;
}

void JsonObject::reject(const char* key, std::string_view expected) const {
  throw InputError(*origin_, fmt::format("the value of \"{}\" is not {}", key, expected));
}

double JsonObject::number(const char* key) const {
  return member(key).is_null() ? std::numeric_limits<double>::quiet_NaN() : finite(key);
}

double JsonObject::finite(const char* key) const {
  const Json& value = member(key);
  if (!value.is_number()) {
    reject(key, "a number");
  }
  return value.get<double>();
}

double JsonObject::positive(const char* key) const {
  const double value = finite(key);
  if (value <= 0.0) {
    reject(key, "positive");
  }
  return value;
}

Index JsonObject::integer(const char* key, Range allowed) const {
  const double value = finite(key);
  if (value != std::floor(value) || value < static_cast<double>(allowed.begin) ||
      value >= static_cast<double>(allowed.end)) {
    reject(key, fmt::format("a whole number from {} to {}", allowed.begin, allowed.end - 1));
  }
  return static_cast<Index>(value);
}

std::optional<bool> JsonObject::boolean(const char* key) const {
  if (!value_->contains(key)) {
    return std::nullopt;
  }
  if (!member(key).is_boolean()) {
    reject(key, "true or false");
  }
  return member(key).get<bool>();
}

std::string JsonObject::string(const char* key) const {
  const Json& value = member(key);
  if (!value.is_string()) {
    reject(key, "a string");
  }
  return value.get<std::string>();
}

JsonObject JsonObject::object(const char* key) const {
  const Json& value = member(key);
  if (!value.is_object()) {
    reject(key, "an object");
  }
  return {value, *origin_};
}

std::vector<JsonObject> JsonObject::objects(const char* key) const {
  const Json& array = member(key);
  if (!array.is_array()) {
    reject(key, "an array");
  }
  std::vector<JsonObject> objects;
  objects.reserve(array.size());
  for (const Json& element : array) {
    if (!element.is_object()) {
      reject(key, "an array of objects");
    }
    objects.emplace_back(element, *origin_);
  }
  return objects;
}

JsonDocument::JsonDocument(std::string_view text, Path origin, std::string_view format, int version)
    : origin_(std::move(origin)) {
  try {
    value_ = std::make_unique<Json>(Json::parse(text));
  } catch (const Json::parse_error& error) {
    throw InputError(origin_, fmt::format("is not valid JSON at byte {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw InputError(origin_, "holds a number that is too large");
  }
  if (!value_->contains("format") || root().string("format") != format) {
    throw InputError(origin_, fmt::format("is JSON, but not of the format \"{}\"", format));
  }
  const Index found = root().integer("version", {1, std::numeric_limits<int>::max()});
  if (found > version) {
    throw InputError(origin_, fmt::format("is version {} of \"{}\"; this Stretto reads up to {}",
                                          found, format, version));
  }
}

JsonDocument::~JsonDocument() = default;

std::string quote_json(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace stretto
