#include "stretto/formats/raw/psrfits_writer.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <ctime>
#include <utility>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {
namespace {

constexpr Index kBlockBytes = 2880;
constexpr std::size_t kCardBytes = 80;
constexpr std::size_t kMaxTextBytes = 68;

/// The cards of one FITS header.
class Cards {
 public:
  void add(std::string_view card) { text_ += fmt::format("{:<{}}", card, kCardBytes); }
  void word(std::string_view key, std::string_view value) {
    add(fmt::format("{:<8}= {:>20}", key, value));
  }
  void count(std::string_view key, Index value) { word(key, fmt::to_string(value)); }
  void real(std::string_view key, double value) { word(key, fmt::format("{:.16E}", value)); }

  void text(std::string_view key, std::string_view value) {
    std::string quoted;
    for (const char c : value) {
      quoted.append(c == '\'' ? 2 : 1, c);
    }
    if (quoted.size() > kMaxTextBytes ||
        !std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; })) {
      throw UsageError(
          fmt::format("PSRFITS's {} holds only {} characters of ASCII", key, kMaxTextBytes));
    }
    add(fmt::format("{:<8}= '{:<8}'", key, quoted));
  }

  std::string finish() {
    add("END");
    text_.resize(round_up(std::ssize(text_), kBlockBytes), ' ');
    return std::move(text_);
  }

 private:
  std::string text_;
};

template <class Real>
void append_big_endian(std::vector<std::byte>& bytes, Real value) {
  const auto native = std::bit_cast<std::array<std::byte, sizeof(Real)>>(value);
  bytes.insert(bytes.end(), native.rbegin(), native.rend());
}

std::string format_sexagesimal(double units) {
  const Index parts = std::llround(std::abs(units) * 3600e4);
  return fmt::format("{}{:02}:{:02}:{:02}.{:04}", units < 0.0 ? "-" : "", parts / 36'000'000,
                     parts / 600'000 % 60, parts / 10'000 % 60, parts % 10'000);
}

double signed_width_mhz(const RawShape& shape) {
  return shape.layout.descending ? -shape.channel_width_mhz : shape.channel_width_mhz;
}

std::string format_primary_header(const Observation& observation, const RawShape& shape) {
  constexpr Index kUnixEpochMjd = 40587;
  const double start_s = observation.start.fraction * kSecondsPerDay;
  const auto whole_s = static_cast<Index>(start_s);
  const std::time_t unix_s = (observation.start.day - kUnixEpochMjd) * 86400 + whole_s;
  Cards cards;
  cards.add(kSimulatedPsrfitsCard);
  cards.count("BITPIX", 8);
  cards.count("NAXIS", 0);
  cards.word("EXTEND", "T");
  cards.text("HDRVER", "6.1");
  cards.text("FITSTYPE", "PSRFITS");
  cards.text("OBS_MODE", "SEARCH");
  cards.text("TELESCOP", observation.telescope);
  cards.text("BACKEND", observation.instrument);
  cards.text("FRONTEND", observation.instrument);
  cards.text("OBSERVER", observation.observer);
  cards.text("PROJID", "");
  cards.text("FD_POLN", "LIN");
  cards.text("TRK_MODE", "TRACK");
  cards.text("SRC_NAME", observation.source);
  cards.text("RA", format_sexagesimal(observation.ra_deg / 15.0));
  cards.text("DEC", format_sexagesimal(observation.dec_deg));
  cards.real("BMIN", observation.beam_arcsec / 3600.0);
  cards.real("OBSFREQ", 0.5 * (shape.freq_mhz.front() + shape.freq_mhz.back()));
  cards.real("OBSBW", signed_width_mhz(shape) * shape.layout.channels);
  cards.count("OBSNCHAN", shape.layout.channels);
  cards.real("CHAN_DM", 0.0);
  cards.text("DATE-OBS", fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(unix_s)));
  cards.count("STT_IMJD", observation.start.day);
  cards.count("STT_SMJD", whole_s);
  cards.real("STT_OFFS", start_s - static_cast<double>(whole_s));
  return cards.finish();
}

/// PSRFITS puts a byte's first sample in its top bits.
void reverse_samples_in_bytes(std::span<std::byte> bytes, int bits) {
  for (std::byte& byte : bytes) {
    std::byte reversed{};
    for (int shift = 0; shift < 8; shift += bits) {
      reversed = reversed << bits | (byte >> shift & static_cast<std::byte>((1 << bits) - 1));
    }
    byte = reversed;
  }
}

}  // namespace

