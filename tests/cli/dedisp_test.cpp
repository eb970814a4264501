#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <sstream>

#include "support/process.hpp"
#include "support/raw_forms.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

Words dedisp(const Words& arguments) {
  return Words{"dedisp", "--quiet", "-nobary", "-noclip", "-o", "out"} + arguments;
}

/// 1000 spectra of 16 channels, each of which holds its spectrum's number, modulo 100.
Filterbank counting_filterbank() {
  std::vector<double> values;
  for (int t = 0; t < 1000; ++t) {
    values.insert(values.end(), 16, t % 100);
  }
  return {16, 8, values};
}

struct DedispFixture {
  DedispFixture() { write_file(folder / "in.fil", counting_filterbank().bytes()); }

  /// Whether the run fails with this status and one line that holds `cause`, and leaves nothing.
  bool fails(const Words& arguments, int status, const std::string& cause) const {
    const Words before = folder.names();
    const Outcome outcome = run(folder, dedisp(arguments));
    return outcome.status == status && contains(outcome.err, cause) &&
           std::ranges::count(outcome.err, '\n') == 1 && folder.names() == before;
  }

  ScratchFolder folder;
};

/// The value of a line of an .inf.
std::string inf_value(const std::filesystem::path& path, const std::string& label) {
  const std::string text = read_file(path);
  const std::size_t start = text.find("=  ", text.find(label)) + 3;
  std::string value = text.substr(start, text.find('\n', start) - start);
  std::erase(value, ' ');
  return value;
}

bool all_are_finite(const std::vector<float>& series) {
  return !series.empty() && std::ranges::all_of(series, [](float x) { return std::isfinite(x); });
}

std::ptrdiff_t peak_of(const std::vector<float>& series) {
  return std::ranges::max_element(series) - series.begin();
}

/// The sum along a DM's sweep, or NaN if part of it was not recorded.
double direct_sum(const TrueObservation& truth, double dm, int sample) {
  double sum = 0.0;
  for (int c = 0; c < truth.channels; ++c) {
    const double delay_s =
        dm / 0.000241 * (std::pow(truth.freq_mhz(c), -2) - std::pow(kTestTop_mhz, -2));
    const int t = sample + static_cast<int>(std::lround(delay_s / kTestSampleTime_s));
    sum += truth.recorded(t) ? truth.value(t, c) : NAN;
  }
  return sum;
}

void check_awkward_case(const std::filesystem::path& awkward, const std::string& files,
                        const std::string& expected) {
  static const std::set<std::string> kGuessedOrRepaired = {
      "two_ifs.fil",         "signed_key_on_unsigned.fil", "unknown_key.fil",
      "nan_sample.fil",      "cut_mid_spectrum.fil",       "part1.fil part2.fil",
      "part2.fil part1.fil", "dropped_row.fits",           "truncated.fits"};
  Words arguments = {"-lodm", "100", "-numdms", "1"};
  for (const std::string& name : words_of(files)) {
    arguments.push_back(awkward / name);
  }
  const DedispFixture fixture;
  if (expected == "refuse") {
    CHECK(fixture.fails(arguments, 1, files + ": "));
    return;
  }
  const Outcome outcome = run_ok(fixture.folder, dedisp(arguments));
  const std::vector<float> series = read_floats(fixture.folder / "out_DM100.00.dat");
  CHECK(all_are_finite(series));
  CHECK(peak_of(series) == std::stoi(expected));
  CHECK(outcome.err.empty() != kGuessedOrRepaired.contains(files));
  const std::filesystem::path inf = fixture.folder / "out_DM100.00.inf";
  if (files == "south_of_equator.fil") {
    CHECK(inf_value(inf, "Declination") == "-00:12:14.9660");
  } else if (files == "dropped_row.fits") {
    CHECK(inf_value(inf, "pair #  1") == "0,999");
    CHECK(inf_value(inf, "pair #  2") == "1499,5999");
  }
}

}  // namespace

