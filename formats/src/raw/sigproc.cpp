#include "stretto/formats/raw/sigproc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <variant>

#include "base/binary_record.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

using Header = SigprocHeader;

constexpr std::size_t kMaxKeyBytes = 80;
constexpr std::size_t kMaxWrittenStringBytes = 80;
constexpr std::size_t kMaxUnknownKeys = 256;
constexpr std::string_view kStart = "HEADER_START";
constexpr std::string_view kEnd = "HEADER_END";

/// A value that Stretto skips.
struct Unused {
  int bytes;
};
struct UnusedText {};
/// The value of "signed", the only one of a single byte.
struct SignedByte {};

struct Key {
  std::string_view name;
  std::variant<Unused, UnusedText, SignedByte, std::string Header::*, int Header::*, bool Header::*,
               double Header::*, std::optional<int> Header::*, std::optional<double> Header::*,
               std::vector<double> Header::*>
      value;
};

constexpr auto kKeys = std::to_array<Key>({
    {"source_name", &Header::source_name},
    {"rawdatafile", &Header::rawdatafile},
    {"telescope", &Header::telescope},
    {"telescope_id", &Header::telescope_id},
    {"machine_id", &Header::machine_id},
    {"ibeam", &Header::ibeam},
    {"data_type", &Header::data_type},
    {"nchans", &Header::nchans},
    {"nbits", &Header::nbits},
    {"nifs", &Header::nifs},
    {"signed", SignedByte{}},
    {"barycentric", &Header::barycentric},
    {"tstart", &Header::tstart_mjd},
    {"tsamp", &Header::tsamp_s},
    {"fch1", &Header::fch1_mhz},
    {"foff", &Header::foff_mhz},
    {"fchannel", &Header::fchannel_mhz},
    {"src_raj", &Header::src_raj},
    {"src_dej", &Header::src_dej},
    {"refdm", &Header::refdm},
    {"filename", UnusedText{}},
    {"obs_date", UnusedText{}},
    {"obs_time", UnusedText{}},
    {"nbeams", Unused{4}},
    {"nsamples", Unused{4}},
    {"pulsarcentric", Unused{4}},
    {"nbins", Unused{4}},
    {"hdrlen", Unused{4}},
    {"orig_hdrlen", Unused{4}},
    {"new_hdrlen", Unused{4}},
    {"sampsize", Unused{4}},
    {"az_start", Unused{8}},
    {"za_start", Unused{8}},
    {"period", Unused{8}},
    {"flux", Unused{8}},
    {"pb", Unused{8}},
    {"ecc", Unused{8}},
    {"asini", Unused{8}},
    {"accel", Unused{8}},
    {"bandwidth", Unused{8}},
    {"fbottom", Unused{8}},
    {"ftop", Unused{8}},
    {"npuls", Unused{8}},
    {"FREQUENCY_START", Unused{0}},
    {"FREQUENCY_END", Unused{0}},
    {kEnd, Unused{0}},
});

const Key* find_key(std::string_view name) {
  const auto* key = std::ranges::find(kKeys, name, &Key::name);
  return key == kKeys.end() ? nullptr : key;
}

/// The bytes ran out before HEADER_END.
struct Unfinished : std::exception {};

class Parser {
 public:
  Parser(std::string_view bytes, const Path& origin) : bytes_(bytes), origin_(origin) {}

