#include "stretto/formats/series/inf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "stretto/base/dispersion.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/timing/sites.hpp"

namespace stretto {
namespace {

constexpr Index kMaxInfBytes = 4 * kMebibyte;
constexpr double kMaxSamples = 1e15;
constexpr double kMaxStatedChannels = 1e9;
constexpr double kMaxEpoch_days = 1e7;
constexpr double kMinSampleTime_s = 1e-12;
constexpr double kMaxSampleTime_s = 1e9;
constexpr double kDegreesPerHour = 15.0;

// The longest texts that PRESTO reads.
constexpr std::size_t kMaxNameBytes = 199;
constexpr std::size_t kMaxTelescopeBytes = 39;
constexpr std::size_t kMaxValueBytes = 99;

constexpr std::string_view kArtificial = "None (Artificial Data Set)";
constexpr std::string_view kUnknown = "Unknown";

/// A line's label as we write it, and a lower-case word that all its spellings contain.
struct Field {
  std::string_view label;
  std::string_view keyword;
};

constexpr Field kName{"Data file name without suffix", "name"};
constexpr Field kTelescope{"Telescope used", "telescope"};
constexpr Field kInstrument{"Instrument used", "instrument"};
constexpr Field kSource{"Object being observed", "object"};
constexpr Field kRightAscension{"J2000 Right Ascension (hh:mm:ss.ssss)", "ascension"};
constexpr Field kDeclination{"J2000 Declination     (dd:mm:ss.ssss)", "declination"};
constexpr Field kObserver{"Data observed by", "observe"};
constexpr Field kEpoch{"Epoch of observation (MJD)", "epoch"};
constexpr Field kBarycentric{"Barycentered?           (1 yes, 0 no)", "barycent"};
constexpr Field kSamples{"Number of bins in the time series", "number"};
constexpr Field kSampleTime{"Width of each time series bin (sec)", "width"};
constexpr Field kBreaks{"Any breaks in the data? (1 yes, 0 no)", "breaks"};
constexpr Field kPair{"On/Off bin pair", "on/off"};
constexpr Field kBand{"Type of observation (EM band)", "type"};
constexpr Field kBeam{"Beam diameter (arcsec)", "diameter"};
constexpr Field kDm{"Dispersion measure (cm-3 pc)", "dispersion"};
constexpr Field kLowChannel{"Central freq of low channel (MHz)", "freq"};
constexpr Field kBandwidth{"Total bandwidth (MHz)", "total"};
constexpr Field kChannels{"Number of channels", "channels"};
constexpr Field kChannelWidth{"Channel bandwidth (MHz)", "channel band"};
constexpr Field kFieldOfView{"Field-of-view diameter (arcsec)", "diameter"};
constexpr Field kEnergy{"Central energy (kev)", "central"};
constexpr Field kEnergyBandpass{"Energy bandpass (kev)", "bandpass"};
constexpr Field kFilter{"Photometric filter used", "filter"};
constexpr Field kWavelength{"Central wavelength (nm)", "wavelength"};
constexpr Field kOpticalBandpass{"Bandpass (nm)", "bandpass"};
constexpr Field kAnalyst{"Data analyzed by", "analy"};
constexpr Field kNotes{"Any additional notes:", "notes"};

/// At most `max_bytes` of `text`, on one line, and not cut inside a UTF-8 character.
std::string one_line(std::string_view text, std::size_t max_bytes) {
  const std::string plain = printable(text);
  text = trim(plain);
  std::size_t size = std::min(text.size(), max_bytes);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) {
    --size;
  }
  return std::string(trim(text.substr(0, size)));
}

// ---- Reading

/// The "=" that ends a label is the first outside brackets: "(1=yes, 0=no)" occurs in labels, and
/// anything may occur in values.
std::size_t find_separator(std::string_view line) {
  bool in_brackets = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    in_brackets = line[i] == '(' || (in_brackets && line[i] != ')');
    if (line[i] == '=' && !in_brackets) {
      return i;
    }
  }
  return line.rfind('=');
}

