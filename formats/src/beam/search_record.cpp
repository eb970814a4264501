#include "stretto/formats/beam/search_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "beam/search_record_v1.hpp"

namespace stretto {
namespace {

constexpr std::string_view kFormat = "stretto-search";
constexpr int kVersion = 2;

std::string shell_word(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/=@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) {
    return word;
  }
  std::string quoted = "'";
  for (const char c : word) {
    quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return quoted + "'";
}

std::string text_of(const Setting& setting) {
  return std::visit([](const auto& value) { return fmt::to_string(value); }, setting);
}

const Method* find_step(const SearchIdentity& identity, const std::string& name) {
  const auto found = std::ranges::find(identity.steps, name, &Method::name);
  return found != identity.steps.end() ? &*found : nullptr;
}

void write_settings(JsonWriter& json, const std::map<std::string, Setting>& settings) {
  json.open_object(JsonWriter::Layout::line);
  for (const auto& [name, value] : settings) {
    json.key(name).setting(value);
  }
  json.close();
}

std::map<std::string, Setting> settings_and_choices(const Method& step) {
  std::map<std::string, Setting> all = step.settings;
  all.insert(step.choices.begin(), step.choices.end());
  return all;
}

std::optional<Setting> find_setting(const Method& step, const std::string& name) {
  for (const auto* values : {&step.settings, &step.choices}) {
    if (const auto found = values->find(name); found != values->end()) {
      return found->second;
    }
  }
  return std::nullopt;
}

std::string in_quotes(const std::optional<Setting>& setting) {
  return setting ? fmt::format("'{}'", text_of(*setting)) : "unset";
}

}  // namespace

std::string format_search_record(const std::vector<Method>& steps, const Provenance& provenance) {
  JsonWriter json(kFormat, kVersion, 0);
  json.key("provenance").provenance(provenance);
  json.key("shell_command").string(whole_search_command(provenance.command));
  json.key("steps").objects(steps, [](JsonWriter& out, const Method& step) {
    out.key("name").string(step.name);
    out.key("version").integer(step.version);
    write_settings(out.key("settings"), step.settings);
    if (!step.choices.empty()) {
      write_settings(out.key("choices"), step.choices);
    }
  });
  return std::move(json).finish();
}

SearchIdentity parse_search_record(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kFormat, kVersion);
  const JsonObject root = document.root();
  if (root.integer("version", {1, kVersion + 1}) == 1) {
    return migrate_version_1(root, origin);
  }
  SearchIdentity identity{{}, root.string("shell_command"), {}};
  for (const JsonObject& json : root.objects("steps")) {
    Method& step = identity.steps.emplace_back(
        Method{json.string("name"),
               static_cast<int>(json.integer("version", {1, std::numeric_limits<int>::max()})),
               json.object("settings").settings()});
    if (json.has("choices")) {
      step.choices = json.object("choices").settings();
    }
    identity.digest.add(fmt::format("{} {}\n", step.name, step.version));
    for (const auto& [name, value] : settings_and_choices(step)) {
      identity.digest.add(fmt::format("{}={}\n", name, text_of(value)));
    }
  }
  return identity;
}

bool have_other_methods(const SearchIdentity& a, const SearchIdentity& b) {
  return std::ranges::any_of(a.steps, [&](const Method& step) {
    const Method* other = find_step(b, step.name);
    return other != nullptr && other->version != step.version;
  });
}

std::optional<std::string> describe_change(const SearchIdentity& then, const SearchIdentity& now) {
  const bool only_shared = have_other_methods(then, now);
  for (const SearchIdentity* identity : {&now, &then}) {
    for (const Method& step : identity->steps) {
      const Method* old_step = find_step(then, step.name);
      const Method* new_step = find_step(now, step.name);
      if (old_step == nullptr || new_step == nullptr) {
        if (only_shared) {
          continue;
        }
        return fmt::format("the step {} is {}", step.name,
                           old_step == nullptr ? "new" : "now left out");
      }
      const bool is_same_method = old_step->version == new_step->version;
      for (const auto& [name, value] :
           is_same_method ? settings_and_choices(step) : step.settings) {
        const std::optional<Setting> was = find_setting(*old_step, name);
        const std::optional<Setting> is = find_setting(*new_step, name);
        if (was != is && (is_same_method || (was && is))) {
          return fmt::format("{} {} was {}, and is now {}", step.name, name, in_quotes(was),
                             in_quotes(is));
        }
      }
    }
  }
  return std::nullopt;
}

std::string shell_command(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    line.append(line.empty() ? 0 : 1, ' ').append(shell_word(word));
  }
  return line;
}

std::string whole_search_command(const std::vector<std::string>& words) {
  std::vector<std::string> whole;
  bool in_options = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    in_options = in_options && words[i] != "--";
    const std::string option = words[i].substr(words[i].starts_with("--") ? 1 : 0);
    if (in_options && option == "-shard") {
      ++i;
    } else if (!in_options || (option != "-merge" && !option.starts_with("-shard="))) {
      whole.push_back(words[i]);
    }
  }
  return shell_command(whole);
}

}  // namespace stretto
