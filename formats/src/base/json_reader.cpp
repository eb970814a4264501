#include "base/json_reader.hpp"

#include <fmt/format.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {

/// The members or elements of an object or array follow it in the same vector.
struct JsonValue {
  enum class Type : std::uint8_t { null, boolean, number, string, object, array };

  Type type = Type::null;
  std::uint32_t descendants = 0;
  const char* key = "";
  const char* string = "";
  double number = 0.0;  ///< 0 or 1 for a boolean.

  /// The next sibling: the value after this one's last descendant.
  const JsonValue* next() const { return this + 1 + descendants; }
};

namespace {

using Type = JsonValue::Type;

constexpr std::size_t kMaxDepth = 32;

/// Receives the parser's events; returning false stops the parser. RapidJSON's own document class
/// has no depth limit, and its release 1.1.0 fails with newer compilers.
// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
struct ValueCollector : rapidjson::BaseReaderHandler<> {
  std::vector<JsonValue> values;
  std::vector<std::size_t> open;  ///< The objects and arrays that have not yet ended.
  const char* key = "";

  bool add(Type type, double number = 0.0, const char* string = "") {
    values.push_back({type, 0, key, string, number});
    return true;
  }
  bool start(Type type) {
    open.push_back(values.size());
    return open.size() <= kMaxDepth && add(type);
  }
  bool finish() {
    values[open.back()].descendants = static_cast<std::uint32_t>(values.size() - open.back() - 1);
    open.pop_back();
    return true;
  }

  bool Null() { return add(Type::null); }
  bool Bool(bool value) { return add(Type::boolean, value ? 1.0 : 0.0); }
  /// from_chars() is exact, and faster than RapidJSON's exact mode.
  bool RawNumber(const char* digits, unsigned length, bool /*copy*/) {
    double value = 0.0;
    return std::from_chars(digits, digits + length, value).ec == std::errc() &&
           add(Type::number, value);
  }
  bool String(const char* text, unsigned /*length*/, bool /*copy*/) {
    return add(Type::string, 0.0, text);
  }
  bool Key(const char* text, unsigned /*length*/, bool /*copy*/) {
    key = text;
    return true;
  }
  bool StartObject() { return start(Type::object); }
  bool EndObject(unsigned /*members*/) { return finish(); }
  bool StartArray() { return start(Type::array); }
  bool EndArray(unsigned /*elements*/) { return finish(); }
};
// NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

/// The values point into `text`, which is altered.
std::vector<JsonValue> parse(std::string& text, const Path& origin) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::InsituStringStream stream(text.data());
  ValueCollector collector;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, collector);
  if (collector.open.size() > kMaxDepth) {
    throw InputError(origin, fmt::format("is nested deeper than the limit, {} levels", kMaxDepth));
  }
  if (result.Code() == rapidjson::kParseErrorNumberTooBig ||
      result.Code() == rapidjson::kParseErrorTermination) {
    throw InputError(origin, "holds a number that is too large or too small");
  }
  if (result.IsError()) {
    throw InputError(origin, fmt::format("is not valid JSON at byte {}", result.Offset() + 1));
  }
  return std::move(collector.values);
}

}  // namespace

const JsonValue* JsonObject::find(const char* key) const {
  for (const JsonValue* value = value_ + 1; value != value_->next(); value = value->next()) {
    if (value->key[0] == key[0] && std::strcmp(value->key, key) == 0) {
      return value;
    }
  }
  return nullptr;
}

const JsonValue& JsonObject::member(const char* key) const {
  const JsonValue* const found = find(key);
  if (found == nullptr) {
    throw InputError(*origin_, fmt::format("the key \"{}\" is missing", key));
  }
  return *found;
}

void JsonObject::reject(const char* key, std::string_view expected) const {
  throw InputError(*origin_, fmt::format("the value of \"{}\" is not {}", key, expected));
}

double JsonObject::number(const char* key) const {
  return member(key).type == Type::null ? std::numeric_limits<double>::quiet_NaN() : finite(key);
}

double JsonObject::finite(const char* key) const {
  const JsonValue& value = member(key);
  if (value.type != Type::number) {
    reject(key, "a number");
  }
  return value.number;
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
  if (!has(key)) {
    return std::nullopt;
  }
  if (member(key).type != Type::boolean) {
    reject(key, "true or false");
  }
  return member(key).number != 0.0;
}

std::string JsonObject::string(const char* key) const {
  const JsonValue& value = member(key);
  if (value.type != Type::string) {
    reject(key, "a string");
  }
  return value.string;
}

std::optional<Mjd> JsonObject::start_mjd() const {
  constexpr Index kMaxDay = Index{1} << 40;
  if (!has("start_mjd_day")) {
    return std::nullopt;
  }
  const Mjd start{integer("start_mjd_day", {-kMaxDay, kMaxDay}), finite("start_mjd_fraction")};
  if (start.fraction < 0.0 || start.fraction > 1.0) {
    reject("start_mjd_fraction", "between 0 and 1");
  }
  return start;
}

std::map<std::string, Setting> JsonObject::settings() const {
  std::map<std::string, Setting> settings;
  for (const JsonValue* value = value_ + 1; value != value_->next(); value = value->next()) {
    if (value->type == Type::boolean) {
      settings[value->key] = value->number != 0.0;
    } else if (value->type == Type::string) {
      settings[value->key] = std::string(value->string);
    } else {
      settings[value->key] = finite(value->key);
    }
  }
  return settings;
}

JsonObject JsonObject::object(const char* key) const {
  const JsonValue& value = member(key);
  if (value.type != Type::object) {
    reject(key, "an object");
  }
  return {value, *origin_};
}

std::vector<JsonObject> JsonObject::objects(const char* key) const {
  const JsonValue& array = member(key);
  if (array.type != Type::array) {
    reject(key, "an array");
  }
  std::vector<JsonObject> objects;
  for (const JsonValue* element = &array + 1; element != array.next(); element = element->next()) {
    if (element->type != Type::object) {
      reject(key, "an array of objects");
    }
    objects.emplace_back(*element, *origin_);
  }
  return objects;
}

JsonDocument::JsonDocument(std::string_view text, Path origin, std::string_view format, int version)
    : text_(text), origin_(std::move(origin)) {
  values_ = parse(text_, origin_);
  if (values_.front().type != Type::object || !root().has("format") ||
      root().string("format") != format) {
    throw InputError(origin_, fmt::format("is JSON, but not of the format \"{}\"", format));
  }
  const Index found = root().integer("version", {1, std::numeric_limits<int>::max()});
  if (found > version) {
    throw InputError(origin_, fmt::format("is version {} of \"{}\"; this Stretto reads up to {}",
                                          found, format, version));
  }
}

JsonDocument::~JsonDocument() = default;

JsonObject JsonDocument::root() const {
  return {values_.front(), origin_};
}

}  // namespace stretto
