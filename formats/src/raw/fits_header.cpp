#include "raw/fits_header.hpp"

#include <fitsio.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

/// PSRFITS defines about a dozen tables.
constexpr int kMaxHeaders = 1000;
constexpr Index kCardBytes = 80;

/// cfitsio has global state, and only some builds of it are thread-safe.
std::mutex library_mutex;

/// A file name that cfitsio takes literally. Even fits_open_diskfile, which knows no URLs or
/// filters, interprets a leading "~" or space, and limits the length.
std::string plain_name(const InputFile& input) {
  std::string name = (Path(".") / input.path()).string();
  const std::size_t room_for_suffix = 32;
  return name.size() + room_for_suffix < FLEN_FILENAME
             ? name
             : fmt::format("/proc/self/fd/{}", input.descriptor());
}

/// Whether a card describes a column, as TTYPE4 does, with a value too long for the buffer into
/// which cfitsio 4.2 copies it. A quoted string in its usual place always fits.
bool overflows_column_buffer(std::string_view card) {
  constexpr std::size_t kMaxBareValueBytes = 60;
  const std::string_view key = card.substr(0, 8);
  const std::size_t equals = card.find('=');
  if (!key.starts_with('T') || key.find_first_of("0123456789") == std::string_view::npos ||
      card.substr(8).starts_with("= '")) {
    return false;
  }
  const std::string_view value =
      trim(card.substr(equals == std::string_view::npos ? 8 : equals + 1));
  const bool is_enclosed = value.starts_with('(') || value.starts_with('\'');
  return (is_enclosed ? value : trim(value.substr(0, value.find('/')))).size() > kMaxBareValueBytes;
}

void check_column_cards(const InputFile& input, Index offset) {
  constexpr Index kMaxCards = 100'000;
  std::string card(kCardBytes, ' ');
  for (Index count = 0; offset <= input.size() - kCardBytes && !card.starts_with("END     ");
       ++count, offset += kCardBytes) {
    input.read(offset, std::as_writable_bytes(std::span(card)));
    if (count == kMaxCards || overflows_column_buffer(card)) {
      throw InputError(
          input.path(),
          fmt::format("has a damaged FITS header: {} at byte {}",
                      count == kMaxCards ? "still no END" : "an overlong value", offset));
    }
  }
}

/// Checks the cards that give a header's size and shape, which come first in a fixed order. If one
/// is damaged, cfitsio 4.2 goes on with an uninitialised number of columns.
void check_leading_cards(const InputFile& input, Index offset) {
  std::string card(kCardBytes, ' ');
  const auto next_value = [&](const std::string& key) {
    if (offset > input.size() - kCardBytes) {
      throw InputError(input.path(), "ends inside a FITS header");
    }
    input.read(std::exchange(offset, offset + kCardBytes), std::as_writable_bytes(std::span(card)));
    const std::string content = card.substr(0, card.find('/'));
    if (!content.starts_with(fmt::format("{:<8}=", key)) || content != printable(content)) {
      throw InputError(input.path(), fmt::format("has a damaged FITS header: no {} at byte {}", key,
                                                 offset - kCardBytes));
    }
    return std::string(trim(content.substr(9)));
  };
  const auto next_integer = [&](const std::string& key, Range allowed) {
    const std::string text = next_value(key);
    if (!allowed.contains(parse_integer(text).value_or(allowed.end))) {
      throw InputError(input.path(), fmt::format("has a damaged FITS header: {} = {}", key, text));
    }
    return *parse_integer(text);
  };
  const Range any_size{0, Index{1} << 60};
  const bool is_primary = offset == 0;
  const std::string kind = next_value(is_primary ? "SIMPLE" : "XTENSION");
  next_integer("BITPIX", {-64, 65});
  const Index axes = next_integer("NAXIS", {0, 100});
  for (Index axis = 1; axis <= axes; ++axis) {
    next_integer(fmt::format("NAXIS{}", axis), any_size);
  }
  if (!is_primary && kind.find("TABLE") != std::string::npos) {
    next_integer("PCOUNT", any_size);
    next_integer("GCOUNT", {1, 2});
    next_integer("TFIELDS", {0, 1000});
    check_column_cards(input, offset);
  }
}

}  // namespace

