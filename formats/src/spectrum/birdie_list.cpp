#include "stretto/formats/spectrum/birdie_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/line_cursor.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr Index kMaxListBytes = 64 * kMebibyte;
constexpr Index kMaxBirdies = 1000000;
constexpr double kMaxFrequency_hz = 1e12;

using Fields = std::vector<std::string_view>;

/// Some programs put every field of a CSV file in quotes.
std::string_view unquoted(std::string_view field) {
  const bool is_quoted = field.size() > 1 && field.starts_with('"') && field.ends_with('"');
  return is_quoted ? field.substr(1, field.size() - 2) : field;
}

Fields split_csv(std::string_view text, char separator) {
  Fields fields = split_at(text, separator);
  std::ranges::transform(fields, fields.begin(), unquoted);
  while (!fields.empty() && fields.back().empty()) {
    fields.pop_back();
  }
  return fields;
}

/// A line has one kind of separator, so "60,5 0,1" is never taken for four numbers.
Fields split_fields(std::string_view text) {
  for (const char separator : {';', ','}) {
    if (text.find(separator) != std::string_view::npos) {
      Fields fields = split_csv(text, separator);
      if (std::ranges::all_of(fields, [](auto field) { return split_words(field).size() <= 1; })) {
        return fields;
      }
    }
  }
  return split_words(text);
}

class ListParser {
 public:
  ListParser(std::string_view text, const Path& origin)
      : cursor_(text, origin),
        origin_(origin),
        is_birds_(lower_case(origin.extension().native()) == ".birds"),
        may_have_harmonics_(is_birds_ || origin == "-" || origin.native().starts_with("/dev/")) {}

  BirdieList parse(const WarningHandler& warn) {
    for (; !cursor_.at_end(); cursor_.advance()) {
      parse_line(trim(cursor_.line().substr(0, cursor_.line().find('#'))));
    }
    if (count_ == 0) {
      warn(origin_.string() + ": lists no birdies, so nothing is zapped");
    }
    if (!remark_.empty()) {
      warn(fmt::format("{}: words after the numbers, such as '{}', are taken as comments",
                       origin_.string(), remark_.substr(0, kMaxQuoteBytes)));
    }
    return std::move(list_);
  }

 private:
  void parse_line(std::string_view line) {
    fields_ = split_fields(line);
    if (fields_.size() > 1 && fields_.front() == "P") {
      add_pulsar();
    } else if (!fields_.empty()) {
      const bool marked = take_barycentric_mark();
      drop_remark();
      add_birdies(marked);
    }
  }

  /// The B need not be followed by a separator.
  bool take_barycentric_mark() {
    if (fields_.front() == "B") {
      fields_.erase(fields_.begin());
      return true;
    }
    if (fields_.front().starts_with('B') && parse_real(fields_.front().substr(1))) {
      fields_.front().remove_prefix(1);
      return true;
    }
    return false;
  }

  /// PRESTO ignores whatever follows the width in a .zaplist, so people write names there.
  void drop_remark() {
    if (!is_birds_ && fields_.size() > 2 && !fields_[2].empty() &&
        std::isalpha(static_cast<unsigned char>(fields_[2].front())) != 0) {
      remark_ = remark_.empty() ? fields_[2] : remark_;
      fields_.resize(2);
    }
  }

  void add_birdies(bool marked) {
    const double freq_hz = hertz(0, "the frequency");
    const double width_hz = hertz(1, "the width");
    if (fields_.size() > (may_have_harmonics_ ? 5 : 2)) {
      cursor_.fail(may_have_harmonics_
                       ? "has more than 5 columns; start a comment with #"
                       : "has more than a frequency and a width; a list with harmonics needs "
                         "a name that ends in .birds");
    }
    const Index harmonics = read_harmonics();
    const bool grows = fields_.size() > 3 && whole(3, "the grow flag", 0) != 0;
    const bool flagged = fields_.size() > 4 && whole(4, "the barycentric flag", 0) != 0;
    count(harmonics);
    for (Index harmonic = 1; harmonic <= harmonics; ++harmonic) {
      const auto factor = static_cast<double>(harmonic);
      list_.bands.push_back(
          {factor * freq_hz, (grows ? factor : 1.0) * width_hz, marked || flagged});
    }
  }

  void add_pulsar() {
    const Index harmonics = read_harmonics();
    count(harmonics);
    list_.pulsars.push_back({std::string(fields_[1]), harmonics});
  }

  Index read_harmonics() const {
    return fields_.size() > 2 ? whole(2, "the number of harmonics", 1) : 1;
  }

