#include "stretto/formats/timing/ephemeris_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/timing/catalogue.hpp"
#include "stretto/timing/coordinates.hpp"
#include "timing/omitted_terms.hpp"

namespace stretto {
namespace {

constexpr int kMaxOrder = 30;

// TCB runs faster than TDB by this, and they differed by kTdbAtOrigin_s at kTcbOrigin_mjd.
constexpr long double kTcbRate = 1.0L + 1.55051979176e-8L;
constexpr long double kTcbOrigin_mjd = 43144.0003725L;
constexpr long double kTdbAtOrigin_s = -6.55e-5L;

Mjd to_mjd(long double days) {
  const long double whole = std::floor(days);
  return Mjd{static_cast<Index>(whole)}.plus_days(static_cast<double>(days - whole));
}

/// Converts to TDB as it reads, and keeps track of the keys that it has used.
class EphemerisReader : ParameterReader {
 public:
  explicit EphemerisReader(const ParameterReader& reader) : ParameterReader(reader) {
    // tempo2 marks its files with EPHVER 5, and takes them as TCB unless they say otherwise.
    const std::string units = word("units").value_or(word("ephver") == "5" ? "tcb" : "tdb");
    if (units != "tdb" && units != "tcb" && units != "si" && units != "topocentric") {
      refuse(*find("units"), "TDB or TCB");
    }
    rate_ = units == "tcb" || units == "si" ? kTcbRate : 1.0L;
  }

  Ephemeris read(const SiteList& sites) {
    const std::optional<CataloguePulsar> pulsar = read_pulsar(*this);
    if (!pulsar) {
      throw InputError(origin(), "has no F0 or P0");
    }
    Ephemeris ephemeris{pulsar->names.front()};
    ephemeris.is_topocentric = word("units") == "topocentric";
    read_spin(pulsar->spin, ephemeris);
    read_glitches(ephemeris);
    read_position(pulsar->position, ephemeris);
    ephemeris.dm = {value("dm", -1)};
    for (int order = 1; order <= last_order("dm"); ++order) {
      ephemeris.dm.push_back(value(fmt::format("dm{}", order)) / std::pow(kYear_s, order));
    }
    ephemeris.dm_epoch = epoch("dmepoch").value_or(ephemeris.epoch);
    if (word("binary") || find("a1") != nullptr || find("pb") != nullptr ||
        find("fb0") != nullptr) {
      ephemeris.binary = read_binary();
    }
    read_zero(sites, ephemeris);
    for (const auto& [key, problem] : parameters().doubts) {
      if (used_.contains(key) || key.empty()) {
        throw InputError(origin(), problem);
      }
    }
    ephemeris.omitted = omitted_terms(*this, used_, ephemeris);
    return ephemeris;
  }

 private:
  std::optional<std::string> word(const std::string& key) {
    used_.insert(key);
    const Parameter* parameter = find(key);
    return parameter != nullptr ? std::optional(lower_case(parameter->text)) : std::nullopt;
  }

  /// A value whose unit has this power of time. It is 0 if it is absent.
  long double exact(const std::string& key, int time_power) {
    used_.insert(key);
    return precise(key, "a number", -1e15, 1e15).value_or(0.0L) / std::pow(rate_, time_power);
  }
  double value(const std::string& key, int time_power = 0) {
    return static_cast<double>(exact(key, time_power));
  }
  /// TEMPO counts these in units of 1e-12, and tempo2 does not. No true one is as large as 1e-7.
  double small_rate(const std::string& key) {
    const double rate = value(key);
    return std::abs(rate) > 1e-7 ? 1e-12 * rate : rate;
  }

  std::optional<Mjd> epoch(const std::string& key, bool is_barycentric = true) {
    used_.insert(key);
    std::optional<long double> days = precise(key, "an MJD", 0.0, 1e6);
    if (days && is_barycentric && rate_ != 1.0L) {
      days = kTcbOrigin_mjd + (*days - kTcbOrigin_mjd) / rate_ + kTdbAtOrigin_s / kSecondsPerDay;
    }
    return days ? std::optional(to_mjd(*days)) : std::nullopt;
  }

  [[noreturn]] void lacks(std::string_view what) const {
    throw InputError(origin(), fmt::format("has no {}", what));
  }

  /// The highest n for which there is a key such as Fn, or 0.
  int last_order(std::string_view prefix) const {
    int order = kMaxOrder;
    while (order > 0 && find(fmt::format("{}{}", prefix, order)) == nullptr) {
      --order;
    }
    return order;
  }

