#include "prepfold/ephemeris_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <system_error>

#include "stretto/base/dispersion.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/timing/catalogue.hpp"
#include "stretto/formats/timing/ephemeris_file.hpp"
#include "stretto/formats/timing/par_file.hpp"
#include "stretto/formats/timing/polyco_file.hpp"

namespace stretto {
namespace {

/// A drift of this much over the fold counts as smearing.
constexpr double kSmear_turns = 0.01;

bool names_ephemeris(const Path& path) {
  constexpr Index kEnoughBytes = 4096;
  std::error_code unreadable;
  if (path.extension() == ".par" || std::filesystem::is_fifo(path, unreadable)) {
    return true;
  }
  try {
    return is_par_text(InputFile(path).first_bytes(kEnoughBytes));
  } catch (const InputError&) {
    return false;
  }
}

/// One word that is safe in a file's name, and between the underscores that PRESTO splits it at.
std::string plain_word(std::string_view text) {
  std::string word(text);
  std::ranges::replace_if(
      word, [](unsigned char c) { return std::isalnum(c) == 0 && c != '+' && c != '.'; }, '-');
  return word;
}

/// As in PRESTO and in polycos, a name goes without its J or B.
std::string short_name(std::string_view name) {
  const bool has_prefix = name.size() > 1 && (name[0] == 'J' || name[0] == 'B') &&
                          std::isdigit(static_cast<unsigned char>(name[1])) != 0;
  return plain_word(name.substr(has_prefix ? 1 : 0));
}

double duration_s(const PredictedData& data) {
  return data.input.data.source.raw.shape().duration_s();
}

/// Folds are timed at the highest channel, but a barycentred series at infinite frequency.
double reference_mhz(const PredictedData& data) {
  const bool is_radio = std::holds_alternative<RadioBand>(data.input.inf.band);
  return !is_radio || (data.is_series && data.input.data.barycentric)
             ? 0.0
             : data.input.data.source.raw.shape().freq_mhz.back();
}

double delay_at_s(double dm, double freq_mhz) {
  return freq_mhz > 0.0 ? dispersion_delay_s(dm, freq_mhz) : 0.0;
}

/// The dishes of one observatory, and the catalogues' values for one dish, lie within this.
bool are_one_site(const SitePosition_m& a, const SitePosition_m& b) {
  constexpr double kReach_m = 3000.0;
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) < kReach_m;
}

}  // namespace

void rename_timing_option(std::span<char*> arguments) {
  static std::string option = std::string("--") + EphemerisOptions::kTimingOption;
  for (std::size_t i = 1; i + 1 < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if ((word == "-timing" || word == "--timing") && std::string_view(arguments[i - 1]) != "-o" &&
        names_ephemeris(arguments[i + 1])) {
      arguments[i] = option.data();
    }
  }
}

EphemerisOptions::EphemerisOptions(Tool& tool) : tool_(tool) {
  CommandLine& line = tool.command_line();
  line.section("A known pulsar");
  line.file("par", par_file_, "Fold with this ephemeris");
  line.file(kTimingOption, par_file_, "Or -timing FILE: -par, with the settings for arrival times");
  line.option("psr", name_, "Fold this pulsar of --known or of -polycos");
  line.file("known", catalogue_file_, "psrcat's database or output, or a folder of .par files");
  line.file("polycos", polyco_file_, "Fold with these polycos");
  line.flag("absphase", keeps_phase_, "Put the pulsar's phase 0 in the first bin");
  line.flag("barypolycos", "No effect: barycentred data get polycos too");
}

void EphemerisOptions::check() const {
  const CommandLine& line = tool_.command_line();
  line.check_exclusive("-par", std::string("--") + kTimingOption);
  if (!par_file_.empty() && (line.given("psr") || line.given("polycos"))) {
    throw UsageError("an ephemeris cannot go with -psr or -polycos");
  }
  const bool needs_catalogue = line.given("psr") && polyco_file_.empty();
  if (needs_catalogue == catalogue_file_.empty() || (line.given("psr") && name_.empty())) {
    throw UsageError("-psr NAME goes with either --known FILE or -polycos FILE");
  }
  if (keeps_phase_ && !are_given()) {
    throw UsageError("-absphase needs -par, -timing, -psr or -polycos");
  }
}