/// Reads the values in order. A value's position gives its meaning; its label only confirms it.
class Reader {
 public:
  Reader(std::string_view text, const Path& origin, const WarningHandler& warn)
      : lines_(split_lines(text)), origin_(origin), warn_(warn) {}

  bool at_end() {
    while (next_ < lines_.size() && (trim(lines_[next_]).empty() || lines_[next_][0] == '#')) {
      ++next_;
    }
    return next_ == lines_.size();
  }

  bool next_is(const Field& field) {
    if (at_end()) {
      return false;
    }
    const std::string_view label = lines_[next_].substr(0, find_separator(lines_[next_]));
    return lower_case(label).find(field.keyword) != std::string::npos;
  }

  std::string_view value(const Field& field) {
    if (at_end()) {
      throw InputError(origin_, fmt::format("ends before the line '{}'", field.label));
    }
    const bool expected = next_is(field);
    const std::string_view line = lines_[next_++];
    const std::size_t separator = find_separator(line);
    if (separator == std::string_view::npos) {
      fail(fmt::format("expected '{} = ...', found '{}'", field.label, shown(line)));
    }
    if (!expected) {
      note_unexpected_label(line.substr(0, separator), field);
    }
    return trim(line.substr(separator + 1));
  }

  std::string text(const Field& field) {
    const std::string_view found = value(field);
    return found == kUnknown ? std::string() : printable(found);
  }

  double real(const Field& field, double low, double high) {
    const std::string_view found = value(field);
    const std::optional<double> number = parse_real(found);
    if (!number) {
      fail(fmt::format("{}: '{}' is not a number", field.label, shown(found)));
    }
    if (*number < low || *number > high) {
      fail(fmt::format("{}: {} is not between {} and {}", field.label, *number, low, high));
    }
    return *number;
  }

  /// Writers print counts as floating-point numbers.
  Index count(const Field& field, double most) {
    const double number = real(field, 0.0, most);
    if (number != std::floor(number)) {
      fail(fmt::format("{}: {} is not a whole number", field.label, number));
    }
    return static_cast<Index>(number);
  }

  /// Reads a value that only describes the data. If `parse` fails, it warns and returns 0.
  template <class Parse>
  double descriptive(const Field& field, Parse parse) {
    const std::string_view found = value(field);
    const std::optional<double> number = parse(found);
    if (!number) {
      warn(fmt::format("{}: '{}' is not valid, and is taken as 0", field.label, shown(found)));
    }
    return number.value_or(0.0);
  }
  double descriptive(const Field& field) { return descriptive(field, parse_real); }

  /// All that follows the heading of the notes.
  std::string notes() {
    std::string notes;
    if (next_is(kNotes)) {
      const std::string_view heading = lines_[next_++];
      notes = heading.substr(std::min(heading.find(':'), heading.size() - 1) + 1);
    }
    for (; next_ < lines_.size(); ++next_) {
      notes += '\n' + printable(trim(lines_[next_]));
    }
    return std::string(trim(notes));
  }

  /// fail() and warn() name the line that was read last.
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(origin_, fmt::format("line {}: {}", next_, cause));
  }
  void warn(const std::string& cause) const {
    warn_(fmt::format("{}: line {}: {}", origin_.string(), next_, cause));
  }

  static std::string shown(std::string_view text) { return one_line(text, 60); }

 private:
  /// One unexpected label may be another spelling. Two mean missing, added or reordered lines.
  void note_unexpected_label(std::string_view label, const Field& field) {
    const std::string finding =
        fmt::format("'{}' stands where '{}' belongs", shown(label), field.label);
    if (!first_unexpected_.empty()) {
      throw InputError(origin_, first_unexpected_ + "; are lines missing, added or out of order?");
    }
    first_unexpected_ = fmt::format("line {}: {}", next_, finding);
    warn(finding + ", and is read as that");
  }

  std::vector<std::string_view> lines_;
  std::size_t next_ = 0;
  std::string first_unexpected_;
  const Path& origin_;
  const WarningHandler& warn_;
};

