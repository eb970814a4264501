#include "timing/column_title.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <string>
#include <vector>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

/// One form of column title. Each list holds lower-case words, separated by spaces.
struct TitleForm {
  std::string_view first_words;
  std::string_view later_words;  // Any number of these may follow.
  ColumnMeaning meaning;
};

constexpr std::string_view kIgnoredWords = "in j2000 2000 icrs barycentric";
constexpr std::string_view kDegrees = "deg degs degree degrees d °";

// The first matching form is used, so a title with no unit gets the first unit listed for it.
constexpr auto kForms = std::to_array<TitleForm>({
    {"name psr psrj psrb pulsar jname bname", "name id j b", {"psr"}},
    {"period p0 p pspin", "0 s sec secs second seconds", {"p0"}},
    {"period p0 p pspin", "0 ms msec millisecond milliseconds", {"p0", 1e-3}},
    {"period p0 p pspin", "0 us µs μs microsecond microseconds", {"p0", 1e-6}},
    {"f0", "hz", {"f0"}},
    {"f freq frequency", "0 hz", {"freq"}},
    {"dm", "pc cm cc 3 cm3 pccm pccm3 pccc 3pc cm³ cm⁻³", {"dm"}},
    {"ra raj", "", {"ra"}},
    {"ra raj rajd", kDegrees, {"rajd"}},
    {"ra raj", "h hr hrs hour hours hms hh m mm s ss hhmmss", {"raj"}},
    {"dec decj decjd", kDegrees, {"decj"}},
    {"dec decj", "dms d dd m mm s ss ddmmss", {"decj"}},
    {"elong", kDegrees, {"elong"}},
    {"elat", kDegrees, {"elat"}},
    {"gl", kDegrees, {"gl"}},
    {"gb", kDegrees, {"gb"}},
    {"p1", "s", {"p1"}},
    {"f1", "hz s 2", {"f1"}},
    {"f2", "hz s 2 3", {"f2"}},
    {"pepoch", "mjd", {"pepoch"}},
    {"pb", "d day days", {"pb"}},
    {"a1", "lt s sec ltsec lts", {"a1"}},
    {"ecc", "", {"ecc"}},
});

bool lists(std::string_view list, std::string_view word) {
  return std::ranges::count(split_words(list), word) > 0;
}

}  // namespace

ColumnMeaning meaning_of_title(std::string_view title) {
  std::string spaced = lower_case(title);
  std::ranges::replace_if(
      spaced, [](unsigned char c) { return std::ispunct(c) != 0; }, ' ');
  const std::vector<std::string_view> words = split_words(spaced);
  ColumnMeaning doubtful;
  for (const TitleForm& form : kForms) {
    if (words.empty() || !lists(form.first_words, words.front())) {
      continue;
    }
    if (std::ranges::all_of(std::span(words).subspan(1), [&](std::string_view word) {
          return lists(form.later_words, word) || lists(kIgnoredWords, word);
        })) {
      return form.meaning;
    }
    doubtful = {form.meaning.key, 1.0, true};
  }
  return doubtful;
}

}  // namespace stretto
