#include "stretto/formats/raw/raw_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <numbers>
#include <string_view>
#include <utility>

#include "raw/encoded_files.hpp"
#include "raw/float_repair.hpp"
#include "raw/raw_file.hpp"
#include "raw/sample_reader.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

using namespace std::string_view_literals;

/// The largest error in the difference of two MJDs that were each rounded to a double.
constexpr double kStartTolerance_s = 1e-6;
constexpr double kSamePointing_deg = 1.0 / 60.0;
constexpr Index kMagicBytes = 16;

std::optional<RawFormat> format_of(std::string_view start) {
  if (start.starts_with("\x0c\0\0\0HEADER_START"sv)) {
    return RawFormat::sigproc;
  }
  return start.starts_with("SIMPLE  =") ? std::optional(RawFormat::psrfits) : std::nullopt;
}

std::string_view name_of(RawFormat format) {
  return format == RawFormat::sigproc ? "SIGPROC" : "FITS";
}

const char* why_unknown(std::string_view start) {
  if (start.empty()) {
    return "is empty";
  }
  if (start.starts_with("\0\0\0\x0cHEADER_START"sv)) {
    return "is a big-endian SIGPROC file; only little-endian ones can be read";
  }
  for (const std::string_view magic :
       {"\x1f\x8b"sv, "BZh"sv, "\xfd\x37zXZ"sv, "\x28\xb5\x2f\xfd"sv}) {
    if (start.starts_with(magic)) {
      return "is compressed; unpack it first";
    }
  }
  return "starts with neither a SIGPROC nor a FITS header";
}

/// Warns of overrides and signs that cannot apply to this file.
void note_unused_overrides(const RawOverrides& overrides, RawFileInfo& info) {
  StoredSamples& samples = info.samples;
  if (samples.is_signed && (samples.is_float || samples.bits == 1)) {
    samples.is_signed = false;
    if (!samples.is_float) {
      info.oddities.emplace_back("one bit has no room for a sign; the samples are read as 0 and 1");
    }
  }
  if (overrides.is_signed && samples.is_float) {
    info.oddities.emplace_back("its samples are floats, so --signedness changes nothing");
  }
  if (info.format == RawFormat::sigproc &&
      (overrides.ignore_weights || overrides.ignore_scales || overrides.ignore_offsets)) {
    info.oddities.emplace_back("a SIGPROC file has no weights, scales or offsets to turn off");
  }
}

/// Some writers store signed samples and do not say so.
void check_signedness(const InputFile& input, RawFile& file) {
  RawFileInfo& info = file.info;
  if (info.samples.bits != 8 && info.samples.bits != 16) {
    return;
  }
  const TotalVariation variation =
      total_variation(input, file, ceil_div(info.spectra, info.subint_spectra));
  const bool is_signed = info.samples.is_signed;
  const Index as_read = is_signed ? variation.as_signed : variation.as_unsigned;
  if (as_read > 2 * (is_signed ? variation.as_unsigned : variation.as_signed)) {
    info.oddities.push_back(fmt::format(
        "its samples are read as {}, as the header says, but they look {}; --signedness decides",
        is_signed ? "signed" : "unsigned", is_signed ? "unsigned" : "signed"));
  }
}

RawFile parse_file(const Path& path, const RawOverrides& overrides) {
  const InputFile input(path);
  const std::string start = input.first_bytes(kMagicBytes);
  const std::optional<RawFormat> format = format_of(start);
  if (!format) {
    throw InputError(path, why_unknown(start));
  }
  if (overrides.format && format != overrides.format) {
    throw InputError(path, fmt::format("is a {} file, and {} was asked for", name_of(*format),
                                       name_of(*overrides.format)));
  }
  RawFile file = format == RawFormat::sigproc ? parse_sigproc_file(input, overrides)
                                              : parse_psrfits_file(input, overrides);
  file.version = input.version();
  note_unused_overrides(overrides, file.info);
  if (!overrides.is_signed) {
    check_signedness(input, file);
  }
  Observation& observation = file.info.observation;
  if (overrides.telescope) {
    observation.telescope = *overrides.telescope;
    observation.site.reset();
  }
  observation.ra_deg = overrides.ra_deg.value_or(observation.ra_deg);
  observation.dec_deg = overrides.dec_deg.value_or(observation.dec_deg);
  return file;
}

