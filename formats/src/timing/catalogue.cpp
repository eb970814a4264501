#include "stretto/formats/timing/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <system_error>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/timing/coordinates.hpp"
#include "timing/parameter_reader.hpp"
#include "timing/pulsar_table.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

constexpr Index kMaxListBytes = 64 * kMebibyte;
constexpr double kDegreesPerHour = 15.0;

/// The right ascension that a name such as J0437-4715 or B0329+54 gives, to about a degree.
std::optional<double> ra_deg_in_name(std::string_view name) {
  const std::size_t sign = name.find_first_of("+-");
  if (sign == std::string_view::npos || sign < 5 ||
      (name[sign - 5] != 'J' && name[sign - 5] != 'B')) {
    return std::nullopt;
  }
  const std::optional<Index> hhmm = parse_integer(name.substr(sign - 4, 4));
  if (!hhmm) {
    return std::nullopt;
  }
  const Index minutes = *hhmm / 100 * 60 + *hhmm % 100;
  return static_cast<double>(minutes) / 60.0 * kDegreesPerHour;
}

class PulsarReader : ParameterReader {
 public:
  explicit PulsarReader(const ParameterReader& reader) : ParameterReader(reader) {}

  std::optional<CataloguePulsar> read() const {
    const std::optional<Spin> spin = read_spin();
    if (!spin) {
      return std::nullopt;
    }
    const std::vector<std::string> names = read_names();
    return CataloguePulsar{names,
                           *spin,
                           number("pepoch", "an MJD", 0.0, 1e6),
                           number("dm", "a DM", 0.0, 1e9),
                           read_position(names.front()),
                           read_orbital_speed()};
  }

 private:
  /// A decimal value is multiplied by `plain_deg`, and a sexagesimal one by `first_deg`.
  std::optional<double> angle_deg(std::string_view key, std::string_view what, double low_deg,
                                  double high_deg, double plain_deg, double first_deg) const {
    const Parameter* parameter = find(key);
    if (parameter == nullptr) {
      return std::nullopt;
    }
    const std::optional<long double> plain = parse_value(parameter->text);
    const double value_deg =
        plain ? static_cast<double>(*plain) * plain_deg
              : parse_sexagesimal(without_error(parameter->text), 360.0).value_or(NAN) * first_deg;
    if (!(value_deg >= low_deg && value_deg <= high_deg)) {
      refuse(*parameter, what);
    }
    return value_deg;
  }

  /// An ephemeris that names no pulsar is known by its file's name.
  std::vector<std::string> read_names() const {
    std::vector<std::string> names;
    for (const std::string& name : parameters().names) {
      if (!is_unknown(name)) {
        names.push_back(printable(name));
      }
    }
    return names.empty() ? std::vector{printable(origin().stem().string())} : names;
  }

  /// F0 is preferred, because psrcat's short tables round a period to a microsecond.
  std::optional<Spin> read_spin() const {
    constexpr double kMin = 1e-9;
    constexpr double kMax = 1e9;
    std::optional<double> freq_hz =
        number(find("f0") != nullptr ? "f0" : "freq", "a frequency in Hz", kMin, kMax);
    if (!freq_hz) {
      const std::optional<double> period_s = number("p0", "a period in seconds", kMin, kMax);
      if (!period_s) {
        return std::nullopt;
      }
      freq_hz = 1.0 / *period_s;
    }
    // TEMPO counts P1 in units of 1e-15, and psrcat does not. No star slows by 1e-7 s/s.
    double pdot = number("p1", "a period's derivative", -kMax, kMax).value_or(0.0);
    pdot *= std::abs(pdot) > 1e-7 ? 1e-15 : 1.0;
    return Spin{*freq_hz,
                number("f1", "an F1 in Hz/s", -kMax, kMax).value_or(-pdot * *freq_hz * *freq_hz),
                number("f2", "an F2 in Hz/s^2", -kMax, kMax).value_or(0.0)};
  }

  std::optional<double> read_ra_deg(const std::string& name) const {
    const char* key = find("raj") != nullptr ? "raj" : find("rajd") != nullptr ? "rajd" : "ra";
    const std::optional<double> ra_deg =
        angle_deg(key, "a right ascension", 0.0, 360.0,
                  find("raj") != nullptr ? kDegreesPerHour : 1.0, kDegreesPerHour);
    const std::optional<double> named_deg = ra_deg_in_name(name);
    const auto agrees = [&](double deg) { return std::abs(deg - *named_deg) < 2.0; };
    if (ra_deg && named_deg && std::string_view(key) == "ra" && !agrees(*ra_deg) &&
        agrees(*ra_deg * kDegreesPerHour)) {
      refuse(*find(key),
             fmt::format("the RA of {} in degrees; for hours, title its column 'RA (h)'", name));
    }
    return ra_deg;
  }

