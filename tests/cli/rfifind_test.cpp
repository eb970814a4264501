#include <doctest/doctest.h>

#include <algorithm>

#include "stretto/formats/plot/figure.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/random.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

using Indices = std::vector<Index>;
constexpr int kChannels = 32;
constexpr Index kBlock = 2400;

/// Ten blocks and a bit of noise. Channel 3 is dead, channel 8 hums, channel 20 is bright in block
/// 4, and every channel has a short burst in block 6.
void write_observation(const ScratchFolder& folder) {
  Random random(5);
  std::vector<double> values;
  for (Index t = 0; t < 10 * kBlock + 100; ++t) {
    for (int channel = kChannels - 1; channel >= 0; --channel) {
      double value = 100.0 + 5.0 * random.normal();
      value += channel == 8 ? 2.0 * std::sin(0.1 * std::numbers::pi * static_cast<double>(t)) : 0.0;
      value += channel == 20 && t / kBlock == 4 ? 10.0 : 0.0;
      value += t / 20 == 750 ? 100.0 : 0.0;
      values.push_back(channel == 3 ? 100.0 : std::round(value));
    }
  }
  write_file(folder / "x.fil", Filterbank(kChannels, 8, values).bytes());
}

Words rfifind(Words options) {
  options.insert(options.begin(), {"rfifind", "-o", "x", "x.fil"});
  return options;
}

TEST_CASE("a page needs no fonts, no fontconfig and no temporary folder" *
          doctest::skip(!can_plot())) {
  const ScratchFolder folder;
  write_observation(folder);
  Words command = rfifind({"-time", "2", "--quiet"});
  const Outcome usual = run_ok(folder, command);
  const std::string page = read_file(folder / "x_rfifind.png");
  write_file(folder / "no_fonts.conf", "<fontconfig></fontconfig>");
  command.front() = tool_path("rfifind");
  command.insert(command.begin(), {"/usr/bin/env", "", "TMPDIR=absent"});
  for (const char* name : {"absent.conf", "no_fonts.conf"}) {
    command[1] = "FONTCONFIG_FILE=" + (folder / name).string();
    CHECK(run_ok(folder, command).err == usual.err);
    CHECK(read_file(folder / "x_rfifind.png") == page);
  }
}

TEST_CASE("rfifind masks what was injected, and writes what scripts look for") {
  const ScratchFolder folder;
  write_observation(folder);
  const Outcome outcome = run_ok(folder, rfifind({"-time", "2"}));
  CHECK_HAS(outcome.out, "  Number of padded intervals:       32  ( 9.091%)\n");
  CHECK_HAS(outcome.out, "  Number of  bad   intervals:       21  ( 5.966%)\n");
  CHECK_HAS(outcome.out, "2 of 32 (1 dead)");
  for (const std::string suffix : {"mask", "stats", "bytemask", "rfi", "inf", "ps"}) {
    CHECK_FALSE(read_file(folder / ("x_rfifind." + suffix)).empty());
  }
  CHECK(std::filesystem::exists(folder / "x_rfifind.png") == can_plot());
  const RfiMask mask = read_mask(folder / "x_rfifind.mask");
  CHECK(mask.grid == CellGrid{kChannels, 11, kBlock});
  CHECK(mask.whole_channels == Indices{3, 8});
  CHECK(mask.whole_intervals.empty());
  CHECK(mask.row(4)[20] == 1);
  CHECK(mask.start_mjd == kTestDay);
  CHECK(mask.low_channel_mhz == kTestTop_mhz + (kChannels - 1) * kTestStep_mhz);

  // Clipping took the burst. Without it, the whole interval goes.
  run_ok(folder, rfifind({"-blocks", "1", "-noclip", "-ignorechan", "30"}));
  CHECK(read_mask(folder / "x_rfifind.mask").whole_intervals == Indices{6});
  CHECK(read_mask(folder / "x_rfifind.mask").whole_channels == Indices{3, 8, 30});
}

TEST_CASE("rfifind -nocompute gives the mask of a full run, and a plotting failure loses nothing") {
  const ScratchFolder folder;
  write_observation(folder);
  CHECK(run(folder, rfifind({"-nocompute"})).status == 1);
  run_ok(folder, rfifind({"-blocks", "1", "-freqsig", "30", "-zapchan", "0:1", "-zapints", "9"}));
  const RfiMask full = read_mask(folder / "x_rfifind.mask");
  CHECK(full.whole_channels == Indices{0, 1, 3});
  CHECK(full.whole_intervals == Indices{9});

  run_ok(folder, rfifind({"-blocks", "1"}));
  std::filesystem::remove(folder / "x_rfifind.png");
  std::filesystem::create_directory(folder / "x_rfifind.png");
  CHECK_HAS(
      run_ok(folder, rfifind({"-nocompute", "-freqsig", "30", "-zapchan", "0:1", "-zapints", "9"}))
          .err,
      "x_rfifind.png: not plotted");
  CHECK(read_mask(folder / "x_rfifind.mask") == full);
  CHECK_HAS(run(folder, rfifind({"-nocompute", "-blocks", "2"})).err, "intervals of 2400 spectra");
}

TEST_CASE("rfifind refuses what it cannot do, and says when it has tested nothing") {
  const ScratchFolder folder;
  write_observation(folder);
  for (const Words& options : {Words{"-xwin"}, Words{"-rfips"}, Words{"-zapchan", "0-3"},
                               Words{"-zapints", "1"}, Words{"-time", "2", "-blocks", "1"}}) {
    const Outcome outcome = run(folder, rfifind(options));
    CHECK(outcome.status == 2);
    CHECK_HAS(outcome.err, options.front());
  }
  CHECK(run(folder, rfifind({"-time", "2", "--max-memory", "16K"})).status == 3);
  CHECK(folder.names() == Words{"x.fil"});
  CHECK_HAS(run_ok(folder, rfifind({})).err, "nothing was tested");
}

}  // namespace
}  // namespace stretto::test