  void read_spin(const Spin& rough, Ephemeris& ephemeris) {
    used_.insert({"p0", "p1", "freq"});
    ephemeris.freq_hz = {find("f0") != nullptr     ? exact("f0", -1)
                         : find("freq") != nullptr ? exact("freq", -1)
                                                   : 1.0L / exact("p0", 1),
                         find("f1") != nullptr ? exact("f1", -2) : rough.fdot_hz_s * rate_ * rate_};
    for (int order = 2; order <= last_order("f"); ++order) {
      ephemeris.freq_hz.push_back(exact(fmt::format("f{}", order), -1 - order));
    }
    const std::optional<Mjd> given = epoch("pepoch");
    if (!given && std::ranges::count(ephemeris.freq_hz, 0.0L) + 1 < std::ssize(ephemeris.freq_hz)) {
      lacks("PEPOCH, at which its spin holds");
    }
    constexpr Index kJ2000 = 51544;
    ephemeris.epoch = given.value_or(Mjd{kJ2000});
  }

  void read_glitches(Ephemeris& ephemeris) {
    for (const auto& [key, parameter] : parameters().values) {
      if (const auto when = key.starts_with("glep_") ? epoch(key) : std::nullopt) {
        const std::string suffix = key.substr(key.find('_'));
        ephemeris.glitches.push_back(
            {*when,
             value("glph" + suffix),
             {value("glf0" + suffix, -1), value("glf1" + suffix, -2), value("glf2" + suffix, -3)},
             value("glf0d" + suffix, -1),
             kSecondsPerDay * value("gltd" + suffix, 1)});
      }
    }
  }

  void read_position(const std::optional<SkyPosition>& position, Ephemeris& ephemeris) {
    used_.insert({"raj", "decj", "rajd", "decjd", "ra", "gl", "gb"});
    ephemeris.position = position;
    ephemeris.position_epoch = epoch("posepoch").value_or(ephemeris.epoch);
    const SkyPosition ecliptic{value("elong"), value("elat")};
    if (!position) {
      if (find("raj") != nullptr || find("decj") != nullptr || ecliptic.is_set()) {
        lacks("whole position: give both coordinates, or neither");
      }
      return;
    }
    // Proper motions are in milliarcseconds a year, along great circles.
    const auto per_day = [&](const char* along, const char* across, double latitude_deg) {
      constexpr double kUnit = 1.0 / (3.6e6 * kDaysPerYear);
      return SkyPosition{kUnit * value(along) / std::cos(latitude_deg * kRadiansPerDegree),
                         kUnit * value(across)};
    };
    ephemeris.motion_per_day = per_day("pmra", "pmdec", position->dec_deg);
    if (ecliptic.is_set() && !ephemeris.motion_per_day.is_set()) {
      constexpr double kDays = 1000.0;
      const SkyPosition step = per_day("pmelong", "pmelat", ecliptic.dec_deg);
      const SkyPosition now = from_ecliptic(ecliptic.ra_deg, ecliptic.dec_deg);
      const SkyPosition later = from_ecliptic(ecliptic.ra_deg + kDays * step.ra_deg,
                                              ecliptic.dec_deg + kDays * step.dec_deg);
      ephemeris.motion_per_day = {std::remainder(later.ra_deg - now.ra_deg, 360.0) / kDays,
                                  (later.dec_deg - now.dec_deg) / kDays};
    }
  }

  /// The variants of a model differ only in small terms, which count as omitted.
  BinaryModel::Kind read_kind() {
    const std::string model = word("binary").value_or("t2");
    if (model.starts_with("ell1") ||
        (model == "t2" && find("tasc") != nullptr && find("t0") == nullptr)) {
      return BinaryModel::Kind::ell1;
    }
    if (model.starts_with("bt")) {
      return BinaryModel::Kind::bt;
    }
    if (!model.starts_with("dd") && model != "t2" && model != "mss") {
      refuse(*find("binary"), "a BT, DD or ELL1 orbit, or a variant of one");
    }
    return BinaryModel::Kind::dd;
  }

  std::vector<double> read_orbital_frequency() {
    std::vector<double> freq_hz = {value("fb0", -1)};
    if (const double period_s = kSecondsPerDay * value("pb", 1);
        period_s > 0.0 && freq_hz[0] == 0.0) {
      freq_hz[0] = 1.0 / period_s;
    }
    if (!(freq_hz[0] > 0.0)) {
      lacks("PB or FB0 for its orbit");
    }
    freq_hz.push_back(find("fb1") != nullptr ? value("fb1", -2)
                                             : -small_rate("pbdot") * freq_hz[0] * freq_hz[0]);
    for (int order = 2; order <= last_order("fb"); ++order) {
      freq_hz.push_back(value(fmt::format("fb{}", order), -1 - order));
    }
    return freq_hz;
  }