/// Parses the day and the fraction separately, which keeps all 15 decimals.
Mjd read_epoch(Reader& reader) {
  const std::string_view text = reader.value(kEpoch);
  const std::optional<double> days = parse_real(text);
  if (!days || std::abs(*days) > kMaxEpoch_days) {
    reader.fail(fmt::format("{}: '{}' is not a date", kEpoch.label, Reader::shown(text)));
  }
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos || text.find_first_of("-eE") != std::string_view::npos) {
    return Mjd::from_days(*days);
  }
  const Mjd day{parse_integer(text.substr(0, point)).value_or(0), 0.0};
  return day.plus_days(parse_real(text.substr(point)).value_or(0.0));
}

void read_observation(Reader& reader, Observation& observation) {
  observation.instrument = reader.text(kInstrument);
  observation.source = reader.text(kSource);
  const double ra_hours = reader.descriptive(
      kRightAscension, [](std::string_view text) { return parse_sexagesimal(text, 24.0); });
  observation.ra_deg = std::fmod(kDegreesPerHour * ra_hours + (ra_hours < 0 ? 360.0 : 0.0), 360.0);
  observation.dec_deg = reader.descriptive(
      kDeclination, [](std::string_view text) { return parse_sexagesimal(text, 90.0); });
  observation.observer = reader.text(kObserver);
  observation.start = read_epoch(reader);
  observation.barycentric = reader.count(kBarycentric, 1) == 1;
}

/// Reads an on/off pair. "Off" is the last recorded sample. "On" is 0, or the last sample of the
/// preceding gap, so the pair (N - 1, N - 1) that closes a padded series is an empty range.
Range read_pair(Reader& reader) {
  std::string text(reader.value(kPair));
  std::replace(text.begin(), text.end(), ',', ' ');
  const std::vector<std::string_view> words = split_words(text);
  const double on = words.size() == 2 ? parse_real(words[0]).value_or(-1.0) : -1.0;
  const double off = words.size() == 2 ? parse_real(words[1]).value_or(-1.0) : -1.0;
  if (on < 0.0 || off < 0.0 || std::max(on, off) > kMaxSamples) {
    reader.fail(fmt::format("{}: '{}' is not two bin numbers", kPair.label, Reader::shown(text)));
  }
  return {on == 0.0 ? 0 : static_cast<Index>(on) + 1, static_cast<Index>(off) + 1};
}

std::vector<Range> read_recorded(Reader& reader, Index samples) {
  const bool has_breaks = reader.count(kBreaks, 1) == 1;
  if (!reader.next_is(kPair)) {
    if (has_breaks) {
      reader.warn("says that there are breaks, but lists none");
    }
    return {{0, samples}};
  }
  std::vector<Range> recorded;
  while (reader.next_is(kPair)) {
    const Range unused{recorded.empty() ? 0 : recorded.back().end, samples};
    const Range pair = read_pair(reader);
    const Range kept = intersect(pair, unused);
    if (pair.end < pair.begin || (!pair.empty() && pair.begin < unused.begin)) {
      reader.warn("this on/off pair runs backwards or overlaps an earlier one");
    }
    if (!kept.empty()) {
      recorded.push_back(kept);
    }
  }
  return recorded;
}