/// The beam's width from the dish's diameter, if that is known.
std::optional<double> dish_beam_arcsec(std::string_view telescope, const Band& band) {
  using Dish = std::pair<std::string_view, double>;
  constexpr auto kDiameters_m = std::to_array<Dish>({
      {"Arecibo", 200},
      {"Nancay", 100},
      {"Parkes", 64},
      {"Jodrell", 76},
      {"GBT", 100},
      {"Effelsberg", 100},
      {"CHIME", 20},
      {"FAST", 350},
  });
  const double centre_hz = 0.5e6 * (band.freq_mhz.front() + band.freq_mhz.back());
  for (const auto& [name, diameter_m] : kDiameters_m) {
    if (name == telescope) {
      return 1.2 * kSpeedOfLight_m_s / (centre_hz * diameter_m) * 180.0 / std::numbers::pi * 3600.0;
    }
  }
  return std::nullopt;
}

void check_same_setup(const RawFileInfo& info, const Band& band, const RawFileInfo& first,
                      const Band& first_band) {
  const auto check = [&](bool same, const char* what, const auto& here, const auto& there) {
    if (!same) {
      throw InputError(info.path, fmt::format("cannot be joined to {}: {} {} here and {} there",
                                              first.path.string(), what, here, there));
    }
  };
  const auto check_equal = [&](const char* what, const auto& here, const auto& there) {
    check(here == there, what, here, there);
  };
  const auto order = [](const Band& b) { return b.descending ? "falls"sv : "rises"sv; };
  const auto kind = [](const StoredSamples& s) {
    return fmt::format("{}-bit {}{}", s.bits,
                       s.is_float    ? "floats"
                       : s.is_signed ? "signed"
                                     : "unsigned",
                       s.high_bits_first ? ", high bits first," : "");
  };
  check_equal("the format is", name_of(info.format), name_of(first.format));
  check_equal("the channels number", info.samples.channels, first.samples.channels);
  check_equal("the polarisations number", info.samples.polarisations, first.samples.polarisations);
  check_equal("the polarisations summed number", info.samples.used.size(),
              first.samples.used.size());
  check_equal("the samples are", kind(info.samples), kind(first.samples));
  check(std::abs(info.sample_time_s / first.sample_time_s - 1.0) < 1e-10,
        "the sample time in seconds is", info.sample_time_s, first.sample_time_s);
  check_equal("the frequency", order(band), order(first_band));
  for (std::size_t c = 0; c < band.freq_mhz.size(); ++c) {
    check(std::abs(band.freq_mhz[c] / first_band.freq_mhz[c] - 1.0) < 0x1p-22,
          "a channel's frequency in MHz is", band.freq_mhz[c], first_band.freq_mhz[c]);
  }
  check_equal("the telescope is", printable(info.observation.telescope),
              printable(first.observation.telescope));
  check_equal("'barycentric' is", info.observation.barycentric, first.observation.barycentric);
  check_equal("the DM removed within channels is", info.coherent_dm, first.coherent_dm);
  if (info.beam_number && first.beam_number) {
    check_equal("the beam is", *info.beam_number, *first.beam_number);
  }
}

/// Warns of another source or pointing. It is no error: a drift scan moves, and names get mistyped.
void note_other_target(RawFileInfo& info, const Observation& first) {
  const Observation& here = info.observation;
  if (here.source != first.source) {
    info.oddities.push_back(fmt::format("its source is '{}', not '{}'; it is joined all the same",
                                        printable(here.source), printable(first.source)));
  }
  const double east_deg = std::remainder(here.ra_deg - first.ra_deg, 360.0) *
                          std::cos(first.dec_deg * kRadiansPerDegree);
  if (std::hypot(east_deg, here.dec_deg - first.dec_deg) > kSamePointing_deg) {
    info.oddities.emplace_back(
        "points over an arcminute from where the first file does; it is joined all the same");
  }
}

/// The index of a file's first spectrum in the observation, given the first and previous files.
Index first_spectrum(const RawFileInfo& info, const RawFileInfo& first,
                     const RawFileInfo& previous) {
  const double place =
      info.observation.start.seconds_since(first.observation.start) / first.sample_time_s;
  const double late = place - static_cast<double>(previous.extent.end);
  if (std::abs(late) <= std::max(0.5, kStartTolerance_s / first.sample_time_s) &&
      place > static_cast<double>(previous.extent.begin)) {
    return previous.extent.end;
  }
  if (late < 0.0) {
    throw InputError(info.path, fmt::format("overlaps {}: it starts {:g} s before that file ends",
                                            previous.path.string(), -late * first.sample_time_s));
  }
  return std::llround(std::min(place, static_cast<double>(kMaxSpectra)));
}

