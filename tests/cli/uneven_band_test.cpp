// What the tools write about a band with gaps.
#include <doctest/doctest.h>

#include <cmath>
#include <cstring>

#include "stretto/formats/dedisp/dm_plan_files.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/formats/series/inf.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/random.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

constexpr int kChannels = 16;
constexpr double kPeriod_s = 0.4;
constexpr double kDm = 15.0;

double delay_s(double freq_mhz) {
  return kDm / (2.41e-4 * freq_mhz * freq_mhz);
}

/// A pulsar in four channels of 0.1 MHz below each of 220, 185, 154 and 120 MHz.
void write_observation(const ScratchFolder& folder) {
  std::vector<double> freq_mhz;
  for (const double top_mhz : {220.0, 185.0, 154.0, 120.0}) {
    freq_mhz.insert(freq_mhz.end(), {top_mhz, top_mhz - 0.1, top_mhz - 0.2, top_mhz - 0.3});
  }
  Random random(1);
  std::vector<double> values;
  for (int spectrum = 0; spectrum < 16384; ++spectrum) {
    for (const double channel_mhz : freq_mhz) {
      const double turns = (spectrum * kTestSampleTime_s - delay_s(channel_mhz)) / kPeriod_s;
      const double pulse = 10.0 * std::exp(-std::pow(std::remainder(turns, 1.0) / 0.03, 2));
      values.push_back(std::round(random.uniform(80.0, 120.0) + pulse));
    }
  }
  Filterbank file(kChannels, 8, values);
  file.use_frequency_table(freq_mhz);
  write_file(folder / "x.fil", file.bytes());
}

void check_ends(double low_mhz, double width_mhz) {
  CHECK(low_mhz == doctest::Approx(119.7));
  CHECK(low_mhz + (kChannels - 1) * width_mhz == doctest::Approx(220.0));
}

template <class T>
T value_at(const std::string& bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, &bytes.at(offset), sizeof(T));
  return value;
}

TEST_CASE("a band with gaps: the .mask and the .inf give both its ends, and -sub is refused") {
  const ScratchFolder folder;
  write_observation(folder);
  run_ok(folder, {"rfifind", "-o", "x", "x.fil"});
  const RfiMask mask = read_mask(folder / "x_rfifind.mask");
  check_ends(mask.low_channel_mhz, mask.channel_width_mhz);

  run_ok(folder, {"prepdata", "-nobary", "-mask", "x_rfifind.mask", "-o", "y", "x.fil"});
  WarningLog log;
  const auto band = std::get<RadioBand>(read_inf(folder / "y.inf", log.handler()).inf.band);
  check_ends(band.low_channel_mhz, band.channel_width_mhz);
  CHECK(band.bandwidth_mhz == doctest::Approx(kChannels * band.channel_width_mhz));

  const Outcome outcome = run(folder, {"prepsubband", "-sub", "-nsub", "4", "-o", "s", "x.fil"});
  CHECK(outcome.status != 0);
  CHECK_HAS(outcome.err, "sub-band files cannot record their frequencies");
}

TEST_CASE("a band with gaps: a reader that trusts the .pfd finds the pulse in line") {
  constexpr int kSubbands = 8;
  constexpr int kBins = 32;
  const ScratchFolder folder;
  write_observation(folder);
  run_ok(folder, {"prepfold", "-topo", "-p", "0.4", "-dm", "15", "-nosearch", "-n", "32", "-nsub",
                  "8", "-npart", "1", "--plots", "none", "-o", "x", "x.fil"});
  const std::string pfd = read_file(folder / "x_400.00ms_Cand.pfd");
  std::size_t offset = 12 * sizeof(int);
  for (int name = 0; name < 4; ++name) {
    offset += sizeof(int) + value_at<int>(pfd, offset);
  }
  const auto low_mhz = value_at<double>(pfd, offset + 80);
  const auto width_mhz = value_at<double>(pfd, offset + 88);
  check_ends(low_mhz, width_mhz);

  const std::size_t profiles = pfd.size() - sizeof(double) * kSubbands * (kBins + 7);
  for (int subband = 0; subband < kSubbands; ++subband) {
    std::vector<double> profile(kBins);
    std::memcpy(profile.data(), &pfd.at(profiles + sizeof(double) * subband * kBins),
                sizeof(double) * kBins);
    const auto peak = static_cast<double>(std::ranges::max_element(profile) - profile.begin());
    const double turns = delay_s(low_mhz + (2 * subband + 1) * width_mhz) / kPeriod_s;
    CHECK_MESSAGE(std::abs(std::remainder(peak + 0.5 - turns * kBins, kBins)) < 1.5, subband);
  }
}

TEST_CASE("a band with gaps: DM steps suit its whole span, and downsampling its narrow channels") {
  const ScratchFolder folder;
  write_observation(folder);
  run_ok(folder, {"ddplan", "-d", "100", "--plan", "p.json", "x.fil"});
  const SavedDmPlan plan = read_dm_plan(folder / "p.json");
  CHECK(plan.sampling.bandwidth_mhz == doctest::Approx(100.4));
  // A unit of DM sweeps 204 ms across the band, and 0.17 ms across the middle channel.
  CHECK(plan.ranges.front().dm_step == 0.01);
  CHECK(plan.ranges.front().downsample == 1);
  CHECK(plan.ranges.front().end_dm() == doctest::Approx(20.6).epsilon(0.02));
}

}  // namespace
}  // namespace stretto::test