void EphemerisOptions::read_polycos() {
  polycos_ = parse_polycos(read_text(polyco_file_, 64 * kMebibyte), polyco_file_);
  if (name_.empty() && !polycos_.empty()) {
    name_ = polycos_.front().name;
    if (std::ranges::count(polycos_, name_, &Polyco::name) < std::ssize(polycos_)) {
      throw InputError(polyco_file_, "has several pulsars; choose one with -psr");
    }
  }
  std::erase_if(polycos_, [this](const Polyco& one) { return !is_same_name(one.name, name_); });
  if (polycos_.empty()) {
    throw InputError(polyco_file_, fmt::format("has no polycos for '{}'", printable(name_)));
  }
  for (Polyco& one : polycos_) {
    one.name = short_name(name_);
  }
}

void EphemerisOptions::load(const BarycentreConfig& barycentre) {
  check();
  barycentre_ = {false, barycentre.sites_file};
  if (!polyco_file_.empty()) {
    read_polycos();
  } else if (are_given()) {
    par_file_ = par_file_.empty() ? catalogue_file_ : par_file_;
    ephemeris_ = read_ephemeris(par_file_, name_, barycentre.sites());
    name_ = ephemeris_->name;
    if (keeps_phase_ && std::ranges::count(ephemeris_->omitted, "TZRMJD", &OmittedTerm::key) > 0) {
      throw InputError(par_file_,
                       "its TZRSITE is not a known site, so it has no absolute phase; "
                       "list the site in a file for --sites");
    }
  }
}

NamedFoldTarget EphemerisOptions::target(const PredictedData& data,
                                         std::optional<double> dm) const {
  NamedFoldTarget target{{}, "PSR_" + short_name(name_)};
  target.page.known = name_;
  target.keeps_predicted_phase = keeps_phase_;
  if (ephemeris_) {
    predict_from_ephemeris(data, target);
  } else {
    predict_from_polycos(data, target);
  }
  if (data.is_series) {
    check_series_dm(data, target);
  }
  target.dm = dm.value_or(target.dm);
  return target;
}

void EphemerisOptions::check_series_dm(const PredictedData& data,
                                       const NamedFoldTarget& target) const {
  const auto* band = std::get_if<RadioBand>(&data.input.inf.band);
  if (band == nullptr) {
    return;
  }
  const double centre_mhz =
      band->low_channel_mhz + 0.5 * (band->bandwidth_mhz - band->channel_width_mhz);
  const double apart = target.dm - data.input.inf.dm();
  const double shift_turns =
      (delay_at_s(apart, centre_mhz) - delay_at_s(apart, reference_mhz(data))) *
      (target.predicted_turns(1.0) - target.predicted_turns(0.0));
  if (std::abs(shift_turns) > kSmear_turns) {
    tool_.console().warn(fmt::format(
        "{}: is at DM {:g}, and the pulsar's is {:g}, which moves the pulse by {:.2g} turns",
        data.path.string(), data.input.inf.dm(), target.dm, shift_turns));
  }
}

void EphemerisOptions::predict_from_polycos(const PredictedData& data,
                                            NamedFoldTarget& target) const {
  const FoldData& fold = data.input.data;
  const Polyco& nearest = *std::ranges::min_element(polycos_, {}, [&](const Polyco& one) {
    return std::abs(one.middle.seconds_since(fold.start));
  });
  const std::string site = lower_case(nearest.site);
  if ((site == "@" || site == "bat" || site == "ssb") != fold.barycentric) {
    throw InputError(polyco_file_,
                     fmt::format("is for the site '{}', and the data are {}centric",
                                 printable(nearest.site), fold.barycentric ? "bary" : "topo"));
  }
  const Observation& observation = data.input.inf.observation;
  const SiteList sites = barycentre_.sites();
  const std::optional<SitePosition_m> theirs = find_tempo_site(sites, site);
  const std::optional<SitePosition_m> ours = sites.find(observation.telescope);
  if (theirs && ours && !fold.barycentric && !are_one_site(*theirs, *ours)) {
    throw InputError(polyco_file_,
                     fmt::format("is for the site '{}', and the data are from '{}'",
                                 printable(nearest.site), printable(observation.telescope)));
  }
  // Polycos for another radio frequency see each pulse at another time.
  const double later_s =
      delay_at_s(nearest.dm, nearest.radio_mhz) - delay_at_s(nearest.dm, reference_mhz(data));
  target.predicted_turns = with_file_context(polyco_file_, [&] {
    return join_polycos(polycos_, fold.start.plus_seconds(later_s), duration_s(data));
  });
  target.dm = nearest.dm;
  target.polycos = format_polycos(polycos_);
}