/// Puts files, sorted by time, on one time axis: sets their extents, and notes the gaps.
std::vector<Segment> lay_out(std::vector<RawFile>& files) {
  std::vector<Segment> segments;
  for (Index f = 0; f < std::ssize(files); ++f) {
    RawFileInfo& info = files[f].info;
    const RawFileInfo& previous = files[std::max(f - 1, Index{0})].info;
    const Index begin = f == 0 ? 0 : first_spectrum(info, files[0].info, previous);
    if (f > 0 && begin > previous.extent.end) {
      const Index missing = begin - previous.extent.end;
      info.oddities.push_back(fmt::format(
          "starts {:g} s ({} spectra) after {} ends; the gap is filled with the channels' means",
          static_cast<double>(missing) * info.sample_time_s, missing, previous.path.string()));
    }
    note_other_target(info, files[0].info.observation);
    info.extent = {begin, begin + files[f].runs.back().spectra.end};
    for (const Run& run : files[f].runs) {
      segments.push_back(
          {{begin + run.spectra.begin, begin + run.spectra.end}, f, run.first_stored});
    }
  }
  return segments;
}

void check_length(const RawShape& shape, const Path& last_file) {
  Index missing = 0;
  for (const Range& gap : shape.gaps) {
    missing += gap.size();
  }
  if (missing > kMaxGapRatio * (shape.spectra - missing)) {
    throw InputError(
        last_file, fmt::format("the gaps come to {:g} s, over {} times the {:g} s recorded",
                               static_cast<double>(missing) * shape.sample_time_s, kMaxGapRatio,
                               static_cast<double>(shape.spectra - missing) * shape.sample_time_s));
  }
  if (shape.spectra > kMaxSpectra) {
    throw InputError(last_file, fmt::format("the observation has over {} spectra", kMaxSpectra));
  }
}

/// An oddity that many files share gets one line.
void report_oddities(const std::vector<RawFileInfo>& files, const WarningHandler& warn) {
  std::map<std::string_view, Index> unreported;
  for (const RawFileInfo& info : files) {
    for (const std::string& oddity : info.oddities) {
      ++unreported[oddity];
    }
  }
  for (const RawFileInfo& info : files) {
    for (const std::string& oddity : info.oddities) {
      if (const Index count = std::exchange(unreported[oddity], 0); count > 0) {
        warn(fmt::format("{}: {}{}", info.path.string(), oddity,
                         count > 1 ? fmt::format(" (and in {} more)", count - 1) : ""));
      }
    }
  }
}

}  // namespace

struct RawData::State {
  RawShape shape;
  std::vector<RawFile> files;
  std::vector<RawFileInfo> infos;
  std::vector<Segment> segments;
  std::deque<FloatRepair> repairs;  // [file], or none if the samples are presented as integers.
  std::optional<EncodedFiles> encoded;

  /// Parses the files, checks that they share one set-up, and returns their band.
  Band parse(const std::vector<Path>& paths, const RawOverrides& overrides);
  void set_shape(Band band);
};

Band RawData::State::parse(const std::vector<Path>& paths, const RawOverrides& overrides) {
  Band first_band;
  for (const Path& path : paths) {
    RawFile& file = files.emplace_back(parse_file(path, overrides));
    Band band = resolve_band(file, overrides);
    file.freq_table_mhz = {};
    if (Observation& observation = file.info.observation; observation.beam_arcsec == 0.0) {
      // For a SIGPROC file from any other dish, PRESTO writes 1 degree.
      observation.beam_arcsec =
          dish_beam_arcsec(observation.telescope, band)
              .value_or(file.info.format == RawFormat::sigproc ? 3600.0 : 0.0);
    }
    if (files.size() == 1) {
      first_band = std::move(band);
    } else {
      check_same_setup(file.info, band, files.front().info, first_band);
    }
  }
  return first_band;
}

