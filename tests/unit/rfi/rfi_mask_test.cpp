// Flagging, the files of a mask, and lists of channels.
#include <doctest/doctest.h>

#include "stretto/formats/base/index_list.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/rfi/rfi_flagging.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

using Indices = std::vector<Index>;
constexpr CellGrid kGrid{20, 10, 2400};

CellStatistics quiet_statistics() {
  Random random(1);
  CellStatistics statistics{kGrid, std::vector(kGrid.cells(), 8.0F), {}, {}};
  for (Index i = 0; i < kGrid.cells(); ++i) {
    statistics.mean.push_back(static_cast<float>(100.0 + 0.2 * random.normal()));
    statistics.deviation.push_back(static_cast<float>(10.0 + 0.1 * random.normal()));
  }
  return statistics;
}

void pad(CellStatistics& statistics, Index interval) {
  for (Index i = kGrid.cell(interval, 0); i < kGrid.cell(interval + 1, 0); ++i) {
    statistics.max_power[i] = 1.0F;
    statistics.mean[i] = statistics.deviation[i] = 0.0F;
  }
}

RfiMask mask_of(const CellStatistics& statistics, const FlaggingSettings& settings = {}) {
  const RawShape shape{{kGrid.channels}, std::vector(20, 1400.0), 0.5, 1e-3, 24000, {}};
  return make_mask(kGrid, flag_cells(statistics, settings), settings, shape, {59000, 0.25});
}

TEST_CASE("each test flags its own cell, and no other") {
  CellStatistics statistics = quiet_statistics();
  // -ln(Q(4) / 1200) is 17.450.
  statistics.max_power[3] = 17.46F;
  statistics.max_power[4] = 17.44F;
  statistics.mean[45] = 90.0F;
  statistics.deviation[86] = 15.0F;
  statistics.deviation[127] = 0.0F;
  std::vector<std::uint8_t> expected(kGrid.cells());
  expected[3] = 0x10;
  expected[45] = 0x40;
  expected[86] = expected[127] = 0x20;
  CHECK(flag_cells(statistics, {}).flags == expected);
}

TEST_CASE("a channel or an interval is masked whole only above its fraction") {
  CellStatistics statistics = quiet_statistics();
  for (int i = 0; i < 15; ++i) {
    statistics.max_power[kGrid.cell(8, i)] = 99.0F;
    statistics.max_power[kGrid.cell(9, std::min(i, 13))] = 99.0F;
    statistics.max_power[kGrid.cell(i % 4, 18)] = 99.0F;
    statistics.max_power[kGrid.cell(i % 3, 19)] = 99.0F;
  }
  const RfiMask mask = mask_of(statistics);
  CHECK(mask.whole_channels == Indices{18});
  CHECK(mask.whole_intervals == Indices{8});
}

TEST_CASE("in full cleaning, a long dropout is masked and costs no channel") {
  CellStatistics statistics = quiet_statistics();
  for (Index i = kGrid.cell(6, 0); i < kGrid.cells(); ++i) {
    statistics.mean[i] = statistics.deviation[i] = 0.0F;
  }
  for (const Index interval : {0, 2}) {
    statistics.max_power[kGrid.cell(interval, 5)] = 999.0F;
  }
  FlaggingSettings settings;
  settings.neighbours.emplace(kGrid, 1e-3, 1);
  const RfiMask mask = mask_of(statistics, settings);
  CHECK(mask.whole_intervals == Indices{6, 7, 8, 9});
  CHECK(mask.whole_channels == Indices{5});
}

TEST_CASE("padding and dead channels sway nothing, even if they are most of the data") {
  CellStatistics statistics = quiet_statistics();
  for (Index i = 0; i < kGrid.cells(); ++i) {
    if (i % kGrid.channels < 16) {
      statistics.mean[i] = statistics.deviation[i] = 0.0F;
    }
  }
  for (Index interval = 3; interval < kGrid.intervals; ++interval) {
    pad(statistics, interval);
  }
  const RfiMask mask = mask_of(statistics);
  CHECK(mask.whole_channels.size() == 16);
  CHECK(std::ranges::count(mask.cells, 1) == 16 * kGrid.intervals);
  CHECK(std::abs(replacement_levels(statistics)[19] - 100.0) < 1.0);
}

TEST_CASE("a mask and its statistics survive their files, and damaged ones are refused") {
  CellStatistics statistics = quiet_statistics();
  statistics.mean[45] = 0.0F;
  const RfiMask mask = mask_of(statistics, {.channels = {7, 2}, .intervals = {4}});
  const std::string bytes = format_mask(mask);
  // The header, two whole lists, the counts, and the lists of the nine other intervals.
  CHECK(bytes.size() == 60 + 4 * (3 + 2 + 10 + 9 * 2 + 1));
  CHECK(parse_mask(bytes, "x") == mask);
  CHECK(parse_statistics(format_statistics(statistics), "x") == statistics);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(parse_mask(bytes.substr(0, size), "x"), InputError);
  }
  std::string damaged = bytes;
  damaged[64] = 20;
  CHECK_HAS(message_of<InputError>([&] { parse_mask(damaged, "x"); }), "x: masks channel 20");
  CHECK_THROWS_AS(parse_mask(format_statistics(statistics), "x"), InputError);
  CHECK_THROWS_AS(parse_statistics(bytes, "x"), InputError);
}

TEST_CASE("lists of channels are decimal and inclusive, and malformed ones are refused") {
  CHECK(parse_index_list("010,:1,4:8:2,18:", 20, "-z") == Indices{0, 1, 4, 6, 8, 10, 18, 19});
  CHECK(parse_index_list("19:99,19", 20, "-z") == Indices{19});
  for (const char* list : {"0-3", "3:1", "1:2:0", "1:2:3:4", "-1", "20", "a"}) {
    CHECK_HAS(message_of<UsageError>([&] { parse_index_list(list, 20, "-z"); }), "-z: '");
  }
  CHECK(parse_index_list("1 3, 5,", 20, "-z") == Indices{1, 3, 5});
  CHECK_HAS(message_of<UsageError>([&] { parse_index_list(" ,", 20, "-z"); }), "is empty");
  const ScratchFolder folder;
  write_file(folder / "list", "# bad channels\n\n0:3");
  CHECK(read_index_list(folder / "list", 20, "-z") == Indices{0, 1, 2, 3});
}

}  // namespace
}  // namespace stretto::test
