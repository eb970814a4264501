#include "support/raw_writers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <stdexcept>
#include <type_traits>

namespace stretto::test {
namespace {

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string sigproc_string(const std::string& text) {
  return bytes_of(static_cast<std::int32_t>(text.size())) + text;
}

std::string padded(std::string text, std::size_t multiple, char filler) {
  text.resize((text.size() + multiple - 1) / multiple * multiple, filler);
  return text;
}

std::string card(const std::string& key, const Psrfits::Value& value) {
  std::array<char, 81> text{};
  if (const auto* word = std::get_if<std::string>(&value)) {
    std::snprintf(text.data(), text.size(), "%-8s= '%-8s'", key.c_str(), word->c_str());
  } else if (const auto* real = std::get_if<double>(&value)) {
    std::snprintf(text.data(), text.size(), "%-8s= %.16E", key.c_str(), *real);
  } else {
    std::snprintf(text.data(), text.size(), "%-8s= %20d", key.c_str(), std::get<int>(value));
  }
  return padded(text.data(), 80, ' ');
}

std::string fits_header(const std::string& first_card, const Keys<Psrfits::Value>& keys) {
  std::string text = padded(first_card, 80, ' ');
  for (const auto& [key, value] : keys.entries()) {
    text += card(key, value);
  }
  return padded(text + "END", 2880, ' ');
}

Keys<Psrfits::Value> table_keys(int row_bytes, int rows, int fields) {
  Keys<Psrfits::Value> keys;
  keys.set("BITPIX", 8).set("NAXIS", 2).set("NAXIS1", row_bytes).set("NAXIS2", rows);
  return keys.set("PCOUNT", 0).set("GCOUNT", 1).set("TFIELDS", fields);
}

int form_bits(char form) {
  return form == 'X' ? 1 : form == 'B' ? 8 : form == 'I' ? 16 : form == 'D' ? 64 : 32;
}

}  // namespace

std::string pack(const std::vector<double>& values, Packing packing) {
  const auto bits = static_cast<std::size_t>(packing.bits);
  std::string bytes((values.size() * bits + 7) / 8, '\0');
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t word =
        bits == 64         ? std::bit_cast<std::uint64_t>(values[i])
        : packing.is_float ? std::bit_cast<std::uint32_t>(static_cast<float>(values[i]))
                           : static_cast<std::uint64_t>(static_cast<std::int64_t>(values[i]));
    if (bits < 8) {
      const std::size_t place = i * bits % 8;
      const std::size_t shift = packing.high_bits_first ? 8 - bits - place : place;
      char& byte = bytes[i * bits / 8];
      byte = static_cast<char>(byte | (word & ((1U << bits) - 1)) << shift);
    }
    for (std::size_t k = 0; k < bits / 8; ++k) {
      bytes[i * bits / 8 + (packing.big_endian ? bits / 8 - 1 - k : k)] =
          static_cast<char>(word >> 8 * k);
    }
  }
  return bytes;
}

Filterbank::Filterbank(int channels, int bits, const std::vector<double>& values, int ifs)
    : data(pack(values, {.bits = bits, .is_float = bits == 32})) {
  keys.set("source_name", "test").set("telescope_id", 6).set("machine_id", 10).set("data_type", 1);
  keys.set("src_raj", 120000.0).set("src_dej", 200000.0).set("tstart", double{kTestDay});
  keys.set("tsamp", kTestSampleTime_s).set("fch1", kTestTop_mhz).set("foff", kTestStep_mhz);
  keys.set("nchans", channels).set("nifs", ifs).set("nbits", bits);
}

void Filterbank::start_at_spectrum(std::int64_t spectrum) {
  keys.set("tstart", kTestDay + static_cast<double>(spectrum) * kTestSampleTime_s / 86400.0);
}

void Filterbank::use_frequency_table(const std::vector<double>& freq_mhz) {
  keys.erase("fch1").erase("foff").add("FREQUENCY_START", {});
  for (const double freq : freq_mhz) {
    keys.add("fchannel", freq);
  }
  keys.add("FREQUENCY_END", {});
}

std::string Filterbank::bytes() const {
  std::string text = sigproc_string("HEADER_START");
  for (const auto& [key, value] : keys.entries()) {
    text += sigproc_string(key);
    std::visit(
        [&text]<class T>(const T& held) {
          if constexpr (std::is_same_v<T, std::string>) {
            text += sigproc_string(held);
          } else if constexpr (std::is_arithmetic_v<T>) {
            text += bytes_of(held);
          }
        },
        value);
  }
  return text + sigproc_string("HEADER_END") + data;
}

