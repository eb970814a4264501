#include "base/json_reader.hpp"

#include <fmt/format.h>
#include <rapidjson/document.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <new>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {

// RapidJSON chooses the names of the members in these two classes.
// NOLINTBEGIN(readability-identifier-naming)

/// RapidJSON's own allocator returns null when memory runs out, and the parser then crashes.
struct JsonHeap : rapidjson::CrtAllocator {
  static void* Malloc(std::size_t bytes) { return Realloc(nullptr, 0, bytes); }
  static void* Realloc(void* old, std::size_t old_bytes, std::size_t bytes) {
    void* const memory = CrtAllocator().Realloc(old, old_bytes, bytes);
    if (memory == nullptr && bytes > 0) {
      throw std::bad_alloc();
    }
    return memory;
  }
};

/// A document that limits its depth, and reads numbers with from_chars(), which is exact and faster
/// than RapidJSON's exact mode. Returning false stops the parser.
struct JsonDocument::Tree
    : rapidjson::GenericDocument<rapidjson::UTF8<>, JsonValue::AllocatorType, JsonHeap> {
  static constexpr int kMaxDepth = 32;
  int depth = 0;

  bool StartObject() { return ++depth <= kMaxDepth && GenericDocument::StartObject(); }
  bool StartArray() { return ++depth <= kMaxDepth && GenericDocument::StartArray(); }
  bool EndObject(rapidjson::SizeType members) {
    --depth;
    return GenericDocument::EndObject(members);
  }
  bool EndArray(rapidjson::SizeType elements) {
    --depth;
    return GenericDocument::EndArray(elements);
  }
  bool RawNumber(const char* digits, rapidjson::SizeType length, bool /*copy*/) {
    double value = 0.0;
    return std::from_chars(digits, digits + length, value).ec == std::errc() && Double(value);
  }

  /// Strings stay in the text, which the parser alters.
  std::string text;
};

// NOLINTEND(readability-identifier-naming)

const JsonValue& JsonObject::member(const char* key) const {
  const auto found = value_->FindMember(key);
  if (found == value_->MemberEnd()) {
    throw InputError(*origin_, fmt::format("the key \"{}\" is missing", key));
  }
  return found->value;
}

void JsonObject::reject(const char* key, std::string_view expected) const {
  throw InputError(*origin_, fmt::format("the value of \"{}\" is not {}", key, expected));
}

double JsonObject::number(const char* key) const {
  return member(key).IsNull() ? std::numeric_limits<double>::quiet_NaN() : finite(key);
}

double JsonObject::finite(const char* key) const {
  const JsonValue& value = member(key);
  if (!value.IsNumber()) {
    reject(key, "a number");
  }
  return value.GetDouble();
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
  if (!value_->HasMember(key)) {
    return std::nullopt;
  }
  if (!member(key).IsBool()) {
    reject(key, "true or false");
  }
  return member(key).GetBool();
}

std::string JsonObject::string(const char* key) const {
  const JsonValue& value = member(key);
  if (!value.IsString()) {
    reject(key, "a string");
  }
  return {value.GetString(), value.GetStringLength()};
}

std::optional<Mjd> JsonObject::start_mjd() const {
  constexpr Index kMaxDay = Index{1} << 40;
  if (!value_->HasMember("start_mjd_day")) {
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
  for (const auto& [name, value] : value_->GetObject()) {
    const char* key = name.GetString();
    settings[key] = value.IsBool()     ? Setting(value.GetBool())
                    : value.IsString() ? Setting(string(key))
                                       : Setting(finite(key));
  }
  return settings;
}

JsonObject JsonObject::object(const char* key) const {
  const JsonValue& value = member(key);
  if (!value.IsObject()) {
    reject(key, "an object");
  }
  return {value, *origin_};
}

std::vector<JsonObject> JsonObject::objects(const char* key) const {
  const JsonValue& array = member(key);
  if (!array.IsArray()) {
    reject(key, "an array");
  }
  std::vector<JsonObject> objects;
  objects.reserve(array.Size());
  for (const JsonValue& element : array.GetArray()) {
    if (!element.IsObject()) {
      reject(key, "an array of objects");
    }
    objects.emplace_back(element, *origin_);
  }
  return objects;
}

JsonDocument::JsonDocument(std::string_view text, Path origin, std::string_view format, int version)
    : tree_(std::make_unique<Tree>()), origin_(std::move(origin)) {
  tree_->text = text;
  rapidjson::InsituStringStream stream(tree_->text.data());
  rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, JsonHeap> reader;
  const auto parse = [&](const auto& /*document*/) {
    constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
    return !reader.Parse<kFlags>(stream, *tree_).IsError();
  };
  tree_->Populate(parse);
  if (tree_->depth > Tree::kMaxDepth) {
    throw InputError(origin_,
                     fmt::format("is nested deeper than the limit, {} levels", Tree::kMaxDepth));
  }
  if (const auto error = reader.GetParseErrorCode();
      error == rapidjson::kParseErrorNumberTooBig || error == rapidjson::kParseErrorTermination) {
    throw InputError(origin_, "holds a number that is too large or too small");
  }
  if (reader.HasParseError()) {
    throw InputError(origin_,
                     fmt::format("is not valid JSON at byte {}", reader.GetErrorOffset() + 1));
  }
  if (!tree_->IsObject() || !tree_->HasMember("format") || root().string("format") != format) {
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
  return {*tree_, origin_};
}

}  // namespace stretto
