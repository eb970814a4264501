#include "stretto/formats/series/series_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

#include "raw/sample_reader.hpp"
#include "stretto/formats/raw/sigproc.hpp"

namespace stretto {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are read as they are stored");

/// Values are read and checked in pieces small enough to stay in a core's cache.
constexpr Index kPieceValues = Index{64} * 1024;
constexpr double kMinSampleTime_s = 1e-12;
constexpr double kMaxSampleTime_s = 1e9;

/// What is known of a file without reading its values.
struct Description {
  SampleType encoding = SampleType::f32;
  Index header_bytes = 0;
  FileVersion version;
  SeriesShape shape;
  std::optional<InfFile> inf;

  Index value_bytes() const { return sample_bits(encoding) / 8; }
  Index stored_values() const { return (version.bytes - header_bytes) / value_bytes(); }
  Index used_bytes() const { return header_bytes + shape.values * value_bytes(); }
};

Index round_down_to_even(Index count) {
  return count - count % 2;
}

Path with_suffix(Path path, const char* suffix) {
  return path.replace_extension(suffix);
}

// ---- Describing a file

SampleType tim_encoding(const SigprocHeader& header, const InputFile& file,
                        const WarningHandler& warn) {
  if (header.nbits == 32) {
    return SampleType::f32;
  }
  if (header.nbits != 8 && header.nbits != 16) {
    throw InputError(file.path(),
                     fmt::format("has nbits = {}; a .tim must have 8, 16 or 32", header.nbits));
  }
  if (sigproc_samples_are_signed(header, file, warn)) {
    return header.nbits == 8 ? SampleType::i8 : SampleType::i16;
  }
  return header.nbits == 8 ? SampleType::u8 : SampleType::u16;
}

void describe_tim(const InputFile& file, Description& description, const WarningHandler& warn) {
  SigprocHeader header = read_sigproc_header(file, warn);
  // A time series may keep the nchans of its filterbank, or the data_type.
  const bool is_series = header.data_type == SigprocHeader::kTimeSeries ||
                         (header.data_type <= SigprocHeader::kFilterbank && header.nchans == 1);
  if (!is_series || header.nifs != 1) {
    throw InputError(file.path(),
                     fmt::format("is not one time series: data_type = {}, nchans = {}, nifs = {}",
                                 header.data_type, header.nchans, header.nifs));
  }
  if (!(header.tsamp_s >= kMinSampleTime_s && header.tsamp_s <= kMaxSampleTime_s)) {
    throw InputError(file.path(), fmt::format("tsamp = {} is not a sample time", header.tsamp_s));
  }
  const double dm = header.refdm.value_or(0.0);
  if (!(std::abs(dm) <= 1e9)) {
    throw InputError(file.path(), fmt::format("refdm = {} is not a dispersion measure", dm));
  }
  if (!header.refdm) {
    warn(file.path().string() + ": has no refdm, so its DM is taken as 0");
  }
  header.nchans = 1;
  description.encoding = tim_encoding(header, file, warn);
  description.header_bytes = header.header_bytes;

  Inf inf;
  inf.name = with_suffix(file.path(), "");
  inf.observation = sigproc_observation(header, file.path(), warn);
  inf.samples = description.stored_values();
  inf.sample_time_s = header.tsamp_s;
  inf.recorded = {{0, inf.samples}};
  const double width_mhz = std::abs(header.foff_mhz);
  inf.band = RadioBand{dm, header.fch1_mhz, width_mhz, 1, width_mhz};
  inf.notes = "Described by the header of a SIGPROC time series.";
  description.inf = InfFile{inf, format_inf(inf)};
}

/// Sets the number of values. It drops a partial value, and an odd one unless that is to be kept.
void count_values(const Path& path, bool keeps_odd_sample, Description& description,
                  const WarningHandler& warn) {
  const Index stored = description.stored_values();
  const bool is_series = description.shape.domain == Domain::time;
  if (stored < 2) {
    throw InputError(path, description.version.bytes == 0 ? "is empty"
                           : is_series                    ? "has fewer than 2 samples"
                                                          : "has less than one bin");
  }
  description.shape.values = is_series && keeps_odd_sample ? stored : round_down_to_even(stored);
  const Index spare_bytes = description.version.bytes - description.used_bytes();
  if (is_series && spare_bytes == description.value_bytes()) {
    warn(fmt::format("{}: has an odd number of samples, {}, so the last is left out", path.string(),
                     stored));
  } else if (spare_bytes > 0) {
    warn(fmt::format("{}: ends inside a {}, so its last {} bytes are left out", path.string(),
                     is_series ? "sample" : "bin", spare_bytes));
  }
}

/// Refuses floats from a big-endian machine, which nothing in the file marks. With its bytes
/// swapped, a float takes its exponent from its mantissa, so few values have an ordinary size.
void check_byte_order(const InputFile& file, const Description& description) {
  constexpr Index kValuesSeen = 1024;
  constexpr Index kMinValuesToCheck = 64;
  const auto is_ordinary = [](std::uint32_t word) {
    const float size = std::abs(std::bit_cast<float>(word));
    return size > 0x1p-40F && size < 0x1p40F;
  };
  std::vector<std::uint32_t> words(std::min(kValuesSeen, description.shape.values));
  file.read(description.header_bytes, std::as_writable_bytes(std::span(words)));
  std::erase(words, 0U);
  // Repeats of one value, which may be padding, count once.
  words.erase(std::unique(words.begin(), words.end()), words.end());
  const Index count = std::ssize(words);
  if (count >= kMinValuesToCheck && 2 * std::ranges::count_if(words, is_ordinary) < count &&
      std::ranges::all_of(words, is_ordinary,
                          [](std::uint32_t word) { return __builtin_bswap32(word); })) {
    throw InputError(file.path(), "holds big-endian floats; only little-endian ones can be read");
  }
}

/// Whether the .dat beside a spectrum has the length that gives exactly this many values.
bool matches_its_series(const Path& path, Index values) {
  std::error_code error;
  const auto bytes = std::filesystem::file_size(with_suffix(path, ".dat"), error);
  return !error && round_down_to_even(static_cast<Index>(bytes) / kBytes<float>) == values;
}

/// Returns the number of samples transformed, which sets the bin spacing. `stated` is the .inf's.
Index transformed_samples(const Path& path, const Description& description, Index stated,
                          const WarningHandler& warn) {
  const SeriesShape& shape = description.shape;
  const Index stated_bins = stated / 2;
  if (shape.first_bin > 0) {
    if (shape.first_bin > stated_bins - shape.values / 2) {
      throw InputError(path,
                       fmt::format("has {} bins from bin {} on, but its .inf allows {} in all",
                                   shape.values / 2, shape.first_bin, stated_bins));
    }
    return 2 * stated_bins;
  }
  if (2 * stated_bins == shape.values || stated == shape.values) {
    return shape.values;
  }
  if (shape.domain == Domain::time) {
    warn(fmt::format("{}: has {} samples but its .inf says {}; using those that it has",
                     path.string(), description.stored_values(), stated));
    return shape.values;
  }
  if (shape.values > stated && is_present(with_suffix(path, ".dat")) &&
      !matches_its_series(path, shape.values)) {
    throw InputError(path,
                     "is longer than both its .inf and its .dat allow, so it is of an earlier "
                     "series; run realfft again");
  }
  const bool is_cut = shape.values < stated && !matches_its_series(path, shape.values);
  warn(fmt::format(
      "{}: has {} bins but its .inf implies {}; taking it as {} spectrum of {} samples",
      path.string(), shape.values / 2, stated_bins, is_cut ? "the start of the" : "the whole",
      is_cut ? 2 * stated_bins : shape.values));
  return is_cut ? 2 * stated_bins : shape.values;
}

/// Changes the .inf's length in its text too, since ACCEL readers take the duration from that.
void resize(InfFile& file, Index samples) {
  Inf& inf = file.inf;
  if (inf.samples == samples) {
    return;
  }
  if (inf.recorded == std::vector<Range>{{0, inf.samples}}) {
    inf.recorded.front().end = samples;
  }
  for (Range& range : inf.recorded) {
    range = intersect(range, {0, samples});
  }
  std::erase_if(inf.recorded, [](const Range& range) { return range.empty(); });
  inf.samples = samples;
  file.text = format_inf(inf);
}

/// For tools that need no .inf: if there is one, a size that disagrees still means a damaged file.
void compare_with_any_inf(const Path& path, const Description& description,
                          const WarningHandler& warn) {
  Index stated = 0;
  try {
    stated = read_inf(with_suffix(path, ".inf"), [](const std::string&) {}).inf.samples;
  } catch (const InputError&) {
    return;
  }
  if (round_down_to_even(stated) != round_down_to_even(description.shape.values)) {
    warn(fmt::format("{}: holds {} values but its .inf says {}; using those that it has",
                     path.string(), description.stored_values(), stated));
  }
}

Description describe(const Path& path, const SeriesFileOptions& options,
                     const WarningHandler& warn) {
  Description description;
  description.shape.domain = domain_of(path);
  if (description.shape.domain == Domain::frequency) {
    description.shape.first_bin = options.first_bin;
  }
  const InputFile file(path);
  description.version = file.version();
  if (path.extension() == ".tim") {
    describe_tim(file, description, warn);
  } else if (path.extension() == ".sdat") {
    description.encoding = SampleType::i16;
  }
  count_values(path, options.keeps_odd_sample, description, warn);
  if (description.encoding == SampleType::f32) {
    check_byte_order(file, description);
  }

  if (!description.inf && !options.needs_inf) {
    compare_with_any_inf(path, description, warn);
    return description;
  }
  if (!description.inf) {
    description.inf = read_inf(with_suffix(path, ".inf"), warn);
  }
  resize(*description.inf,
         transformed_samples(path, description, description.inf->inf.samples, warn));
  description.shape.duration_s = options.needs_inf ? description.inf->inf.duration_s() : 0.0;
  return description;
}

// ---- Reading values

void read_piece(const InputFile& file, const Description& description, Index first,
                std::span<float> values) {
  const Index offset = description.header_bytes + first * description.value_bytes();
  if (description.encoding == SampleType::f32) {
    return file.read(offset, std::as_writable_bytes(values));
  }
  std::vector<std::byte> stored(values.size() * description.value_bytes());
  file.read(offset, stored);
  unpack_floats({.channels = 1, .type = description.encoding}, stored, values);
}

/// Reads a whole damaged file, to count its bad values and choose their replacement. The choice
/// must not depend on which piece was read first.
float choose_replacement(const InputFile& file, const Description& description,
                         const WarningHandler& warn) {
  const Index total = description.shape.values;
  Index finite = 0;
  double sum = 0.0;
  std::vector<float> piece;
  for (Index first = 0; first < total; first += kPieceValues) {
    piece.resize(std::min(kPieceValues, total - first));
    read_piece(file, description, first, piece);
    for (const float value : piece) {
      if (std::isfinite(value)) {
        ++finite;
        sum += value;
      }
    }
  }
  if (finite == 0) {
    throw InputError(file.path(), "holds nothing but NaN and infinity");
  }
  const bool is_series = description.shape.domain == Domain::time;
  const float replacement = is_series ? static_cast<float>(sum / static_cast<double>(finite)) : 0;
  warn(fmt::format("{}: NaN or infinity in {} of {} values, replaced by {}{:g}",
                   file.path().string(), total - finite, total, is_series ? "the mean, " : "",
                   replacement));
  return replacement;
}

}  // namespace