Psrfits::Psrfits(int channels, int bits, const std::vector<double>& values, int row_spectra,
                 int polarisations)
    : data_packing{bits, bits == 32, true, true} {
  primary.set("BITPIX", 8).set("NAXIS", 0).set("FITSTYPE", "PSRFITS").set("OBS_MODE", "SEARCH");
  primary.set("TELESCOP", "GBT").set("SRC_NAME", "test").set("BACKEND", "VEGAS");
  primary.set("RA", "12:00:00").set("DEC", "20:00:00");
  primary.set("STT_IMJD", kTestDay).set("STT_SMJD", 0).set("STT_OFFS", 0.0);
  subint.set("EXTNAME", "SUBINT").set("TBIN", kTestSampleTime_s).set("NSBLK", row_spectra);
  subint.set("NCHAN", channels).set("NPOL", polarisations).set("NBITS", bits);
  subint.set("POL_TYPE", polarisations == 1 ? "AA+BB" : polarisations == 2 ? "AABB" : "AABBCRCI");

  const char data_form = bits == 32 ? 'E' : bits == 16 ? 'I' : 'B';
  columns = {{"OFFS_SUB", {'D', {}}}, {"DAT_FREQ", {'D', {}}}, {"DAT_WTS", {'E', {}}},
             {"DAT_OFFS", {'E', {}}}, {"DAT_SCL", {'E', {}}},  {"DATA", {data_form, {}}}};
  std::vector<double> freq_mhz(channels);
  for (int c = 0; c < channels; ++c) {
    freq_mhz[c] = kTestTop_mhz + c * kTestStep_mhz;
  }
  const std::ptrdiff_t row_values = std::ptrdiff_t{row_spectra} * polarisations * channels;
  for (int row = 0; (row + 1) * row_values <= std::ssize(values); ++row) {
    column("OFFS_SUB").rows.push_back({(row + 0.5) * row_spectra * kTestSampleTime_s});
    column("DAT_FREQ").rows.push_back(freq_mhz);
    column("DAT_WTS").rows.emplace_back(channels, 1.0);
    column("DAT_OFFS").rows.emplace_back(polarisations * channels, 0.0);
    column("DAT_SCL").rows.emplace_back(polarisations * channels, 1.0);
    column("DATA").rows.emplace_back(values.begin() + row * row_values,
                                     values.begin() + (row + 1) * row_values);
  }
}

Psrfits::Column& Psrfits::column(const std::string& name) {
  for (auto& [its_name, found] : columns) {
    if (its_name == name) {
      return found;
    }
  }
  throw std::logic_error("no column " + name);
}

void Psrfits::erase_column(const std::string& name) {
  std::erase_if(columns, [&name](const auto& entry) { return entry.first == name; });
}

void Psrfits::drop_row(std::size_t row) {
  for (auto& [name, entry] : columns) {
    entry.rows.erase(entry.rows.begin() + static_cast<std::ptrdiff_t>(row));
  }
}

std::string Psrfits::bytes() const {
  std::vector<std::string> rows(columns.front().second.rows.size());
  Keys<Value> keys = table_keys(0, static_cast<int>(rows.size()), static_cast<int>(columns.size()));
  int number = 0;
  for (const auto& [name, entry] : columns) {
    const Packing packing =
        name == "DATA" ? data_packing : Packing{form_bits(entry.form), entry.form == 'E', true};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] += pack(entry.rows[row], packing);
    }
    const std::size_t bits = entry.rows.front().size() * packing.bits;
    const std::size_t repeat = (bits + form_bits(entry.form) - 1) / form_bits(entry.form);
    keys.set("TTYPE" + std::to_string(++number), name);
    keys.set("TFORM" + std::to_string(number), std::to_string(repeat) + entry.form);
  }
  keys.set("NAXIS1", static_cast<int>(rows.front().size()));
  for (const auto& [key, value] : subint.entries()) {
    keys.set(key, value);
  }

  const std::string table_card = "XTENSION= 'BINTABLE'";
  std::string text = fits_header("SIMPLE  =                    T", primary);
  if (has_history) {
    Keys<Value> history = table_keys(24, 200, 1);
    history.set("TTYPE1", "DATE_PRO").set("TFORM1", "24A").set("EXTNAME", "HISTORY");
    text += fits_header(table_card, history) + padded(std::string(4800, 'x'), 2880, '\0');
  }
  text += fits_header(table_card, keys);
  for (const std::string& row : rows) {
    text += row;
  }
  return padded(text, 2880, '\0');
}

}  // namespace stretto::test
