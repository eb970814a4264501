// Checked access to our JSON formats. This wraps nlohmann-json, which is slow to compile and whose
// errors name neither the file nor the key.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// An object within a JsonDocument, which it borrows. A member that is missing or of another type
/// is an InputError.
class JsonObject {
 public:
  JsonObject(const nlohmann::json& value, const Path& origin) : value_(&value), origin_(&origin) {}

  /// NaN for null.
  double number(const char* key) const;
  double finite(const char* key) const;
  double positive(const char* key) const;
  Index integer(const char* key, Range allowed) const;
  /// None if the member is missing.
  std::optional<bool> boolean(const char* key) const;
  std::string string(const char* key) const;
  JsonObject object(const char* key) const;
  std::vector<JsonObject> objects(const char* key) const;

 private:
  const nlohmann::json& member(const char* key) const;
  [[noreturn]] void reject(const char* key, std::string_view expected) const;

  const nlohmann::json* value_;
  const Path* origin_;
};

class JsonDocument {
 public:
  /// Throws InputError unless `text` is of this format, in a version no later than `version`.
  JsonDocument(std::string_view text, Path origin, std::string_view format, int version);
  ~JsonDocument();

  JsonObject root() const { return {*value_, origin_}; }

 private:
  std::unique_ptr<nlohmann::json> value_;
  Path origin_;
};

/// `text` as a JSON string, with U+FFFD for each byte that is not UTF-8.
std::string quote_json(std::string_view text);

}  // namespace stretto