Domain domain_of(const Path& path) {
  const Path suffix = path.extension();
  if (suffix != ".dat" && suffix != ".sdat" && suffix != ".tim" && suffix != ".fft") {
    throw InputError(path, "the name must end in .dat, .sdat, .tim or .fft");
  }
  return suffix == ".fft" ? Domain::frequency : Domain::time;
}

bool all_finite(std::span<const float> values) {
  // Adding 1 to an exponent of all ones carries into the sign bit. Without a branch or a
  // floating-point comparison, the loop vectorises for every x86-64 and Arm processor.
  constexpr std::uint32_t kExponent = 0x7F800000;
  constexpr std::uint32_t kExponentOne = 0x00800000;
  std::uint32_t carries = 0;
  for (const float value : values) {
    carries |= (std::bit_cast<std::uint32_t>(value) & kExponent) + kExponentOne;
  }
  return carries >> 31 == 0;
}

struct SeriesFiles::State {
  struct Item {
    std::mutex mutex;
    std::optional<Description> description;  // Set once, and then only read.
    std::optional<float> replacement;        // Set once a value that is not finite has been met.
  };

  std::vector<Path> paths;
  SeriesFileOptions options;
  WarningHandler warn;
  std::vector<Item> items{paths.size()};

  const Description& description(Index index) {
    Item& item = items.at(index);
    const std::lock_guard lock(item.mutex);
    if (!item.description) {
      item.description = describe(paths[index], options, warn);
    }
    return *item.description;
  }