/// Gives the ephemeris the header's position, if it has none.
Receiver EphemerisOptions::receiver_of(const PredictedData& data, Ephemeris& ephemeris) const {
  Observation observation = data.input.inf.observation;
  const SkyPosition pointed{observation.ra_deg, observation.dec_deg};
  if (ephemeris.is_topocentric) {
    if (observation.barycentric) {
      throw InputError(par_file_, "is topocentric, and the data are barycentric");
    }
    return {std::nullopt, reference_mhz(data)};
  }
  if (observation.barycentric) {
    constexpr double kEarthSpeed = 1e-4;
    const double apart_deg = ephemeris.position && pointed.is_set()
                                 ? separation_deg(pointed, ephemeris.position_at(observation.start))
                                 : 0.0;
    const double drift_turns = kEarthSpeed * apart_deg * kRadiansPerDegree * duration_s(data) *
                               static_cast<double>(ephemeris.freq_hz.front());
    if (drift_turns > kSmear_turns) {
      tool_.console().warn(fmt::format(
          "{}: was barycentred for a position {:.2g} degrees from the pulsar's, so the pulse may "
          "drift by {:.2g} turns; fold topocentric data to avoid that",
          data.path.string(), apart_deg, drift_turns));
    }
    return {std::nullopt, reference_mhz(data)};
  }
  RawOverrides overrides = data.overrides;
  if (ephemeris.position) {
    overrides.ra_deg = observation.ra_deg = ephemeris.position->ra_deg;
    overrides.dec_deg = observation.dec_deg = ephemeris.position->dec_deg;
  } else {
    ephemeris.position = pointed;
    tool_.console().note(par_file_ + ": has no position, so the data's is used");
  }
  return {plan_barycentring(barycentre_, data.path, observation, 0.0, overrides, tool_.messages())
              .value()
              .site,
          reference_mhz(data)};
}

void EphemerisOptions::check_omitted_terms(const Ephemeris& ephemeris, double fold_s) const {
  constexpr std::size_t kMaxNamed = 12;
  std::vector<std::string> keys;
  for (const OmittedTerm& term : ephemeris.omitted) {
    if (static_cast<double>(ephemeris.freq_hz.front()) * term.amplitude_s *
            std::min(2.0, fold_s / term.timescale_s) >
        kSmear_turns) {
      throw InputError(par_file_, fmt::format("{} is not modelled, and could smear the fold; make "
                                              "polycos with tempo2, and give them to -polycos",
                                              printable(term.key)));
    }
    keys.push_back(printable(term.key));
  }
  if (keys.size() > kMaxNamed) {
    keys[kMaxNamed - 1] = fmt::format("and {} more", keys.size() - kMaxNamed + 1);
    keys.resize(kMaxNamed);
  }
  if (!keys.empty()) {
    tool_.console().note(fmt::format("{}: not modelled: {}", par_file_, fmt::join(keys, ", ")));
  }
}

void EphemerisOptions::predict_from_ephemeris(const PredictedData& data,
                                              NamedFoldTarget& target) const {
  Ephemeris ephemeris = ephemeris_.value();
  check_omitted_terms(ephemeris, duration_s(data));
  const Receiver receiver = receiver_of(data, ephemeris);
  const Observation& observation = data.input.inf.observation;
  const auto predictor = std::make_shared<const Predictor>(
      std::move(ephemeris), receiver, observation.start, duration_s(data) + kMaxPolycoSpan_s);
  const long double whole_turns = std::floor(predictor->turns(0.0));
  target.predicted_turns = [=](double time_s) {
    return static_cast<double>(predictor->turns(time_s) - whole_turns);
  };
  if (!(target.predicted_turns(1.0) > target.predicted_turns(0.0))) {
    throw InputError(par_file_, "gives no positive spin frequency at the time of these data");
  }
  target.dm = predictor->dm();
  const std::string site =
      observation.telescope.empty() ? "unknown" : plain_word(observation.telescope);
  target.polycos = format_polycos(fit_polycos(*predictor, duration_s(data), short_name(name_),
                                              observation.barycentric ? "@" : site));
}

}  // namespace stretto