struct FitsHeader::State {
  explicit State(const InputFile& file) : input(file) {}
  ~State() {
    int status = 0;
    if (fits != nullptr) {
      fits_close_file(fits, &status);
    }
    fits_clear_errmsg();
  }

  void check(int status) const {
    if (status == END_OF_FILE || status == READ_ERROR || status == NO_END) {
      throw InputError(input.path(), "ends inside a FITS header");
    }
    if (status == FILE_NOT_OPENED) {
      throw InputError(input.path(), "cannot be opened a second time, to read its FITS header");
    }
    if (status != 0) {
      std::array<char, FLEN_STATUS> cause{};
      fits_get_errstatus(status, cause.data());
      throw InputError(input.path(), fmt::format("has a damaged FITS header: {}", cause.data()));
    }
  }

  std::lock_guard<std::mutex> lock{library_mutex};
  const InputFile& input;
  fitsfile* fits = nullptr;
};

FitsHeader::FitsHeader(const InputFile& input) : state_(std::make_unique<State>(input)) {
  check_leading_cards(input, 0);
  int status = 0;
  fits_open_diskfile(&state_->fits, plain_name(input).c_str(), READONLY, &status);
  state_->check(status);
}

FitsHeader::~FitsHeader() = default;

bool FitsHeader::move_to_table(const char* name) {
  for (int number = 2; number <= kMaxHeaders; ++number) {
    int status = 0;
    LONGLONG end = 0;
    fits_get_hduaddrll(state_->fits, nullptr, nullptr, &end, &status);
    if (status == 0 && end == state_->input.size()) {
      break;
    }
    check_leading_cards(state_->input, end > 0 ? end : state_->input.size());
    int type = 0;
    fits_movabs_hdu(state_->fits, number, &type, &status);
    state_->check(status);
    if (type == BINARY_TBL && lower_case(text("EXTNAME")) == lower_case(name)) {
      return true;
    }
  }
  return false;
}

std::string FitsHeader::text(const char* key) const {
  // cfitsio searches on from the last card found, unless record 0 is read first.
  const auto rewind = [this](std::span<char> card, int* status) {
    fits_read_record(state_->fits, 0, card.data(), status);
  };
  std::array<char, FLEN_CARD> value{};
  int status = 0;
  rewind(value, &status);
  fits_read_key_str(state_->fits, key, value.data(), nullptr, &status);
  if (status == KEY_NO_EXIST || status == VALUE_UNDEFINED) {
    return {};
  }
  std::string_view found = value.data();
  if (status == NO_QUOTE) {  // The value has an unclosed bracket or string, so use its raw text.
    status = 0;
    rewind(value, &status);
    fits_read_card(state_->fits, key, value.data(), &status);
    found = value.data();
    found.remove_prefix(found.find('=') + 1);
  }
  state_->check(status);
  return trim(found) == "*" ? std::string() : printable(trim(found));
}

std::optional<double> FitsHeader::number(const char* key) const {
  std::string value = text(key);
  std::ranges::replace(value, 'D', 'E');  // FITS allows Fortran's exponent.
  return parse_real(value);
}

std::optional<FitsColumn> FitsHeader::column(const char* name) const {
  int number = 0;
  int status = 0;
  std::string pattern = name;
  fits_get_colnum(state_->fits, CASEINSEN, pattern.data(), &number, &status);
  if (status == COL_NOT_FOUND) {
    return std::nullopt;
  }
  FitsColumn column;
  std::array<char, FLEN_VALUE> form{};
  LONGLONG repeat = 0;
  fits_get_bcolparmsll(state_->fits, number, nullptr, nullptr, form.data(), &repeat, &column.scale,
                       &column.zero, nullptr, nullptr, &status);
  state_->check(status);
  column.form = form[0];
  column.repeat = repeat;
  // No function gives a column's offset, but fitsio.h declares the table that holds it.
  column.offset = state_->fits->Fptr->tableptr[number - 1].tbcol;
  return repeat > 0 ? std::optional(column) : std::nullopt;
}

Index FitsHeader::data_offset() const {
  LONGLONG offset = 0;
  int status = 0;
  fits_get_hduaddrll(state_->fits, nullptr, &offset, nullptr, &status);
  state_->check(status);
  return offset;
}

}  // namespace stretto
