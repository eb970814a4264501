#include "fakepsr/headers.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "stretto/formats/raw/sigproc.hpp"

namespace stretto {
namespace {

constexpr int kSigprocIds = 100;

/// To SIGPROC's ddmmss.s, in millionths of a second so that rounding carries.
double to_sexagesimal(double units) {
  constexpr Index kMinute = 60'000'000;
  const Index parts = std::llround(std::abs(units) * 60.0 * kMinute);
  const Index minutes = parts / kMinute;
  const Index leading = minutes / 60 * 10000 + minutes % 60 * 100;
  return std::copysign(static_cast<double>(leading) + static_cast<double>(parts % kMinute) / 1e6,
                       units);
}

/// The number that a reader turns into this name, in any case.
std::optional<int> id_of(const std::string& name, std::string Observation::*kind) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  SigprocHeader header;
  for (int id = 0; id < kSigprocIds && !name.empty(); ++id) {
    header.telescope_id = header.machine_id = id;
    if (std::ranges::equal(sigproc_observation(header, {}, {}).*kind, name, {}, lower, lower)) {
      return id;
    }
  }
  return {};
}

void describe_band(const RawShape& raw, SigprocHeader& header) {
  const RawLayout& layout = raw.layout;
  header.fch1_mhz = raw.freq_mhz[layout.position(0)];
  header.foff_mhz = layout.descending ? -raw.channel_width_mhz : raw.channel_width_mhz;
  bool is_even = true;
  for (int position = 0; position < layout.channels; ++position) {
    header.fchannel_mhz.push_back(raw.freq_mhz[layout.position(position)]);
    const double even_mhz = header.fch1_mhz + position * header.foff_mhz;
    is_even &= std::abs(header.fchannel_mhz.back() - even_mhz) < 1e-3 * raw.channel_width_mhz;
  }
  if (is_even) {
    header.fchannel_mhz.clear();
  }
}

}  // namespace

std::string format_filterbank_header(const Observation& observation, const RawShape& raw,
                                     std::optional<int> beam_number) {
  SigprocHeader header;
  header.source_name = observation.source;
  header.telescope_id = id_of(observation.telescope, &Observation::telescope);
  if (!header.telescope_id) {
    header.telescope = observation.telescope;
  }
  header.machine_id = id_of(observation.instrument, &Observation::instrument);
  header.ibeam = beam_number;
  header.src_raj = to_sexagesimal(observation.ra_deg / 15.0);
  header.src_dej = to_sexagesimal(observation.dec_deg);
  header.barycentric = observation.barycentric;
  header.tstart_mjd = observation.start.days();
  header.tsamp_s = raw.sample_time_s;
  header.nchans = raw.layout.channels;
  header.nbits = sample_bits(raw.layout.type);
  header.signed_key = sample_bias(raw.layout.type) > 0 ? -1 : 0;
  describe_band(raw, header);
  return format_sigproc_header(header);
}

std::string format_header_of_copy(const RawData& data, const RawOverrides& overrides) {
  const RawFileInfo& first = data.files().front();
  const RawLayout& layout = data.shape().layout;
  const bool is_as_stored = first.samples.polarisations == 1 &&
                            first.samples.bits == sample_bits(layout.type) &&
                            first.samples.channels == layout.channels;
  if (first.format != RawFormat::sigproc || data.files().size() > 1 || overrides.any() ||
      !is_as_stored) {
    return format_filterbank_header(data.observation(), data.shape(), first.beam_number);
  }
  return InputFile(first.path).first_bytes(first.header_bytes);
}

}  // namespace stretto
