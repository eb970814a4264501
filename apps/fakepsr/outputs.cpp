#include "fakepsr/outputs.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

#include "stretto/formats/series/inf.hpp"

namespace stretto {
namespace {

constexpr Index kPieceBytes = 4 * kMebibyte;

/// Records of equal size, which `fill` makes on request, from any thread.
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
  std::vector<std::future<void>> workers(std::min<Index>(threads, ceil_div(records.count, step)));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

/// The mark lets a rerun replace this file, and no filterbank of real data. Readers take the last
/// value of a repeated key, so a rawdatafile that the header already has still counts.
std::string mark_as_simulated(std::string header) {
  constexpr std::size_t kHeaderStartBytes = 16;
  return header.starts_with(kSimulatedFilterbankStart)
             ? header
             : header.replace(0, kHeaderStartBytes, kSimulatedFilterbankStart);
}

}  // namespace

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
