#include "single_pulse_search/arguments.hpp"

#include <glob.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <string_view>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

// kFlagLetters[i] is the short form of kNames[i].
constexpr std::string_view kFlagLetters = "pbfxz";
constexpr std::string_view kValueLetters = "tmdseg";
constexpr std::array<std::string_view, 11> kNames = {
    "--noplot",   "--nobadblocks", "--fast",  "--xwin", "--gzip", "--threshold",
    "--maxwidth", "--detrendlen",  "--start", "--end",  "--glob"};

std::string complete(const std::string& argument) {
  const std::string typed = argument.substr(0, argument.find('='));
  const auto begins = [&](std::string_view name) { return name.starts_with(typed); };
  return std::ranges::count_if(kNames, begins) == 1
             ? std::string(*std::ranges::find_if(kNames, begins)) + argument.substr(typed.size())
             : argument;
}

void split_flags(const std::string& argument, std::vector<std::string>& words) {
  const std::size_t end = std::min(argument.find_first_not_of(kFlagLetters, 1), argument.size());
  const std::string rest = argument.substr(end);
  if (end == 1 || (!rest.empty() && kValueLetters.find(rest.front()) == std::string_view::npos)) {
    words.push_back(argument);  // It is not a group of flags: -t6 or -fast, for example.
    return;
  }
  for (const char letter : argument.substr(1, end - 1)) {
    words.emplace_back(kNames.at(kFlagLetters.find(letter)));
  }
  if (!rest.empty()) {
    words.push_back('-' + rest);
  }
}

void add_matches(const std::string& pattern, std::vector<Path>& paths) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread is at work yet.
  if (::glob(pattern.c_str(), 0, nullptr, &found) != 0) {
    throw InputError(pattern, "no file matches");
  }
  paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
}

}  // namespace

std::vector<std::string> expand_abbreviations(std::span<char* const> arguments) {
  std::vector<std::string> words;
  bool options_ended = false;
  for (const std::string argument : arguments) {
    options_ended = options_ended || argument == "--";
    if (options_ended || !argument.starts_with('-')) {
      words.push_back(argument);
    } else if (argument.starts_with("--")) {
      words.push_back(complete(argument));
    } else {
      split_flags(argument, words);
    }
  }
  return words;
}

InputOptions::InputOptions(CommandLine& command_line) {
  command_line.operands("FILE", operands_,
                        "Time series (.dat, .sdat, .tim), or .singlepulse files to gather");
  command_line.custom(
      "glob", "PATTERNS",
      [this](const std::string& text) {
        for (const std::string_view pattern : split_words(text)) {
          patterns_.emplace_back(pattern);
        }
      },
      "Take the inputs that match these too");
  command_line.abbreviate("glob", 'g');
  command_line.custom(
      "list", "FILE", [this](const std::string& path) { lists_.emplace_back(path); },
      "Take inputs from this file too, one to a line");
}

std::vector<Path> InputOptions::paths() const {
  std::vector<Path> paths(operands_.begin(), operands_.end());
  for (const std::string& pattern : patterns_) {
    add_matches(pattern, paths);
  }
  for (const Path& list : lists_) {
    std::ranges::move(read_path_list(list), std::back_inserter(paths));
  }
  if (paths.empty()) {
    throw UsageError("no input files; see --help");
  }
  return paths;
}

}  // namespace stretto
