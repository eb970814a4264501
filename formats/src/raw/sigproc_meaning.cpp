// Interprets the values in a SIGPROC header.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "raw/raw_file.hpp"
#include "stretto/formats/raw/sigproc.hpp"

namespace stretto {
namespace {

struct Name {
  int id;
  std::string_view name;
};

// Where SIGPROC and PRESTO disagree about a number (telescope 9, machine 7), this follows PRESTO.
constexpr auto kTelescopes = std::to_array<Name>({
    {0, "Fake"},    {1, "Arecibo"},  {2, "Ooty"},   {3, "Nancay"},     {4, "Parkes"},
    {5, "Jodrell"}, {6, "GBT"},      {7, "GMRT"},   {8, "Effelsberg"}, {9, "ATA"},
    {10, "SRT"},    {11, "LOFAR"},   {12, "VLA"},   {20, "CHIME"},     {21, "FAST"},
    {30, "MWA"},    {64, "MeerKAT"}, {65, "KAT-7"}, {82, "eMerlin"},
});

constexpr auto kMachines = std::to_array<Name>({
    {0, "FAKE"},     {1, "PSPM"},      {2, "WAPP"},      {3, "AOFTM"},      {4, "BPP"},
    {5, "OOTY"},     {6, "SCAMP"},     {7, "SPIGOT"},    {8, "PULSAR2000"}, {9, "PARSPEC"},
    {10, "BPSR"},    {11, "BG/P"},     {12, "PDEV"},     {14, "GMRTNEW"},   {20, "CHIME+PSR"},
    {30, "MWA-VCS"}, {31, "MWAX-VCS"}, {32, "MWAX-RTB"}, {64, "KAT"},       {65, "KAT-DC2"},
    {82, "loft-e"},  {83, "ROACH"},    {88, "AT-PAF"},
});

std::string name_of(std::optional<int> id, std::span<const Name> names) {
  const auto found = std::ranges::find(names, id.value_or(-1), &Name::id);
  return found == names.end() ? std::string() : std::string(found->name);
}

/// Converts ddmmss.s to degrees, or hhmmss.s to hours. The sign applies to the whole, so -1214.9 is
/// south. Writers that round without carrying give 60 minutes or seconds; more than that gives NaN.
double from_sexagesimal(double packed) {
  const double size = std::abs(packed);
  const double units = std::floor(size / 1e4);
  const double minutes = std::floor((size - units * 1e4) / 100.0);
  const double seconds = size - units * 1e4 - minutes * 100.0;
  if (minutes > 60.0 || seconds > 60.001) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return std::copysign(units + minutes / 60.0 + seconds / 3600.0, packed);
}

}  // namespace

Observation sigproc_observation(const SigprocHeader& header, const Path& origin,
                                const WarningHandler& warn) {
  if (!(header.tstart_mjd >= 0.0 && header.tstart_mjd <= kMaxMjd)) {
    throw InputError(origin, fmt::format("tstart is {}, which is not an MJD", header.tstart_mjd));
  }
  Observation observation;
  observation.telescope =
      header.telescope.empty() ? name_of(header.telescope_id, kTelescopes) : header.telescope;
  observation.instrument = name_of(header.machine_id, kMachines);
  observation.source = header.source_name;
  observation.start = Mjd::from_days(header.tstart_mjd);
  observation.barycentric = header.barycentric;
  const double ra_deg = 15.0 * from_sexagesimal(header.src_raj);
  const double dec_deg = from_sexagesimal(header.src_dej);
  if (ra_deg >= 0.0 && ra_deg <= 360.0 && std::abs(dec_deg) <= 90.0) {
    observation.ra_deg = std::fmod(ra_deg, 360.0);
    observation.dec_deg = dec_deg;
  } else {
    warn(fmt::format("{}: src_raj {} and src_dej {} are not a position; took 0, 0", origin.string(),
                     header.src_raj, header.src_dej));
  }
  return observation;
}

bool sigproc_samples_are_signed(const SigprocHeader& header, const InputFile& file,
                                const WarningHandler& warn) {
  if (header.nbits != 8 && header.nbits != 16) {
    return false;
  }
  if (header.signed_key <= 0) {
    return header.signed_key < 0;
  }
  const StoredSamples samples{.channels = std::clamp(header.nchans, 1, kMaxChannels),
                              .polarisations = std::clamp(header.nifs, 1, kMaxPolarisations),
                              .bits = header.nbits};
  // If the samples never cross the middle of the range, the two tie, and they are read as unsigned.
  const TotalVariation variation =
      total_variation(file, {header.header_bytes, file.size()}, samples);
  const bool is_signed = variation.as_signed < variation.as_unsigned;
  warn(
      fmt::format("{}: 'signed = 1' means opposite things to different writers; the samples look "
                  "{}, and are read so",
                  file.path().string(), is_signed ? "signed" : "unsigned"));
  return is_signed;
}

}  // namespace stretto