void read_band(Reader& reader, Inf& inf) {
  const std::string name = reader.text(kBand);
  const std::string kind = lower_case(name);
  double& beam_arcsec = inf.observation.beam_arcsec;
  if (kind == "radio") {
    beam_arcsec = reader.descriptive(kBeam);
    inf.band = RadioBand{reader.real(kDm, -1e9, 1e9), reader.descriptive(kLowChannel),
                         reader.descriptive(kBandwidth),
                         static_cast<int>(reader.count(kChannels, kMaxStatedChannels)),
                         reader.descriptive(kChannelWidth)};
  } else if (kind == "x-ray" || kind == "gamma") {
    beam_arcsec = reader.descriptive(kFieldOfView);
    inf.band = EnergyBand{kind == "gamma" ? "Gamma" : "X-ray", reader.descriptive(kEnergy),
                          reader.descriptive(kEnergyBandpass)};
  } else if (kind == "ir" || kind == "optical" || kind == "uv") {
    OpticalBand& band = inf.band.emplace<OpticalBand>();
    band.name = kind == "optical" ? "Optical" : (kind == "ir" ? "IR" : "UV");
    band.filter = reader.text(kFilter);
    beam_arcsec = reader.descriptive(kFieldOfView);
    band.wavelength_nm = reader.descriptive(kWavelength);
    band.bandpass_nm = reader.descriptive(kOpticalBandpass);
  } else {
    reader.fail(fmt::format("{}: '{}' is not one of Radio, IR, Optical, UV, X-ray, Gamma",
                            kBand.label, Reader::shown(name)));
  }
}

}  // namespace

double Inf::dm() const {
  const auto* radio = std::get_if<RadioBand>(&band);
  return radio != nullptr ? radio->dm : 0.0;
}

double Inf::sweep_s_per_dm() const {
  const auto* radio = std::get_if<RadioBand>(&band);
  if (radio == nullptr || radio->low_channel_mhz <= 0.0 || radio->bandwidth_mhz <= 0.0) {
    return 0.0;
  }
  const double low_mhz = radio->low_channel_mhz;
  const double high_mhz = low_mhz + radio->bandwidth_mhz - radio->channel_width_mhz;
  return high_mhz > low_mhz ? stretto::sweep_s_per_dm(low_mhz, high_mhz) : 0.0;
}

Inf parse_inf(std::string_view text, const Path& origin, const WarningHandler& warn) {
  // Warnings are held until the file is accepted, so that they cannot hide an error.
  std::vector<std::string> warnings;
  const WarningHandler hold = [&](const std::string& warning) { warnings.push_back(warning); };
  const std::string plain = with_plain_spaces(text);
  Reader reader(plain, origin, hold);

  Inf inf;
  inf.name = reader.text(kName);
  inf.observation.telescope = reader.text(kTelescope);
  const bool artificial = inf.observation.telescope == kArtificial && !reader.next_is(kInstrument);
  if (!artificial) {
    read_observation(reader, inf.observation);
  }
  inf.samples = reader.count(kSamples, kMaxSamples);
  inf.sample_time_s = reader.real(kSampleTime, kMinSampleTime_s, kMaxSampleTime_s);
  inf.recorded = read_recorded(reader, inf.samples);
  if (!artificial) {
    read_band(reader, inf);
  }
  inf.analyst = reader.text(kAnalyst);
  inf.notes = reader.notes();
  inf.observation.site = find_site_note(inf.notes);

  std::for_each(warnings.begin(), warnings.end(), warn);
  return inf;
}

InfFile read_inf(const Path& path, const WarningHandler& warn) {
  const std::string text = with_plain_spaces(read_text(path, kMaxInfBytes));
  return {parse_inf(text, path, warn), text};
}

// ---- Writing