  BinaryModel read_binary() {
    BinaryModel model{read_kind()};
    const bool is_ell1 = model.kind == BinaryModel::Kind::ell1;
    const std::optional<Mjd> when = epoch(is_ell1 ? "tasc" : "t0");
    if (!when || find("a1") == nullptr) {
      lacks(fmt::format("{} for its orbit", when ? "A1" : is_ell1 ? "TASC" : "T0"));
    }
    model.epoch = *when;
    model.freq_hz = read_orbital_frequency();
    model.radius_s = value("a1", 1);
    model.radius_rate = small_rate("a1dot");
    if (is_ell1) {
      model.eps1 = value("eps1");
      model.eps2 = value("eps2");
      model.eps1_rate_hz = small_rate("eps1dot");
      model.eps2_rate_hz = small_rate("eps2dot");
    } else {
      model.eccentricity = value("ecc");
      model.eccentricity_rate_hz = small_rate("edot");
      model.periastron_rad = value("om") * kRadiansPerDegree;
      model.periastron_rate_rad_s = value("omdot", -1) * kRadiansPerDegree / kYear_s;
      model.gamma_s = value("gamma", 1);
      number("ecc", "an eccentricity", 0.0, 1.0);
    }
    if (const Parameter* sine = find("sini");
        sine != nullptr && parse_value(sine->text) && model.kind != BinaryModel::Kind::bt) {
      model.companion_msun = value("m2");
      model.sin_inclination = value("sini");
    }
    return model;
  }

  void read_zero(const SiteList& sites, Ephemeris& ephemeris) {
    const std::string code = word("tzrsite").value_or("");
    const bool is_barycentre = code == "@" || code == "ssb" || code == "bat";
    const Receiver receiver{is_barycentre ? std::nullopt : find_tempo_site(sites, code),
                            value("tzrfrq")};
    if (is_barycentre || (receiver.site && ephemeris.position)) {
      if (const std::optional<Mjd> time = epoch("tzrmjd", is_barycentre)) {
        ephemeris.zero = {*time, receiver};
      }
    }
  }

  long double rate_ = 1.0L;  // The file's seconds in one of TDB.
  std::set<std::string> used_;
};

}  // namespace

std::optional<SitePosition_m> find_tempo_site(const SiteList& sites, const std::string& code) {
  static const std::map<std::string, std::string> names = {
      {"0", "geocentre"}, {"coe", "geocentre"}, {"1", "GBT"},        {"3", "Arecibo"},
      {"4", "Hobart"},    {"6", "VLA"},         {"7", "Parkes"},     {"8", "Jodrell"},
      {"a", "GB140"},     {"f", "Nancay"},      {"g", "Effelsberg"}, {"i", "WSRT"},
      {"k", "FAST"},      {"m", "MeerKAT"},     {"r", "GMRT"},       {"t", "LOFAR"},
      {"u", "MWA"},       {"x", "LWA1"},        {"y", "CHIME"},      {"z", "SRT"}};
  return sites.find(names.contains(code) ? names.at(code) : code);
}

Ephemeris read_ephemeris(const Path& path, std::string_view name, const SiteList& sites) {
  std::optional<Ephemeris> found;
  for_each_pulsar(path, [&](const ParameterReader& reader) {
    if (name.empty() && found) {
      throw InputError(path, "has several pulsars; choose one with -psr NAME --known FILE");
    }
    if (name.empty() || (!found && std::ranges::any_of(reader.parameters().names,
                                                       std::bind_front(is_same_name, name)))) {
      found = EphemerisReader(reader).read(sites);
    }
  });
  if (!found) {
    throw InputError(
        path, name.empty() ? "has no pulsar" : fmt::format("has no pulsar '{}'", printable(name)));
  }
  return std::move(*found);
}

std::string format_par(const Ephemeris& ephemeris, std::string_view comment) {
  constexpr int kDecimals = 12;
  std::string text;
  for (const std::string_view line : split_lines(comment)) {
    text += fmt::format("C {}\n", printable(line));
  }
  const auto add = [&](std::string_view key, const auto& value) {
    text += fmt::format("{:<8} {}\n", key, value);
  };
  add("PSRJ", ephemeris.name);
  add("RAJ", format_right_ascension(ephemeris.position.value().ra_deg));
  add("DECJ", format_declination(ephemeris.position->dec_deg));
  for (std::size_t order = 0; order < ephemeris.freq_hz.size(); ++order) {
    if (ephemeris.freq_hz[order] != 0.0L) {
      add(fmt::format("F{}", order), static_cast<double>(ephemeris.freq_hz[order]));
    }
  }
  add("PEPOCH", format_mjd(ephemeris.epoch, kDecimals));
  add("DM", fmt::format("{:.4f}", ephemeris.dm.front()));
  if (const std::optional<BinaryModel>& binary = ephemeris.binary) {
    add("BINARY", "BT");
    add("PB", 1.0 / (binary->freq_hz.front() * kSecondsPerDay));
    add("A1", binary->radius_s);
    add("T0", format_mjd(binary->epoch, kDecimals));
    add("ECC", binary->eccentricity);
    add("OM", binary->periastron_rad / kRadiansPerDegree);
  }
  add("UNITS", ephemeris.is_topocentric ? "TOPOCENTRIC" : "TDB");
  return text;
}

}  // namespace stretto