TEST_CASE("dedisp recovers one series from any combination of forms") {
  for (unsigned seed = 1000; seed < 1040; ++seed) {
    std::mt19937 random(seed);
    const TrueObservation truth(random);
    const ScratchFolder folder;
    const WrittenForm form = write_random_form(truth, folder, random);
    INFO("seed ", seed, ": ", form.description);
    Words arguments = {"-lodm", "5", "-numdms", "1", "-numout", std::to_string(truth.spectra())};
    arguments.insert(arguments.end(), form.names.begin(), form.names.end());
    if (form.needs_signed_override) {
      arguments.emplace_back("--signedness=signed");
    }
    run_ok(folder, dedisp(arguments));
    const std::vector<float> series = read_floats(folder / "out_DM5.00.dat");
    REQUIRE(std::ssize(series) == truth.spectra());
    int right = 0;
    int comparable = 0;
    for (int t = 0; t < truth.spectra(); ++t) {
      const double expected = direct_sum(truth, 5.0, t);
      comparable += std::isnan(expected) ? 0 : 1;
      right += series[t] == expected ? 1 : 0;
    }
    CHECK(comparable > 0);
    CHECK(right == comparable);
    CHECK(all_are_finite(series));
  }
}

TEST_CASE_FIXTURE(DedispFixture, "dedisp writes ten DMs from 0") {
  const Outcome outcome = run_ok(folder, {"dedisp", "--quiet", "in.fil", "-o", "out"});
  CHECK(outcome.err.empty());
  CHECK(folder.names().size() == 21);
  CHECK(read_floats(folder / "out_DM9.00.dat").size() == 1000);
  CHECK(read_floats(folder / "out_DM0.00.dat")[142] == 16 * 42);
  CHECK(run_ok(folder, dedisp({"in.fil"})).err.empty());
}

TEST_CASE_FIXTURE(DedispFixture, "dedisp averages, pads, and describes the result") {
  run_ok(folder,
         dedisp({"in.fil", "-dmstep", "0.1", "-numdms", "4", "-downsamp", "4", "-numout", "300"}));
  const std::vector<float> series = read_floats(folder / "out_DM0.00.dat");
  REQUIRE(series.size() == 300);
  CHECK(series[1] == 16 * 5.5);
  CHECK(series[299] == 16 * 49.5);
  const std::filesystem::path inf = folder / "out_DM0.30.inf";
  CHECK(inf_value(inf, "Data file name") == "out_DM0.30");
  CHECK(inf_value(inf, "Dispersion measure") == "0.3");
  CHECK(inf_value(inf, "Width of each") == "0.004");
  CHECK(inf_value(inf, "pair #  1") == "0,249");
  CHECK(inf_value(inf, "pair #  2") == "299,299");
  CHECK(inf_value(inf, "Central freq") == "1280");
  CHECK(inf_value(inf, "Total bandwidth") == "128");
  CHECK(contains(read_file(inf),
                 "    Project ID unset, Date: 2020-05-31T00:00:00.\n"
                 "    2 polns were summed.  Samples have 8 bits.\n"));
}

TEST_CASE_FIXTURE(DedispFixture, "dedisp fills a gap with the means, and lists it as a break") {
  Filterbank later = counting_filterbank();
  later.start_at_spectrum(1200);
  write_file(folder / "later.fil", later.bytes());
  const Outcome outcome =
      run_ok(folder, dedisp({"later.fil", "in.fil", "-numdms", "1", "-numout", "2200"}));
  CHECK(contains(outcome.err, "later.fil: starts 0.2 s (200 spectra) after in.fil ends"));
  const std::vector<float> series = read_floats(folder / "out_DM0.00.dat");
  CHECK(std::abs(series[1100] - 16 * 49.5) <= 8.0);  // Integer levels are rounded.
  CHECK(series[1207] == 16 * 7);
  CHECK(inf_value(folder / "out_DM0.00.inf", "pair #  2") == "1199,2199");
}

TEST_CASE_FIXTURE(DedispFixture, "dedisp takes the header overrides") {
  run_ok(folder, dedisp({"in.fil", "-numdms", "1", "--telescope", "New\nDish", "--ra", "05:34:31.9",
                         "--dec", "-00:30:00", "--tstart", "60000.123456789012345", "--fch1", "300",
                         "--foff", "0.5", "-filterbank"}));
  const std::filesystem::path inf = folder / "out_DM0.00.inf";
  CHECK(inf_value(inf, "Telescope") == "NewDish");
  CHECK(inf_value(inf, "Right Ascension") == "05:34:31.9000");
  CHECK(inf_value(inf, "Declination") == "-00:30:00.0000");
  CHECK(inf_value(inf, "Epoch") == "60000.123456789012345");
  CHECK(inf_value(inf, "Central freq") == "300");
  CHECK(inf_value(inf, "Total bandwidth") == "8");
  CHECK(read_file(folder / "in.fil") == counting_filterbank().bytes());
}