  void count(Index birdies) {
    count_ += birdies;
    if (count_ > kMaxBirdies) {
      cursor_.fail(fmt::format("brings the list to more than {} birdies", kMaxBirdies));
    }
  }

  double number(std::size_t index, std::string_view name) const {
    if (index >= fields_.size() || fields_[index].empty()) {
      cursor_.fail(fmt::format("{} is missing", name));
    }
    const std::optional<double> value = parse_real(fields_[index]);
    if (!value) {
      refuse(index, name,
             fields_[index].find(',') != std::string_view::npos
                 ? "a number; write decimals with a point, and use one kind of separator"
                 : "a number; start a heading or a comment with #");
    }
    return *value;
  }

  double hertz(std::size_t index, std::string_view name) const {
    const double value = number(index, name);
    if (value < 0.0 || value > kMaxFrequency_hz) {
      refuse(index, name, fmt::format("from 0 to {:g} Hz", kMaxFrequency_hz));
    }
    return value;
  }

  Index whole(std::size_t index, std::string_view name, int least) const {
    const double value = number(index, name);
    if (value != std::floor(value) || value < least || value > kMaxBirdies) {
      refuse(index, name, fmt::format("a whole number from {} to {}", least, kMaxBirdies));
    }
    return static_cast<Index>(value);
  }

  [[noreturn]] void refuse(std::size_t index, std::string_view name,
                           std::string_view wanted) const {
    cursor_.fail(
        fmt::format("{} is '{}', not {}", name, fields_[index].substr(0, kMaxQuoteBytes), wanted));
  }

  LineCursor cursor_;
  const Path& origin_;
  bool is_birds_;
  bool may_have_harmonics_;  // A pipe has no name to tell by, so its columns decide.
  Fields fields_;            // The fields of the current line.
  BirdieList list_;
  Index count_ = 0;          // The birdies so far, counting each harmonic.
  std::string_view remark_;  // The first remark that was dropped.
};

}  // namespace

BirdieList parse_birdies(std::string_view text, const Path& origin, const WarningHandler& warn) {
  return ListParser(text, origin).parse(warn);
}

std::string format_zaplist(std::span<const ZapBand> bands) {
  std::string text =
      "# Frequency (Hz) and full width (Hz) of each tone. B marks a barycentric frequency.\n";
  for (const ZapBand& band : bands) {
    text +=
        fmt::format("{} {:24} {:24}\n", band.barycentric ? 'B' : ' ', band.freq_hz, band.width_hz);
  }
  return text;
}

BirdieList read_birdies(const Path& path, const WarningHandler& warn) {
  return parse_birdies(read_text(path, kMaxListBytes), path, warn);
}

std::vector<ZapBand> bands_of_pulsar(const CataloguePulsar& pulsar, Index harmonics,
                                     std::span<const Observation> observations) {
  constexpr double kSkirtBins = 40.0;     // As in PRESTO. The brightest pulsars need them.
  constexpr double kSiteSpeed = 1.03e-4;  // The largest speed of a site on Earth, over c.
  const auto [first, last] = std::ranges::minmax_element(
      observations, {}, [](const Observation& observation) { return observation.start.day; });
  // Whole days are used, so that the series of one observation agree although their epochs differ.
  const auto [low_hz, high_hz] =
      std::minmax({pulsar.freq_hz_at(static_cast<double>(first->start.day)),
                   pulsar.freq_hz_at(static_cast<double>(last->start.day + 1))});
  const double speed =
      pulsar.orbital_speed +
      (std::ranges::all_of(observations, &Observation::barycentric) ? 0.0 : kSiteSpeed);
  const double centre_hz = 0.5 * (low_hz + high_hz);
  const double width_hz = high_hz - low_hz + 2.0 * speed * std::abs(centre_hz);
  std::vector<ZapBand> bands;
  for (Index harmonic = 1; harmonic <= harmonics; ++harmonic) {
    const auto factor = static_cast<double>(harmonic);
    bands.push_back({factor * centre_hz, factor * width_hz, true, kSkirtBins});
  }
  return bands;
}

ZapSettings ZapConfig::settings(std::span<const Observation> observations) const {
  ZapSettings all = fixed;
  for (const auto& [pulsar, harmonics] : pulsars) {
    if (!observations.empty()) {
      std::ranges::copy(bands_of_pulsar(pulsar, harmonics, observations),
                        std::back_inserter(all.birdies));
    }
  }
  return all;
}

}  // namespace stretto
