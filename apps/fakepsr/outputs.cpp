#include "fakepsr/outputs.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <future>
#include <vector>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/raw/sigproc.hpp"
#include "stretto/formats/series/inf.hpp"

namespace stretto {
namespace {

constexpr Index kPieceBytes = 4 * kMebibyte;
constexpr int kSigprocIds = 100;

/// Converts hours or degrees to SIGPROC's ddmmss.s. It rounds to whole millionths of a second
/// first, so that rounding up carries into the minutes.
double to_sexagesimal(double units) {
  constexpr Index kMinute = 60'000'000;
  const Index parts = std::llround(std::abs(units) * 60.0 * kMinute);
  const Index minutes = parts / kMinute;
  const Index leading = minutes / 60 * 10000 + minutes % 60 * 100;
  return std::copysign(static_cast<double>(leading) + static_cast<double>(parts % kMinute) / 1e6,
                       units);
}

/// Returns the SIGPROC id of a telescope or instrument. The name's case is ignored.
std::optional<int> id_of(const std::string& name, std::string Observation::*kind) {
  SigprocHeader header;
  for (int id = 0; id < kSigprocIds && !name.empty(); ++id) {
    header.telescope_id = header.machine_id = id;
    if (lower_case(sigproc_observation(header, {}, {}).*kind) == lower_case(name)) {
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

/// Equal-sized records (spectra, subints or samples). `fill` generates a range of them, and is
/// thread-safe.
struct Records {
  Index count;
  Index bytes_each;
  std::function<void(Range, std::span<std::byte>)> fill;
};

void write_records(const OutputFile& file, Index offset, const Records& records, int threads,
                   Monitor& monitor) {
  file.reserve(offset + records.count * records.bytes_each);
  const Index step = std::min(ceil_div(kPieceBytes, records.bytes_each), records.count);
  std::atomic<Index> next = 0;
  const auto work = [&] {
    std::vector<std::byte> buffer(step * records.bytes_each);
    for (Index first = next.fetch_add(step); first < records.count; first = next.fetch_add(step)) {
      const Range piece = intersect({first, first + step}, {0, records.count});
      const std::span bytes = std::span(buffer).first(piece.size() * records.bytes_each);
      monitor.time("simulate", [&] { records.fill(piece, bytes); });
      monitor.time("write", [&] { file.write(offset + first * records.bytes_each, bytes); });
      monitor.advance(static_cast<double>(piece.size()) / static_cast<double>(records.count));
    }
  };
  std::vector<std::future<void>> tasks(std::min<Index>(threads, ceil_div(records.count, step)));
  std::ranges::generate(tasks, [&] { return std::async(std::launch::async, work); });
  for (std::future<void>& task : tasks) {
    task.get();
  }
}

/// Marks a header as simulated, so that a rerun may overwrite this file but never real data. The
/// mark is a rawdatafile key. Readers use the last value of a repeated key, so the header's own
/// rawdatafile is still the one read.
std::string mark_as_simulated(std::string header) {
  constexpr std::size_t kHeaderStartBytes = 16;
  return header.starts_with(kSimulatedFilterbankStart)
             ? header
             : header.replace(0, kHeaderStartBytes, kSimulatedFilterbankStart);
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

void write_filterbank(const SimulationOutput& output, const std::string& header,
                      const RawSource& data, Monitor& monitor) {
  const RawShape& raw = data.shape();
  OutputFile file(output.path, FileKind::simulated_filterbank, OutputFile::KeepOpen{});
  const std::string marked = mark_as_simulated(header);
  file.write(marked);
  const auto fill = [&](Range spectra, std::span<std::byte> bytes) { data.read(spectra, bytes); };
  write_records(file, std::ssize(marked), {raw.spectra, raw.layout.spectrum_bytes(), fill},
                output.threads, monitor);
  file.commit();
}

void write_psrfits(const SimulationOutput& output, const PsrfitsWriter& writer, Monitor& monitor) {
  OutputFile file(output.path, FileKind::simulated_psrfits, OutputFile::KeepOpen{});
  file.write(writer.header());
  const Index width = writer.row_bytes();
  const auto fill = [&](Range subints, std::span<std::byte> bytes) {
    for (Index i = 0; i < subints.size(); ++i) {
      writer.fill_row(subints.begin + i, bytes.subspan(i * width, width));
    }
  };
  const Index start = std::ssize(writer.header());
  write_records(file, start, {writer.subints(), width, fill}, output.threads, monitor);
  file.write(start + writer.subints() * width, std::vector<std::byte>(writer.padding_bytes()));
  file.commit();
}

void write_series(const SimulationOutput& output, const SimulatedSeries& data, const RawShape& raw,
                  double dm, Monitor& monitor) {
  Inf inf;
  inf.name = Path(output.path).replace_extension().string();
  inf.observation = output.observation();
  inf.samples = raw.spectra;
  inf.sample_time_s = raw.sample_time_s;
  inf.recorded = {{0, raw.spectra}};
  inf.band = RadioBand{dm, raw.freq_mhz.front(), raw.channel_width_mhz * raw.layout.channels,
                       raw.layout.channels, raw.channel_width_mhz};
  inf.notes = "Simulated by fakepsr.";
  OutputFile description(Path(output.path).replace_extension(".inf"), FileKind::inf);
  description.write(format_inf(inf));

  OutputFile file(output.path, FileKind::time_series, OutputFile::KeepOpen{});
  const auto fill = [&](Range samples, std::span<std::byte> bytes) {
    data.read(0, samples.begin,
              {reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float)});
  };
  write_records(file, 0, {raw.spectra, kBytes<float>, fill}, output.threads, monitor);
  OutputFile::commit_together({&description, &file});
}

}  // namespace stretto