  /// Throws Unfinished or InputError. It warns only once it has succeeded.
  Header parse(const WarningHandler& warn) {
    if (key_at(0) != kStart) {
      throw InputError(origin_, bytes_.empty() ? "is empty" : "has no SIGPROC header");
    }
    take_key();
    for (std::string_view name = take_key(); name != kEnd; name = take_key()) {
      if (const Key* key = find_key(name)) {
        std::visit([this](auto value) { take_value(value); }, key->value);
      } else {
        skip_unknown(name);
      }
    }
    for (const std::string& warning : warnings_) {
      warn(warning);
    }
    header_.header_bytes = static_cast<Index>(at_);
    return std::move(header_);
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > bytes_.size() - at_) {
      throw Unfinished();
    }
    return bytes_.substr(std::exchange(at_, at_ + count), count);
  }

  template <class Number>
  Number take_number() {
    Number number{};
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  std::string_view take_string(std::size_t min_bytes, std::size_t max_bytes) {
    const std::size_t start = at_;
    const auto length = take_number<std::uint32_t>();
    if (length < min_bytes || length > max_bytes) {
      throw InputError(origin_, fmt::format("the header is damaged at byte {}: a string of {} "
                                            "bytes, where the limit is {}",
                                            start, length, max_bytes));
    }
    return take(length);
  }

  std::string_view take_key() { return take_string(1, kMaxKeyBytes); }

  /// The string at `offset`, or an empty one if it is too long to be a key.
  std::string_view key_at(std::size_t offset) const {
    std::uint32_t length = 0;
    if (offset + sizeof length > bytes_.size()) {
      return {};
    }
    std::memcpy(&length, &bytes_[offset], sizeof length);
    return length > kMaxKeyBytes ? std::string_view()
                                 : bytes_.substr(offset + sizeof length, length);
  }

  /// Values do not store their size, so this scans forward to the next known key.
  void skip_unknown(std::string_view name) {
    const std::size_t start = at_;
    while (find_key(key_at(at_)) == nullptr) {
      take(1);
    }
    if (warnings_.size() == kMaxUnknownKeys) {
      throw InputError(origin_,
                       fmt::format("the header has more than {} unknown keys", kMaxUnknownKeys));
    }
    warnings_.push_back(fmt::format("{}: skipped the unknown header key '{}' and {} bytes after it",
                                    origin_.string(), printable(name), at_ - start));
  }

  void take_value(Unused unused) { take(unused.bytes); }
  void take_value(UnusedText) { take_string(0, kMaxSigprocStringBytes); }
  void take_value(SignedByte) {
    const auto value = take_number<std::int8_t>();
    header_.signed_key = value < 0 ? -1 : value > 0;
  }
  void take_value(std::string Header::*field) {
    const std::string_view text = take_string(0, kMaxSigprocStringBytes);
    header_.*field = trim(text.substr(0, text.find('\0')));
  }
  void take_value(int Header::*field) { header_.*field = take_number<std::int32_t>(); }
  void take_value(bool Header::*field) { header_.*field = take_number<std::int32_t>() != 0; }
  void take_value(double Header::*field) { header_.*field = take_number<double>(); }
  template <class Number>
  void take_value(std::optional<Number> Header::*field) {
    header_.*field = take_number<Number>();
  }
  void take_value(std::vector<double> Header::*field) {
    (header_.*field).push_back(take_number<double>());
  }

  std::string_view bytes_;
  const Path& origin_;
  std::size_t at_ = 0;
  Header header_;
  std::vector<std::string> warnings_;
};

class Formatter {
 public:
  void put(std::string_view text) {
    text = text.substr(0, kMaxWrittenStringBytes);
    writer_.put<std::int32_t>(text.size());
    writer_.put_bytes(text);
  }
  void put(std::string_view key, const std::string& text) {
    if (!text.empty()) {
      put(key);
      put(text);
    }
  }
  template <class Number>
  void put(std::string_view key, Number number) {
    put(key);
    writer_.put<Number>(number);
  }
  template <class Number>
  void put(std::string_view key, std::optional<Number> number) {
    if (number) {
      put(key, *number);
    }
  }

  const std::string& bytes() const { return writer_.bytes(); }

 private:
  RecordWriter writer_;
};

}  // namespace

SigprocHeader parse_sigproc_header(std::span<const std::byte> bytes, const Path& origin,
                                   const WarningHandler& warn) {
  const Index usable = std::min(std::ssize(bytes), kMaxSigprocHeaderBytes);
  try {
    return Parser(std::string_view(reinterpret_cast<const char*>(bytes.data()), usable), origin)
        .parse(warn);
  } catch (const Unfinished&) {
    throw InputError(origin, usable < kMaxSigprocHeaderBytes
                                 ? "ends inside its header"
                                 : fmt::format("the header has no end within the limit of {} MiB",
                                               kMaxSigprocHeaderBytes / kMebibyte));
  }
}

SigprocHeader read_sigproc_header(const InputFile& file, const WarningHandler& warn) {
  constexpr Index kDefaultBytes = 8192;
  try {
    return Parser(file.first_bytes(kDefaultBytes), file.path()).parse(warn);
  } catch (const Unfinished&) {
    const std::string bytes = file.first_bytes(kMaxSigprocHeaderBytes);
    return parse_sigproc_header(std::as_bytes(std::span(bytes)), file.path(), warn);
  }
}

std::string format_sigproc_header(const SigprocHeader& header) {
  Formatter out;
  out.put(kStart);
  out.put("rawdatafile", header.rawdatafile);
  out.put("source_name", header.source_name);
  out.put("telescope", header.telescope);
  out.put("telescope_id", header.telescope_id);
  out.put("machine_id", header.machine_id);
  out.put("ibeam", header.ibeam);
  out.put("data_type", header.data_type);
  out.put("barycentric", std::int32_t{header.barycentric});
  out.put("src_raj", header.src_raj);
  out.put("src_dej", header.src_dej);
  out.put("tstart", header.tstart_mjd);
  out.put("tsamp", header.tsamp_s);
  out.put("nchans", header.nchans);
  if (header.fchannel_mhz.empty()) {
    out.put("fch1", header.fch1_mhz);
    out.put("foff", header.foff_mhz);
  } else {
    out.put("FREQUENCY_START");
    for (const double freq_mhz : header.fchannel_mhz) {
      out.put("fchannel", freq_mhz);
    }
    out.put("FREQUENCY_END");
  }
  out.put("nifs", header.nifs);
  out.put("nbits", header.nbits);
  if (header.signed_key != 0) {
    out.put("signed", static_cast<std::int8_t>(header.signed_key));
  }
  out.put("refdm", header.refdm);
  out.put(kEnd);
  return out.bytes();
}

}  // namespace stretto
