#include "stretto/formats/backend/tuning_file.hpp"

#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr const char* kFormat = "stretto-tuning";
constexpr int kFormatVersion = 1;

}  // namespace

std::string format_tuning(const SavedTuning& tuning) {
  JsonWriter json(kFormat, kFormatVersion, 1024);
  json.key("stretto").string(tuning.version);
  json.key("backend").string(tuning.backend);
  json.key("device").string(tuning.device);
  json.key("tunables").objects(tuning.values, [](JsonWriter& out, const auto& tunable) {
    out.key("name").string(tunable.first);
    out.key("value").integer(tunable.second);
  });
  return std::move(json).finish();
}

SavedTuning read_tuning(const Path& path) {
  const JsonDocument document(read_text(path, kMebibyte), path, kFormat, kFormatVersion);
  const JsonObject root = document.root();
  SavedTuning tuning{root.string("stretto"), root.string("backend"), root.string("device"), {}};
  for (const JsonObject& tunable : root.objects("tunables")) {
    tuning.values[tunable.string("name")] = tunable.integer("value", {0, Index{1} << 53});
  }
  return tuning;
}

}  // namespace stretto