PsrfitsWriter::PsrfitsWriter(const Observation& observation,
                             std::vector<const RawSource*> polarisations, Index subint_spectra,
                             std::span<const float> scales)
    : polarisations_(std::move(polarisations)), subint_spectra_(subint_spectra) {
  const RawLayout& layout = shape().layout;
  require(std::ssize(scales) == layout.channels, "every channel needs a scale");
  if (sample_bits(layout.type) > 8) {
    throw UsageError("PSRFITS is written with samples of up to 8 bits");
  }
  if (shape().spectra % subint_spectra != 0) {
    throw UsageError(
        fmt::format("{} samples do not fill whole subints of {}", shape().spectra, subint_spectra));
  }
  const auto append_copies = [this](float value, Index count) {
    for (Index i = 0; i < count; ++i) {
      append_big_endian(fixed_columns_, value);
    }
  };
  append_copies(0.0F, 2);  // TEL_AZ and TEL_ZEN
  for (int position = 0; position < layout.channels; ++position) {
    append_big_endian(fixed_columns_, shape().freq_mhz[layout.position(position)]);
  }
  append_copies(1.0F, layout.channels);                               // DAT_WTS
  append_copies(0.0F, layout.channels * std::ssize(polarisations_));  // DAT_OFFS
  for (Index i = 0; i < layout.channels * std::ssize(polarisations_); ++i) {
    append_big_endian(fixed_columns_, scales[i % layout.channels]);
  }
  header_ = format_primary_header(observation, shape()) + format_table_header();
}

Index PsrfitsWriter::data_bytes() const {
  return subint_spectra_ * std::ssize(polarisations_) * shape().layout.spectrum_bytes();
}

Index PsrfitsWriter::row_bytes() const {
  return 2 * kBytes<double> + std::ssize(fixed_columns_) + data_bytes();
}

Index PsrfitsWriter::padding_bytes() const {
  return round_up(subints() * row_bytes(), kBlockBytes) - subints() * row_bytes();
}

std::string PsrfitsWriter::format_table_header() const {
  const RawLayout& layout = shape().layout;
  const Index count = std::ssize(polarisations_);
  const auto form = [](Index repeat, char type) { return fmt::format("{}{}", repeat, type); };
  const std::vector<std::pair<const char*, std::string>> columns = {
      {"TSUBINT", "1D"},
      {"OFFS_SUB", "1D"},
      {"TEL_AZ", "1E"},
      {"TEL_ZEN", "1E"},
      {"DAT_FREQ", form(layout.channels, 'D')},
      {"DAT_WTS", form(layout.channels, 'E')},
      {"DAT_OFFS", form(layout.channels * count, 'E')},
      {"DAT_SCL", form(layout.channels * count, 'E')},
      {"DATA", form(data_bytes(), 'B')}};
  Cards cards;
  cards.text("XTENSION", "BINTABLE");
  cards.count("BITPIX", 8);
  cards.count("NAXIS", 2);
  cards.count("NAXIS1", row_bytes());
  cards.count("NAXIS2", subints());
  cards.count("PCOUNT", 0);
  cards.count("GCOUNT", 1);
  cards.count("TFIELDS", std::ssize(columns));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    cards.text(fmt::format("TTYPE{}", i + 1), columns[i].first);
    cards.text(fmt::format("TFORM{}", i + 1), columns[i].second);
  }
  cards.text("EXTNAME", "SUBINT");
  cards.text("POL_TYPE", count == 1 ? "AA+BB" : "AABB");
  cards.count("NPOL", count);
  cards.count("NBIN", 1);
  cards.real("TBIN", shape().sample_time_s);
  cards.count("NBITS", sample_bits(layout.type));
  cards.count("SIGNINT", sample_bias(layout.type) > 0 ? 1 : 0);
  cards.real("ZERO_OFF", 0.0);
  cards.count("NCHAN", layout.channels);
  cards.real("CHAN_BW", signed_width_mhz(shape()));
  cards.count("NCHNOFFS", 0);
  cards.count("NSUBOFFS", 0);
  cards.count("NSBLK", subint_spectra_);
  return cards.finish();
}

void PsrfitsWriter::fill_row(Index subint, std::span<std::byte> row) const {
  require(std::ssize(row) == row_bytes(), "the buffer must fit the row");
  const double subint_s = static_cast<double>(subint_spectra_) * shape().sample_time_s;
  std::vector<std::byte> times;
  append_big_endian(times, subint_s);
  append_big_endian(times, (static_cast<double>(subint) + 0.5) * subint_s);
  std::ranges::copy(fixed_columns_, std::ranges::copy(times, row.begin()).out);

  const std::span<std::byte> data = row.last(data_bytes());
  const Index width = shape().layout.spectrum_bytes();
  const Index count = std::ssize(polarisations_);
  std::vector<std::byte> spectra(subint_spectra_ * width);
  for (Index own = 0; own < count; ++own) {
    polarisations_[own]->read({subint * subint_spectra_, (subint + 1) * subint_spectra_}, spectra);
    for (Index t = 0; t < subint_spectra_; ++t) {
      std::copy_n(&spectra[t * width], width, &data[(t * count + own) * width]);
    }
  }
  if (const int bits = sample_bits(shape().layout.type); bits < 8) {
    reverse_samples_in_bytes(data, bits);
  }
}

}  // namespace stretto
