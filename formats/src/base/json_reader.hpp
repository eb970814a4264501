// Checked access to our JSON formats. It wraps RapidJSON, whose errors name neither file nor key.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/method.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

struct JsonValue;

/// An object in a JsonDocument, which must outlive it. A member that is missing or has the wrong
/// type is an InputError.
class JsonObject {
 public:
  JsonObject(const JsonValue& value, const Path& origin) : value_(&value), origin_(&origin) {}

  bool has(const char* key) const { return find(key) != nullptr; }
  /// Returns NaN for null.
  double number(const char* key) const;
  double finite(const char* key) const;
  double positive(const char* key) const;
  Index integer(const char* key, Range allowed) const;
  /// Returns nullopt if the member is missing.
  std::optional<bool> boolean(const char* key) const;
  std::string string(const char* key) const;
  /// Reads what JsonWriter::start_mjd() wrote. Returns nullopt if it is missing.
  std::optional<Mjd> start_mjd() const;
  /// Reads all members. Each must be a boolean, a number or a string.
  std::map<std::string, Setting> settings() const;
  JsonObject object(const char* key) const;
  std::vector<JsonObject> objects(const char* key) const;
  /// Throws an InputError that says what the member should be.
  [[noreturn]] void reject(const char* key, std::string_view expected) const;

 private:
  const JsonValue* find(const char* key) const;
  const JsonValue& member(const char* key) const;

  const JsonValue* value_;
  const Path* origin_;
};

class JsonDocument {
 public:
  /// Throws InputError unless `text` is of this format, in a version no later than `version`.
  JsonDocument(std::string_view text, Path origin, std::string_view format, int version);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  JsonObject root() const;

 private:
  std::string text_;               // The parser null-terminates its strings in place.
  std::vector<JsonValue> values_;  // In the order of the text.
  Path origin_;
};

}  // namespace stretto
