// A SIGPROC filterbank as raw data: one subint that holds every spectrum.
#include <fmt/format.h>

#include "raw/raw_file.hpp"
#include "stretto/formats/raw/sigproc.hpp"

namespace stretto {
namespace {

void check_data_type(const SigprocHeader& header, RawFileInfo& info) {
  const auto refuse = [&](const char* what) {
    throw InputError(info.path, fmt::format("holds {} (data_type {}), not a filterbank", what,
                                            header.data_type));
  };
  switch (header.data_type) {
    case 0:
    case SigprocHeader::kFilterbank:
      return;
    case SigprocHeader::kTimeSeries:
      if (header.nchans <= 1) {
        refuse("a dedispersed time series");
      }
      [[fallthrough]];
    case 6:
      info.oddities.push_back(fmt::format(
          "data_type {} says sub-bands, made at DM {:g}; they are read as channels with "
          "no delays removed between them",
          header.data_type, header.refdm.value_or(0.0)));
      return;
    case 3:
      return refuse("folded profiles");
    case 4:
    case 5:
      return refuse("a Fourier spectrum");
    default:
      info.oddities.push_back(
          fmt::format("data_type {} is unknown; read as a filterbank", header.data_type));
  }
}

void choose_polarisations(const RawOverrides& overrides, RawFileInfo& info) {
  StoredSamples& samples = info.samples;
  if (overrides.polarisation) {
    samples.used = {*overrides.polarisation, *overrides.polarisation + 1};
  } else if (samples.polarisations > 1) {
    samples.used = {0, 2};
    info.oddities.push_back(
        fmt::format("the header does not say what its {} IFs are; the first two are summed, and "
                    "-if picks one instead",
                    samples.polarisations));
  }
}

/// Sets the number of spectra from the size of the file. The header's own count is often stale.
void count_spectra(const InputFile& input, RawFile& file) {
  RawFileInfo& info = file.info;
  file.subint_bytes = input.size() - info.header_bytes;
  const Index spectrum_bits = info.samples.spectrum_bits();
  if (file.subint_bytes / spectrum_bits > kMaxSpectra / 8) {
    throw InputError(info.path, fmt::format("holds more than {} spectra", kMaxSpectra));
  }
  info.spectra =
      file.subint_bytes / spectrum_bits * 8 + file.subint_bytes % spectrum_bits * 8 / spectrum_bits;
  if (info.spectra == 0) {
    throw InputError(info.path, fmt::format("holds no whole spectrum: one takes {} bytes, and {} "
                                            "follow the header",
                                            ceil_div(spectrum_bits, 8), file.subint_bytes));
  }
  const Index spare_bytes = file.subint_bytes % spectrum_bits * 8 % spectrum_bits / 8;
  if (spare_bytes > 0) {
    info.oddities.push_back(fmt::format(
        "ends inside a spectrum; its {} whole spectra are read, and the last {} bytes are not",
        info.spectra, spare_bytes));
  }
  info.subint_spectra = info.spectra;
  file.runs = {{0, {0, info.spectra}}};
}

void take_frequencies(SigprocHeader& header, const RawOverrides& overrides, RawFile& file) {
  file.first_channel_mhz = header.fch1_mhz;
  file.channel_step_mhz = header.foff_mhz;
  if (header.fchannel_mhz.empty() || (overrides.first_channel_mhz && overrides.channel_step_mhz)) {
    return;
  }
  if (std::ssize(header.fchannel_mhz) != header.nchans) {
    throw InputError(file.info.path,
                     fmt::format("its frequency table has {} entries for {} channels",
                                 header.fchannel_mhz.size(), header.nchans));
  }
  file.freq_table_mhz = std::move(header.fchannel_mhz);
}

void note_ignored_sign(const SigprocHeader& header, const RawOverrides& overrides,
                       RawFileInfo& info) {
  if (header.signed_key < 0 && (header.nbits == 2 || header.nbits == 4) && !overrides.is_signed) {
    info.oddities.push_back(fmt::format(
        "its header says signed, but SIGPROC's {}-bit samples are unsigned, and are read so; "
        "--signedness decides",
        header.nbits));
  }
}

}  // namespace

RawFile parse_sigproc_file(const InputFile& input, const RawOverrides& overrides) {
  RawFile file;
  RawFileInfo& info = file.info;
  info.path = input.path();
  // Warnings start with the file's name, which an oddity does not repeat.
  const WarningHandler note = [&info](const std::string& warning) {
    info.oddities.push_back(warning.substr(info.path.native().size() + 2));
  };
  SigprocHeader header = read_sigproc_header(input, note);
  check_data_type(header, info);
  info.header_bytes = header.header_bytes;
  info.beam_number = header.ibeam;
  info.reference_dm = header.refdm.value_or(0.0);
  info.sample_time_s = header.tsamp_s;
  info.samples = {.channels = header.nchans,
                  .polarisations = header.nifs,
                  .bits = header.nbits,
                  .is_float = header.nbits == 32};
  check_sampling(info, overrides);
  count_spectra(input, file);
  choose_polarisations(overrides, info);
  take_frequencies(header, overrides, file);
  info.samples.is_signed =
      overrides.is_signed ? *overrides.is_signed : sigproc_samples_are_signed(header, input, note);
  note_ignored_sign(header, overrides, info);

  // A value that the user overrides need not be valid.
  if (overrides.start && !(header.tstart_mjd >= 0.0 && header.tstart_mjd <= kMaxMjd)) {
    header.tstart_mjd = 0.0;
  }
  header.src_raj = overrides.ra_deg ? 0.0 : header.src_raj;
  header.src_dej = overrides.dec_deg ? 0.0 : header.src_dej;
  info.observation = sigproc_observation(header, info.path, note);
  return file;
}

}  // namespace stretto
