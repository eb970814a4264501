// Checked access to what a catalogue or an ephemeris says of one pulsar.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "stretto/formats/timing/par_file.hpp"
#include "stretto/timing/catalogue_pulsar.hpp"

namespace stretto {

/// Journals, and psrcat's style for them, write the error in brackets after the value.
std::string_view without_error(std::string_view text);

/// Whether the text is one of the marks for a missing value.
bool is_unknown(std::string_view text);

/// Also reads Fortran's exponents, as in 1.5D-16, which TEMPO writes.
std::optional<long double> parse_value(std::string_view text);

/// An absent or unknown parameter gives null or nullopt. A bad one is an InputError that names its
/// line, and says that it is not `what`.
class ParameterReader {
 public:
  ParameterReader(const PulsarParameters& parameters, const Path& origin)
      : parameters_(parameters), origin_(origin) {}

  const PulsarParameters& parameters() const { return parameters_; }
  const Path& origin() const { return origin_; }

  const Parameter* find(std::string_view key) const;
  std::optional<long double> precise(std::string_view key, std::string_view what, double low,
                                     double high) const;
  std::optional<double> number(std::string_view key, std::string_view what, double low,
                               double high) const;
  [[noreturn]] void refuse(const Parameter& parameter, std::string_view what) const;

 private:
  const PulsarParameters& parameters_;
  const Path& origin_;
};

// These are in catalogue.cpp.

/// Returns nullopt if there is no period or frequency.
std::optional<CataloguePulsar> read_pulsar(const ParameterReader& reader);

/// Visits each pulsar of a file, or of the .par files in a folder.
void for_each_pulsar(const Path& path, const std::function<void(const ParameterReader&)>& visit);

}  // namespace stretto
