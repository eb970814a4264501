// SIGPROC and PSRFITS files, written byte by byte from the formats' definitions. Nothing here comes
// from the product or from cfitsio, and every field can be made wrong.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace stretto::test {

struct Packing {
  int bits = 8;
  bool is_float = false;
  bool big_endian = false;
  bool high_bits_first = false;
};

/// Negative integers are in two's complement. The last byte is filled with zeros.
std::string pack(const std::vector<double>& values, Packing packing);

/// Header keys, kept in the order in which they were first set.
template <class Value>
class Keys {
 public:
  Keys& set(const std::string& name, Value value) {
    for (auto& [key, old] : entries_) {
      if (key == name) {
        old = std::move(value);
        return *this;
      }
    }
    return add(name, std::move(value));
  }
  /// Appends, even if the key is there already.
  Keys& add(const std::string& name, Value value) {
    entries_.emplace_back(name, std::move(value));
    return *this;
  }
  Keys& erase(const std::string& name) {
    std::erase_if(entries_, [&name](const auto& entry) { return entry.first == name; });
    return *this;
  }
  const std::vector<std::pair<std::string, Value>>& entries() const { return entries_; }

 private:
  std::vector<std::pair<std::string, Value>> entries_;
};

// By default, both formats have 1 ms samples from MJD 59000, and 8 MHz channels from 1400 MHz down.
inline constexpr double kTestSampleTime_s = 1e-3;
inline constexpr double kTestTop_mhz = 1400.0;
inline constexpr double kTestStep_mhz = -8.0;
inline constexpr int kTestDay = 59000;

struct Filterbank {
  using Value = std::variant<std::monostate, std::int8_t, int, std::int64_t, double, std::string>;

  /// `values` is [time][IF][channel].
  Filterbank(int channels, int bits, const std::vector<double>& values, int ifs = 1);

  void start_at_spectrum(std::int64_t spectrum);
  /// Replaces fch1 and foff.
  void use_frequency_table(const std::vector<double>& freq_mhz);
  std::string bytes() const;

  Keys<Value> keys;
  std::string data;
};

struct Psrfits {
  using Value = std::variant<int, double, std::string>;

  struct Column {
    char form = 'E';                        ///< X, B, I, J, E or D.
    std::vector<std::vector<double>> rows;  ///< [row][element]
  };

  /// `values` is [time][polarisation][channel], and fills whole rows. The scales are trivial.
  Psrfits(int channels, int bits, const std::vector<double>& values, int row_spectra,
          int polarisations = 1);

  Column& column(const std::string& name);
  void erase_column(const std::string& name);
  /// Removes a row from every column, as a recorder that falls behind does.
  void drop_row(std::size_t row);
  /// NAXIS1, NAXIS2 and the column keys are computed, unless `subint` sets them.
  std::string bytes() const;

  Keys<Value> primary;
  Keys<Value> subint;
  std::vector<std::pair<std::string, Column>> columns;
  Packing data_packing;      ///< How the DATA column is packed.
  bool has_history = false;  ///< Whether another table comes before SUBINT.
};

}  // namespace stretto::test