TEST_CASE_FIXTURE(DedispFixture, "DMs too close for two decimals never share a file") {
  CHECK(fails({"in.fil", "-dmstep", "0.004", "-dmprec", "2"}, 2, "they need 3"));
  CHECK(fails({"in.fil", "-dmstep", "0"}, 2, "one name"));
  const Outcome outcome = run_ok(folder, dedisp({"in.fil", "-dmstep", "0.004", "-numdms", "2"}));
  CHECK(contains(outcome.err, "3 decimals"));
  CHECK(folder.names() == Words{"in.fil", "out_DM0.000.dat", "out_DM0.000.inf", "out_DM0.004.dat",
                                "out_DM0.004.inf"});
}

TEST_CASE_FIXTURE(DedispFixture, "dedisp refuses what it cannot do, and leaves nothing") {
  CHECK(run(folder, {"dedisp", "in.fil"}).status == 2);
  CHECK(fails({"in.fil", "-sub"}, 2, "-sub is not supported"));
  CHECK(fails({"in.fil", "-numdms", "1000001"}, 2, "-numdms"));
  CHECK(fails({"in.fil", "--ra", "83.6"}, 2, "hh:mm:ss"));
  CHECK(fails({"in.fil", "--tstart", "today"}, 2, "not an MJD"));
  CHECK(fails({"in.fil", "-psrfits", "-filterbank"}, 2, "exclude each other"));
  CHECK(fails({"in.fil", "-psrfits"}, 1, "in.fil: is a SIGPROC file"));
  CHECK(fails({"in.fil", "-lodm", "5000"}, 1, "in.fil: DM 5009 sweeps"));
  CHECK(fails({"in.fil", "in.fil"}, 1, "overlaps"));
  CHECK(fails({"absent.fil"}, 1, "absent.fil: cannot open"));
  CHECK(fails({"in.fil", "-o", "absent/out"}, 4, "absent/out_DM0.00.dat"));
}

TEST_CASE("dedisp reads each awkward file rightly, or refuses it") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  std::istringstream table(read_file(*data / "awkward/cases.tsv"));
  int cases = 0;
  std::string files;
  std::string expected;
  std::string what;
  std::getline(table, what);
  for (; std::getline(table, files, '\t') && std::getline(table, expected, '\t'); ++cases) {
    std::getline(table, what);
    INFO(files, ": ", what);
    check_awkward_case(*data / "awkward", files, expected);
  }
  CHECK(cases >= 26);
}

TEST_CASE("dedisp gives the known results on telescope files") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const ScratchFolder folder;
  const auto series_of = [&](const std::string& name, const std::string& dm) {
    run_ok(folder, dedisp({*data / "data" / name, "-lodm", dm, "-numdms", "1"}));
    return read_floats(folder / ("out_DM" + dm + ".dat"));
  };
  const std::vector<float> tutorial = series_of("tutorial.fil", "30.00");
  REQUIRE(tutorial.size() == 192000);
  CHECK(std::vector(tutorial.begin(), tutorial.begin() + 4) ==
        std::vector<float>{100, 107, 104, 106});
  CHECK(std::accumulate(tutorial.begin(), tutorial.begin() + 187200, 0.0) == 19605230.0);
  CHECK(std::abs(peak_of(series_of("28.fil", "475.00")) - 1601) <= 1);

  // At DM 0, the sum of all the samples. These totals come from numpy and astropy.
  const auto total_of = [&](const std::string& name, int spectra) {
    const std::vector<float> series = series_of(name, "0.00");
    return std::accumulate(series.begin(), series.begin() + spectra, 0.0);
  };
  CHECK(total_of("parkes_1bit.fil", 4096) == 1707422.0);
  CHECK(total_of("parkes_4bit.fil", 4096) == 25658391.0);
  CHECK(total_of("test_4pol.fits", 200) == 1870728.0);
  CHECK(total_of("parkes_4bit.sf", 4096) == doctest::Approx(2.66834978e+13).epsilon(1e-6));
}

}  // namespace stretto::test
