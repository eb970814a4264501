#include "stretto/formats/rfi/mask_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/binary_record.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {
namespace {

using std::int32_t;

// A .stats and an .rfi repeat two settings of PRESTO's search for periodic signals.
constexpr int kLowestBin = 5;
constexpr int kPointsPerBin = 2;
/// What follows this in a .stats is ours. PRESTO stops reading before it.
constexpr std::string_view kDispersedMark = "DISP";

CellGrid take_grid(RecordReader& reader, const char* kind) {
  const auto sizes = reader.take<int32_t>(3, "its header");
  const CellGrid grid{sizes[0], sizes[1], sizes[2]};
  if (grid.channels < 1 || grid.channels > kMaxChannels || grid.intervals < 1 ||
      grid.interval_spectra < 1 || grid.cells() > kMaxMaskCells) {
    reader.fail(fmt::format("is not a {} file: it gives {} channels and {} intervals of {} spectra",
                            kind, grid.channels, grid.intervals, grid.interval_spectra));
  }
  return grid;
}

/// Reads a file only if its header gives a grid that accounts for its size.
std::string read_gridded(const Path& path, const char* kind, Index grid_offset,
                         Index max_cell_bytes) {
  const InputFile file(path);
  const std::string header = file.first_bytes(grid_offset + 3 * kBytes<int32_t>);
  RecordReader reader(header, path);
  reader.take<char>(grid_offset, "its header");
  const CellGrid grid = take_grid(reader, kind);
  if (file.size() > kMebibyte + grid.cells() * max_cell_bytes) {
    reader.fail(fmt::format("is not a {} file: it is too large for {} channels and {} intervals",
                            kind, grid.channels, grid.intervals));
  }
  return file.first_bytes(file.size());
}

/// Returns the indices sorted, without repeats.
std::vector<Index> take_indices(RecordReader& reader, Index count, Index limit, const char* noun) {
  const auto stored = reader.take<int32_t>(count, "its lists of what is masked");
  std::vector<Index> indices(stored.begin(), stored.end());
  for (const Index index : indices) {
    if (index < 0 || index >= limit) {
      reader.fail(fmt::format("masks {} {}, but has only {}", noun, index, limit));
    }
  }
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

std::vector<Index> take_counted(RecordReader& reader, Index limit, const char* noun) {
  return take_indices(reader, reader.take_one<int32_t>("its header"), limit, noun);
}

void take_cells(RecordReader& reader, RfiMask& mask) {
  const CellGrid& grid = mask.grid;
  const auto counts = reader.take<int32_t>(grid.intervals, "its counts of masked channels");
  mask.cells.resize(grid.cells());
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    const auto row = std::span(mask.cells).subspan(grid.cell(interval, 0), grid.channels);
    const Index count = counts[interval];
    if (count < 0 || count > grid.channels) {
      reader.fail(
          fmt::format("masks {} of {} channels in interval {}", count, grid.channels, interval));
    }
    if (count < grid.channels) {
      for (const Index channel : take_indices(reader, count, grid.channels, "channel")) {
        row[channel] = 1;
      }
    }
    if (count == grid.channels || std::ranges::binary_search(mask.whole_intervals, interval)) {
      std::ranges::fill(row, 1);
    }
    for (const Index channel : mask.whole_channels) {
      row[channel] = 1;
    }
  }
}

}  // namespace

RfiMask parse_mask(std::string_view bytes, const Path& origin) {
  RecordReader reader(bytes, origin);
  const auto header = reader.take<double>(6, "its header");
  RfiMask mask;
  mask.grid = take_grid(reader, ".mask");
  if (!std::ranges::all_of(header, [](double value) { return std::isfinite(value); }) ||
      header[3] <= 0.0) {
    reader.fail("is not a .mask file: its times and frequencies make no sense");
  }
  mask.time_sigma = header[0];
  mask.freq_sigma = header[1];
  mask.start_mjd = header[2];
  mask.interval_s = header[3];
  mask.low_channel_mhz = header[4];
  mask.channel_width_mhz = header[5];
  mask.whole_channels = take_counted(reader, mask.grid.channels, "channel");
  mask.whole_intervals = take_counted(reader, mask.grid.intervals, "interval");
  take_cells(reader, mask);
  reader.expect_end();
  return mask;
}