  std::optional<SkyPosition> read_position(const std::string& name) const {
    const auto latitude_deg = [this](const char* key, const char* what) {
      return angle_deg(key, what, -90.0, 90.0, 1.0, 1.0);
    };
    const std::optional<double> ra_deg = read_ra_deg(name);
    if (const auto dec_deg = latitude_deg("decj", "a declination"); ra_deg && dec_deg) {
      return SkyPosition{*ra_deg, *dec_deg};
    }
    const auto convert = [&](const char* longitude, const char* latitude, auto to_equatorial) {
      const auto along_deg = angle_deg(longitude, "a longitude", -360.0, 360.0, 1.0, 1.0);
      const auto across_deg = latitude_deg(latitude, "a latitude");
      return along_deg && across_deg ? std::optional(to_equatorial(*along_deg, *across_deg))
                                     : std::nullopt;
    };
    const std::optional<SkyPosition> position = convert("elong", "elat", from_ecliptic);
    return position ? position : convert("gl", "gb", from_galactic);
  }

  /// The projected speed at periastron, over c. Orbits given by EPS1 and EPS2 count as circular.
  double read_orbital_speed() const {
    const std::optional<double> days = number("pb", "an orbital period in days", 0.0, 1e12);
    const double orbit_hz = days.value_or(0.0) > 0.0
                                ? 1.0 / (*days * kSecondsPerDay)
                                : number("fb0", "an orbital frequency", 0.0, 1.0).value_or(0.0);
    const double radius_s = number("a1", "an A1 in light seconds", 0.0, 1e12).value_or(0.0);
    const double e = std::abs(number("ecc", "an eccentricity", -0.9999, 0.9999).value_or(0.0));
    if (radius_s == 0.0) {
      return 0.0;
    }
    const double speed =
        2.0 * std::numbers::pi * orbit_hz * radius_s * std::sqrt((1.0 + e) / (1.0 - e));
    if (speed >= 1.0) {
      refuse(*find("a1"), "the A1 of an orbit so short: the pulsar would outrun light");
    }
    return speed;
  }
};

using Visit = std::function<void(const ParameterReader&)>;

void visit_text(std::string_view saved, const Path& origin, const Visit& visit) {
  const std::string text = with_plain_spaces(saved);
  for (const PulsarParameters& parameters :
       is_par_text(text) ? parse_par(text, origin) : parse_pulsar_table(text, origin)) {
    visit({parameters, origin});
  }
}

void add_pulsar(Catalogue& catalogue, const ParameterReader& reader) {
  if (std::optional<CataloguePulsar> pulsar = read_pulsar(reader)) {
    catalogue.pulsars.push_back(std::move(*pulsar));
  } else {
    ++catalogue.without_period;
  }
}

/// Lists the .par files by name. Hidden ones, such as macOS adds to an archive, are left out.
std::vector<Path> par_files_in(const Path& folder) {
  std::vector<Path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = lower_case(entry->path().filename().string());
    if (name.ends_with(".par") && !name.starts_with('.')) {
      paths.push_back(entry->path());
    }
  }
  if (error || paths.empty()) {
    throw InputError(folder, error ? "cannot be listed: " + error.message() : "holds no .par file");
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

std::optional<CataloguePulsar> read_pulsar(const ParameterReader& reader) {
  return PulsarReader(reader).read();
}

void for_each_pulsar(const Path& path, const Visit& visit) {
  std::error_code unreadable;  // Then read_text() gives the cause.
  for (const Path& file :
       fs::is_directory(path, unreadable) ? par_files_in(path) : std::vector{path}) {
    visit_text(read_text(file, kMaxListBytes), file, visit);
  }
}

bool is_same_name(std::string_view a, std::string_view b) {
  const std::string first = lower_case(a);
  const std::string second = lower_case(b);
  return first == second || first == 'j' + second || first == 'b' + second ||
         'j' + first == second || 'b' + first == second;
}

const CataloguePulsar* Catalogue::find(std::string_view name) const {
  const auto is_wanted = std::bind_front(is_same_name, name);
  const auto found = std::ranges::find_if(pulsars, [&](const CataloguePulsar& pulsar) {
    return std::ranges::any_of(pulsar.names, is_wanted);
  });
  return found == pulsars.end() ? nullptr : &*found;
}

Catalogue parse_catalogue(std::string_view text, const Path& origin) {
  Catalogue catalogue;
  visit_text(text, origin, std::bind_front(add_pulsar, std::ref(catalogue)));
  return catalogue;
}

Catalogue read_catalogue(const Path& path) {
  Catalogue catalogue;
  for_each_pulsar(path, std::bind_front(add_pulsar, std::ref(catalogue)));
  if (catalogue.pulsars.empty()) {
    throw InputError(path, "lists no pulsar with a period or a spin frequency");
  }
  return catalogue;
}

}  // namespace stretto