namespace {

std::string line(std::string_view label, std::string_view value) {
  return fmt::format(" {:<39}=  {}\n", label, value);
}

std::string text_line(const Field& field, std::string_view text,
                      std::size_t max_bytes = kMaxValueBytes) {
  const std::string value = one_line(text, max_bytes);
  return line(field.label, value.empty() ? kUnknown : std::string_view(value));
}

std::string fixed_line(const Field& field, double value, int decimals) {
  return line(field.label, fmt::format("{:.{}f}", value, decimals));
}

std::string general_line(const Field& field, double value) {
  return line(field.label, fmt::format("{:.12g}", value));
}

/// For values that affect results: PRESTO's number of `digits`, or more if needed to be exact.
std::string exact_line(const Field& field, double value, int digits) {
  const std::string usual = fmt::format("{:.{}g}", value, digits);
  return line(field.label, parse_real(usual) == value ? usual : fmt::format("{}", value));
}

std::string format_observation(const Observation& observation) {
  const double ra_deg = observation.ra_deg - 360.0 * std::floor(observation.ra_deg / 360.0);
  return text_line(kInstrument, observation.instrument) + text_line(kSource, observation.source) +
         line(kRightAscension.label, format_right_ascension(ra_deg)) +
         line(kDeclination.label, format_declination(observation.dec_deg)) +
         text_line(kObserver, observation.observer) +
         line(kEpoch.label, format_mjd(observation.start, 15)) +
         line(kBarycentric.label, observation.barycentric ? "1" : "0");
}

/// The reverse of read_recorded().
std::string format_breaks(std::vector<Range> recorded, Index samples) {
  if (recorded.empty() || (recorded.size() == 1 && recorded.front() == Range{0, samples})) {
    return line(kBreaks.label, "0");
  }
  if (recorded.back().end < samples) {
    recorded.push_back({samples, samples});  // Readers stop at the pair that reaches the end.
  }
  std::string text = line(kBreaks.label, "1");
  int number = 0;
  for (const Range& range : recorded) {
    text += line(fmt::format("{} #{:3}", kPair.label, ++number),
                 fmt::format("{:<11}, {:<11}", std::max<Index>(range.begin - 1, 0), range.end - 1));
  }
  return text;
}

std::string format_band(const Inf& inf) {
  const double beam_arcsec = inf.observation.beam_arcsec;
  if (const auto* band = std::get_if<RadioBand>(&inf.band)) {
    return line(kBand.label, "Radio") + fixed_line(kBeam, beam_arcsec, 0) +
           exact_line(kDm, band->dm, 12) + general_line(kLowChannel, band->low_channel_mhz) +
           general_line(kBandwidth, band->bandwidth_mhz) + general_line(kChannels, band->channels) +
           general_line(kChannelWidth, band->channel_width_mhz);
  }
  if (const auto* band = std::get_if<EnergyBand>(&inf.band)) {
    return text_line(kBand, band->name) + fixed_line(kFieldOfView, beam_arcsec, 2) +
           fixed_line(kEnergy, band->energy_kev, 1) +
           fixed_line(kEnergyBandpass, band->bandpass_kev, 1);
  }
  const auto& band = std::get<OpticalBand>(inf.band);
  return text_line(kBand, band.name) + text_line(kFilter, band.filter) +
         fixed_line(kFieldOfView, beam_arcsec, 2) + fixed_line(kWavelength, band.wavelength_nm, 1) +
         fixed_line(kOpticalBandpass, band.bandpass_nm, 1);
}

/// Every line is indented, so none can pass for a field in the ACCEL files that repeat the text.
std::string format_notes(std::string_view notes) {
  std::string text = fmt::format(" {}\n", kNotes.label);
  for (const std::string_view note : split_lines(notes.empty() ? " " : notes)) {
    text += fmt::format("    {}\n", one_line(note, note.size()));
  }
  return text + (notes.ends_with('\n') ? "\n\n" : "\n");
}

}  // namespace

std::string format_inf(const Inf& inf) {
  const bool artificial = std::holds_alternative<std::monostate>(inf.band);
  // Readers tell an artificial data set by the telescope's name, so the name must match the form.
  std::string telescope = one_line(inf.observation.telescope, kMaxTelescopeBytes);
  if (artificial || telescope == kArtificial) {
    telescope = artificial ? kArtificial : "None";
  }
  const std::string name =
      inf.name.size() > kMaxNameBytes ? Path(inf.name).filename().string() : inf.name;
  return text_line(kName, name, kMaxNameBytes) + text_line(kTelescope, telescope) +
         (artificial ? "" : format_observation(inf.observation)) +
         line(kSamples.label, fmt::format("{:<11}", inf.samples)) +
         exact_line(kSampleTime, inf.sample_time_s, 15) + format_breaks(inf.recorded, inf.samples) +
         (artificial ? "" : format_band(inf)) + text_line(kAnalyst, inf.analyst) +
         format_notes(inf.notes);
}

}  // namespace stretto