  float replacement(Index index, const InputFile& file) {
    Item& item = items[index];
    const std::lock_guard lock(item.mutex);
    if (!item.replacement) {
      item.replacement = choose_replacement(file, *item.description, warn);
    }
    return *item.replacement;
  }
};

SeriesFiles::SeriesFiles(std::vector<Path> paths, SeriesFileOptions options, WarningHandler warn)
    : state_(new State{std::move(paths), options, std::move(warn)}) {}

SeriesFiles::~SeriesFiles() = default;

Index SeriesFiles::items() const {
  return std::ssize(state_->paths);
}

SeriesShape SeriesFiles::shape(Index item) const {
  return state_->description(item).shape;
}

void SeriesFiles::read(Index item, Index first, std::span<float> values) const {
  read(item, open(item), first, values);
}

InputFile SeriesFiles::open(Index item) const {
  return {path(item), state_->description(item).version};
}

void SeriesFiles::read(Index item, const InputFile& file, Index first,
                       std::span<float> values) const {
  const Description& description = state_->description(item);
  const Index count = std::ssize(values);
  require(first >= 0 && count <= description.shape.values - first, "a read stays inside its item");
  for (Index done = 0; done < count; done += kPieceValues) {
    const std::span<float> piece = values.subspan(done, std::min(kPieceValues, count - done));
    read_piece(file, description, first + done, piece);
    if (!all_finite(piece)) {
      std::replace_if(
          piece.begin(), piece.end(), [](float value) { return !std::isfinite(value); },
          state_->replacement(item, file));
    }
  }
}

std::vector<Range> SeriesFiles::recorded(Index item) const {
  const Description& description = state_->description(item);
  return description.inf ? description.inf->inf.recorded : SeriesSource::recorded(item);
}

const Path& SeriesFiles::path(Index item) const {
  return state_->paths.at(item);
}

const InfFile& SeriesFiles::inf(Index item) const {
  const Description& description = state_->description(item);
  require(description.inf.has_value(), "an .inf is asked for only if it was needed");
  return *description.inf;
}

bool SeriesFiles::was_intact(Index item) const {
  open(item);  // The caller may go on to replace or remove the file, which must be the one read.
  const Description& description = state_->description(item);
  const std::lock_guard lock(state_->items[item].mutex);
  return description.used_bytes() == description.version.bytes && !state_->items[item].replacement;
}

}  // namespace stretto