std::string format_mask(const RfiMask& mask) {
  const CellGrid& grid = mask.grid;
  RecordWriter writer;
  writer.put<double>(mask.time_sigma, mask.freq_sigma, mask.start_mjd, mask.interval_s,
                     mask.low_channel_mhz, mask.channel_width_mhz);
  writer.put<int32_t>(grid.channels, grid.intervals, grid.interval_spectra);
  for (const std::vector<Index>* whole : {&mask.whole_channels, &mask.whole_intervals}) {
    writer.put<int32_t>(whole->size());
    writer.put_all<int32_t>(*whole);
  }
  std::vector<int> listed;
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    const auto row = mask.row(interval);
    const Index count = std::ranges::count(row, 1);
    writer.put<int32_t>(count);
    for (int channel = 0; channel < grid.channels && count < grid.channels; ++channel) {
      if (row[channel] != 0) {
        listed.push_back(channel);
      }
    }
  }
  writer.put_all<int32_t>(listed);
  return writer.finish();
}

RfiMask read_mask(const Path& path) {
  // A mask has four lists, and none has more entries than there are cells.
  return parse_mask(read_gridded(path, ".mask", 6 * kBytes<double>, 4 * kBytes<int32_t>), path);
}

CellStatistics parse_statistics(std::string_view bytes, const Path& origin) {
  RecordReader reader(bytes, origin);
  CellStatistics statistics;
  statistics.grid = take_grid(reader, ".stats");
  reader.take<int32_t>(2, "its header");
  statistics.max_power = reader.take<float>(statistics.grid.cells(), "its powers");
  statistics.mean = reader.take<float>(statistics.grid.cells(), "its means");
  statistics.deviation = reader.take<float>(statistics.grid.cells(), "its deviations");
  if (reader.rest().starts_with(kDispersedMark)) {
    reader.take<char>(kDispersedMark.size(), "its mark");
    statistics.dispersed_variance =
        reader.take<float>(statistics.grid.intervals, "its dispersed signals");
  }
  reader.expect_end();
  const auto finite = [](float value) { return std::isfinite(value); };
  if (!std::ranges::all_of(statistics.mean, finite) ||
      !std::ranges::all_of(statistics.deviation, finite) ||
      !std::ranges::all_of(statistics.dispersed_variance, finite)) {
    reader.fail("holds means or deviations that are not finite");
  }
  return statistics;
}

std::string format_statistics(const CellStatistics& statistics) {
  const CellGrid& grid = statistics.grid;
  RecordWriter writer;
  writer.put<int32_t>(grid.channels, grid.intervals, grid.interval_spectra, kLowestBin,
                      kPointsPerBin);
  writer.put_all<float>(statistics.max_power);
  writer.put_all<float>(statistics.mean);
  writer.put_all<float>(statistics.deviation);
  if (!statistics.dispersed_variance.empty()) {
    writer.put_bytes(kDispersedMark);
    writer.put_all<float>(statistics.dispersed_variance);
  }
  return writer.finish();
}

CellStatistics read_statistics(const Path& path) {
  return parse_statistics(read_gridded(path, ".stats", 0, 4 * kBytes<float>), path);
}

std::string format_no_periodicities(const RfiMask& mask) {
  constexpr int kHarmonics = 4;
  constexpr double kMergingFraction = 0.002;
  RecordWriter writer;
  writer.put<int32_t>(mask.grid.channels, mask.grid.intervals, mask.grid.interval_spectra,
                      kLowestBin, kPointsPerBin, kHarmonics, 0);
  writer.put<float>(kMergingFraction, mask.freq_sigma);
  return writer.finish();
}

MaskAndStatistics read_mask_and_statistics(const Path& mask_path) {
  const Path statistics_path = Path(mask_path).replace_extension(".stats");
  MaskAndStatistics both{read_mask(mask_path), read_statistics(statistics_path)};
  if (both.statistics.grid != both.mask.grid) {
    throw InputError(statistics_path, "has other channels or intervals than " + mask_path.string());
  }
  return both;
}

}  // namespace stretto
