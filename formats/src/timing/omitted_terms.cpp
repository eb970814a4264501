#include "timing/omitted_terms.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numbers>
#include <utility>

#include "stretto/formats/base/text.hpp"
#include "stretto/timing/orbit.hpp"

namespace stretto {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;

/// How an ephemeris was fitted, its noise, and a catalogue's other facts.
bool is_no_term(std::string_view key) {
  static const std::vector<std::string_view> names = split_words(
      "start finish ntoa tres chi2r mode nits niter nprnt iboot ephem ephver clk clock timeeph "
      "t2cmethod dilatefreq correct_troposphere planet_shapiro track info ecl dmdata jump efac "
      "equad ecorr t2efac t2equad rm w50 w10 spindx tau_sc assoc survey type bincomp date nglt");
  const bool is_flux = key.size() > 1 && key[0] == 's' && std::isdigit(key[1] & 0x7F) != 0;
  return is_flux || key.starts_with("tn") || key.starts_with("rn") || key.starts_with("dist") ||
         key.starts_with("jump_") || std::ranges::count(names, key) > 0;
}

class TermJudge {
 public:
  TermJudge(const ParameterReader& reader, const Ephemeris& ephemeris)
      : reader_(reader), binary_(ephemeris.binary) {}

  OmittedTerm judge(const std::string& key, const Parameter& parameter) const {
    const auto number = [&](std::string_view prefix) {
      return key.starts_with(prefix) ? parse_integer(key.substr(prefix.size())).value_or(0) : 0;
    };
    if (const Index harmonic = number("wave"); harmonic > 0) {
      const double rate_rad_s = static_cast<double>(harmonic) * size("wave_om") / kSecondsPerDay;
      return {key, std::hypot(size(key), size_of(parameter.next)), 1.0 / rate_rad_s};
    }
    if (number("ifunc") > 0) {
      return {key, size_of(parameter.next), 30.0 * kSecondsPerDay};
    }
    if (key.starts_with("a1_")) {  // A further orbit.
      return {key, size(key), size("pb" + key.substr(2)) * kSecondsPerDay / kTwoPi};
    }
    // Further recoveries from a glitch, and waves, jumps and pieces of an orbit, may be of any
    // size.
    if (key == "p2" || key.starts_with("glf0d") || key.starts_with("orbwave") ||
        key.starts_with("bpj") || key.starts_with("t0x") || key.starts_with("a1x")) {
      return {key, size(key) > 0.0 ? HUGE_VAL : 0.0};
    }
    return binary_ ? judge_in_orbit(key) : OmittedTerm{key};
  }

 private:
  static double size_of(std::string_view text) {
    return std::abs(static_cast<double>(parse_value(text).value_or(0.0L)));
  }
  double size(const std::string& key) const {
    const Parameter* parameter = reader_.find(key);
    return parameter != nullptr ? size_of(parameter->text) : 0.0;
  }

  OmittedTerm judge_in_orbit(const std::string& key) const {
    const double radian_s = 1.0 / (kTwoPi * binary_->freq_hz.front());
    if (key == "m2" || key == "h3") {
      // The Shapiro delay rises by up to about five times its range, near conjunction.
      return {key, 5.0 * size(key) * (key == "m2" ? kSolarMass_s : 2.0), 0.1 * radian_s};
    }
    // The advance of periastron follows from MTOT, or is given in a way that this model lacks.
    const bool advances = (key == "mtot" && binary_->periastron_rate_rad_s == 0.0) ||
                          key == "omdot" || key == "xomdot" || key == "lnedot";
    if (advances && size(key) > 0.0) {
      const double e = std::max(binary_->eccentricity, std::hypot(binary_->eps1, binary_->eps2));
      return {key, binary_->radius_s * (key == "mtot" ? 1.0 : e), radian_s};
    }
    // An eccentricity that is given only in the terms of the other model.
    const bool is_round =
        binary_->eccentricity == 0.0 && binary_->eps1 == 0.0 && binary_->eps2 == 0.0;
    if (is_round && (key == "ecc" || key == "eps1" || key == "eps2")) {
      return {key, binary_->radius_s * size(key), radian_s};
    }
    return {key};
  }

  const ParameterReader& reader_;
  const std::optional<BinaryModel>& binary_;
};

}  // namespace

std::vector<OmittedTerm> omitted_terms(const ParameterReader& reader,
                                       const std::set<std::string>& used,
                                       const Ephemeris& ephemeris) {
  const TermJudge judge(reader, ephemeris);
  std::vector<OmittedTerm> terms;
  for (const auto& [key, parameter] : reader.parameters().values) {
    if (!used.contains(key) && !is_no_term(key) && !is_unknown(parameter.text)) {
      std::string& name = terms.emplace_back(judge.judge(key, parameter)).key;
      std::ranges::transform(name, name.begin(),
                             [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    }
  }
  if (const std::optional<BinaryModel>& binary = ephemeris.binary) {
    constexpr double kWorthNaming_s = 1e-6;
    OmittedTerm square{"ECC squared"};  // ELL1 is of first order in the eccentricity.
    square.amplitude_s =
        binary->radius_s * (binary->eps1 * binary->eps1 + binary->eps2 * binary->eps2);
    square.timescale_s = 1.0 / (3.0 * kTwoPi * binary->freq_hz.front());
    if (square.amplitude_s > kWorthNaming_s) {
      terms.push_back(std::move(square));
    }
  }
  return terms;
}

}  // namespace stretto