void RawData::State::set_shape(Band band) {
  const RawFileInfo& first = files.front().info;
  const bool scaled = std::ranges::any_of(
      files, [](const RawFile& file) { return !file.info.calibration.keeps_integers(); });
  shape.layout = presented_layout(first.samples, scaled, band.descending);
  shape.freq_mhz = std::move(band.freq_mhz);
  shape.channel_width_mhz = band.channel_width_mhz;
  shape.sample_time_s = first.sample_time_s;
  for (const Segment& segment : segments) {
    if (segment.spectra.begin > shape.spectra) {
      shape.gaps.push_back({shape.spectra, segment.spectra.begin});
    }
    shape.spectra = segment.spectra.end;
  }
  check_length(shape, files.back().info.path);
}

RawData::RawData(const std::vector<Path>& paths, const RawOverrides& overrides,
                 const WarningHandler& warn)
    : state_(std::make_unique<State>()) {
  require(!paths.empty(), "an observation has at least one file");
  State& state = *state_;
  Band band = state.parse(paths, overrides);
  std::ranges::stable_sort(state.files, {}, [](const RawFile& file) {
    return std::pair(file.info.observation.start.day, file.info.observation.start.fraction);
  });
  state.segments = lay_out(state.files);
  state.set_shape(std::move(band));
  const Mjd first_start = state.files.front().info.observation.start;
  for (RawFile& file : state.files) {
    if (Mjd& start = file.info.observation.start; overrides.start) {
      start = overrides.start->plus_seconds(start.seconds_since(first_start));
    }
    if (state.shape.layout.type == SampleType::f32) {
      state.repairs.emplace_back(file, state.shape.layout);
    }
    state.infos.push_back(file.info);
  }
  if (EncodedFiles::suit(state.files, state.shape.layout)) {
    state.encoded.emplace(state.files, state.segments, state.shape.layout);
  }
  report_oddities(state.infos, warn);
}

RawData::~RawData() = default;

const RawShape& RawData::shape() const {
  return state_->shape;
}

const std::vector<RawFileInfo>& RawData::files() const {
  return state_->infos;
}

Index RawData::block_spectra() const {
  const RawFileInfo& first = files().front();
  return first.format == RawFormat::psrfits ? first.subint_spectra : kDefaultBlockSpectra;
}

void RawData::read(Range spectra, std::span<std::byte> packed) const {
  const State& state = *state_;
  const Index spectrum_bytes = state.shape.layout.spectrum_bytes();
  require(std::ssize(packed) == spectra.size() * spectrum_bytes, "the buffer must fit the spectra");
  const std::span<const Segment> segments = state.segments;
  auto segment = segment_from(segments, spectra.begin);
  for (Index at = spectra.begin; at < spectra.end; ++segment) {
    require(segment != segments.end() && segment->spectra.contains(at),
            "only recorded spectra can be read");
    const Range stored = segment->stored(intersect(spectra, segment->spectra));
    const std::span<std::byte> part =
        packed.subspan((at - spectra.begin) * spectrum_bytes, stored.size() * spectrum_bytes);
    SampleReader reader(state.files[segment->file], state.shape.layout);
    if (state.repairs.empty()) {
      reader.read(stored, part);
    } else {
      state.repairs[segment->file].read(reader, stored, part);
    }
    at += stored.size();
  }
}

void RawData::read_ahead(Range spectra) const {
  const std::span<const Segment> segments = state_->segments;
  for (auto segment = segment_from(segments, spectra.begin);
       segment != segments.end() && segment->spectra.begin < spectra.end; ++segment) {
    SampleReader(state_->files[segment->file], shape().layout)
        .read_ahead(segment->stored(intersect(spectra, segment->spectra)));
  }
}

const EncodedSource* RawData::encoded() const {
  return state_->encoded ? &*state_->encoded : nullptr;
}

std::vector<Index> RawData::replaced_samples() const {
  std::vector<Index> counts(state_->files.size());
  std::ranges::transform(state_->repairs, counts.begin(), &FloatRepair::replaced);
  return counts;
}

void RawData::report_replacements(const WarningHandler& warn) const {
  const std::vector<Index> counts = replaced_samples();
  for (std::size_t f = 0; f < counts.size(); ++f) {
    if (counts[f] > 0) {
      warn(fmt::format("{}: replaced {} NaN, infinite or huge sample{} with the channel's mean",
                       files()[f].path.string(), counts[f], counts[f] == 1 ? "" : "s"));
    }
  }
}

std::optional<RawFormat> detect_raw_format(const Path& path) {
  return format_of(InputFile(path).first_bytes(kMagicBytes));
}

}  // namespace stretto
