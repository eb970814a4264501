#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "support/process.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

/// The value on the line "label = value", as a survey's script would take it.
std::string value_of(const std::string& report, const std::string& label) {
  const std::size_t found = report.find(" " + label + " = ");
  if (found == std::string::npos) {
    return "absent";
  }
  const std::size_t start = found + label.size() + 4;
  return report.substr(start, report.find('\n', start) - start);
}

/// 2000 spectra of 4 channels. The highest channel is always 5, and the others are 2 and 8 in turn.
std::vector<double> two_levels() {
  std::vector<double> values;
  for (int t = 0; t < 1000; ++t) {
    values.insert(values.end(), {5, 2, 2, 2, 5, 8, 8, 8});
  }
  return values;
}

struct ReadfileFixture {
  ReadfileFixture() { write_file(folder / "a.fil", Filterbank(4, 8, two_levels()).bytes()); }

  std::string describe(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "readfile");
    return run_ok(folder, arguments).out;
  }

  ScratchFolder folder;
};

}  // namespace

TEST_CASE_FIXTURE(ReadfileFixture, "readfile describes raw data with PRESTO's labels") {
  write_file(folder / "a.sf", Psrfits(4, 8, two_levels(), 500).bytes());
  CHECK(
      describe({"a.fil"}).starts_with("1: From the SIGPROC filterbank file 'a.fil':\n"
                                      "                  Telescope = GBT\n"));
  for (const char* name : {"a.fil", "a.sf"}) {
    const std::string report = describe({name});
    CHECK(value_of(report, "Spectra per file") == "2000");
    CHECK(value_of(report, "Sample time (us)") == "1000");
    CHECK(value_of(report, "Time per file (sec)") == "2");
    CHECK(value_of(report, "Central freq (MHz)") == "1388");
    CHECK(value_of(report, "Total Bandwidth (MHz)") == "32");
    CHECK(value_of(report, "Number of channels") == "4");
    CHECK(value_of(report, "RA J2000") == "12:00:00.0000");
    CHECK(value_of(report, "Mean value") == "absent");
  }
  CHECK(value_of(describe({"a.sf"}), "MJD start time (STT_*)") == "59000.00000000000000");
  CHECK(value_of(describe({"a.sf"}), "Spectra per subint") == "500");
  CHECK(value_of(describe({"a.fil", "--fch1", "400"}), "Low channel (MHz)") == "376");
}

TEST_CASE_FIXTURE(ReadfileFixture, "readfile --check finds what the header does not show") {
  for (const int bits : {4, 8, 16, 32}) {
    write_file(folder / "b.fil", Filterbank(4, bits, two_levels()).bytes());
    const std::string report = describe({"--check", "b.fil"});
    CHECK(value_of(report, "Minimum value") == "2");
    CHECK(value_of(report, "Maximum value") == "8");
    CHECK(value_of(report, "Mean value") == "5");
    CHECK(std::stod(value_of(report, "Standard deviation")) == doctest::Approx(std::sqrt(6.75)));
    CHECK(value_of(report, "Constant channels") == "3");
    CHECK(contains(report, "Nothing odd"));
  }

  std::vector<double> values = two_levels();
  std::fill_n(values.begin() + 400, 12, 0.0);
  values[4001] = INFINITY;
  write_file(folder / "b.fil", Filterbank(4, 32, values).bytes() + "x");
  const std::string report = describe({"--check", "b.fil"});
  CHECK(value_of(report, "Spectra of zeros") == "3");
  CHECK(value_of(report, "Samples replaced") == "1");
  CHECK(value_of(report, "Maximum value") == "8");
  CHECK(contains(report, "b.fil: ends inside a spectrum"));
  CHECK(contains(report, "b.fil: replaced 1 NaN"));
  CHECK(contains(run_ok(folder, {"readfile", "b.fil"}).err, "ends inside a spectrum"));
}

TEST_CASE_FIXTURE(ReadfileFixture, "readfile --join takes the files as one observation") {
  Filterbank later(4, 8, two_levels());
  later.start_at_spectrum(2500);
  write_file(folder / "b.fil", later.bytes());
  const std::string report = describe({"--join", "--check", "b.fil", "a.fil"});
  CHECK(contains(report, "'a.fil' and 1 more"));
  CHECK(value_of(report, "Spectra per file") == "4500");
  CHECK(value_of(report, "Missing spectra") == "2000:2499");
  CHECK(value_of(report, "Mean value") == "5");
  CHECK(contains(describe({"--join", "--json", "b.fil", "a.fil"}), R"("gaps": [[2000,2500]])"));
}

TEST_CASE_FIXTURE(ReadfileFixture, "readfile goes on after a bad file, and keeps text as text") {
  Filterbank file(4, 8, two_levels());
  file.keys.set("source_name", "a\"b\nSpectra per file = 1");
  write_file(folder / "b.dat", file.bytes());
  write_file(folder / "junk", "junk");
  const Outcome text = run(folder, {"readfile", "junk", "b.dat"});
  CHECK(text.status == 1);
  CHECK(text.err.starts_with("readfile: junk: "));
  CHECK(contains(text.out, "Source Name = a\"b Spectra per file = 1\n"));

  const Outcome json = run(folder, {"readfile", "--json", "junk", "b.dat"});
  CHECK(json.status == 1);
  CHECK(json.out.starts_with("{\n  \"format\": \"stretto-readfile\",\n  \"version\": 1,"));
  CHECK(contains(json.out, R"("error": "junk: )"));
  CHECK(contains(json.out, R"("kind": "filterbank")"));
  CHECK(contains(json.out, R"("source": "a\"b\)"));
  CHECK(contains(json.out, R"("spectra": 2000)"));
  CHECK(run(folder, {"readfile", "-index", "0", "5", "b.dat"}).status == 2);
}

TEST_CASE_FIXTURE(ReadfileFixture, "readfile describes series, spectra and candidates") {
  std::vector<double> values;
  for (unsigned t = 0, noise = 1; t < 4 * 4096; ++t) {
    noise = noise * 1664525U + 1013904223U;
    values.push_back((noise >> 28) + (t / 4 % 32 < 16 ? 4 : 0));
  }
  write_file(folder / "p.fil", Filterbank(4, 8, values).bytes());
  run_ok(folder,
         {"dedisp", "-nobary", "-noclip", "-lodm", "3", "-numdms", "1", "-o", "p", "p.fil"});
  run_ok(folder, {"realfft", "p_DM3.00.dat"});
  run_ok(folder, {"accelsearch", "-zmax", "0", "-numharm", "1", "p_DM3.00.fft"});
  for (const std::string suffix : {".inf", ".dat", ".fft", "_ACCEL_0"}) {
    const std::string report = describe({"--check", "p_DM3.00" + suffix});
    CHECK(value_of(report, "Dispersion measure") == "3");
    CHECK(value_of(report, "Number of bins") == "4096");
    CHECK(value_of(report, "Time per file (sec)") == "4.096");
  }
  CHECK(std::stod(value_of(describe({"--check", "p_DM3.00.dat"}), "Mean value")) ==
        doctest::Approx(4 * 9.5).epsilon(0.02));
  for (const std::string suffix : {"", ".cand", ".txtcand", ".json"}) {
    CHECK(value_of(describe({"p_DM3.00_ACCEL_0" + suffix}), "First: r (bins)") == "128");
  }
  write_file(folder / "list", run_ok(folder, {"sift", "p_DM3.00_ACCEL_0"}).out);
  CHECK(contains(describe({"list"}), "From the sifted list file"));

  write_file(folder / "s.sdat", pack({-3, 1, 4, 6}, {.bits = 16}));
  const std::string lone = describe({"--check", "s.sdat"});
  CHECK(value_of(lone, "Mean value") == "2");
  CHECK(contains(lone, "has no s.inf"));

  Filterbank series(1, 32, {1, 2, 3, 6});
  series.keys.set("data_type", 2).set("refdm", 12.5);
  write_file(folder / "t.tim", series.bytes());
  CHECK(value_of(describe({"t.tim"}), "Dispersion measure") == "12.5");
  CHECK(contains(run_ok(folder, {"readfile", "-invert", "t.tim"}).err, "is not raw data"));
}

TEST_CASE("readfile checks every telescope file") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const ScratchFolder folder;
  const auto check = [&](const char* name, const char* label) {
    return value_of(run_ok(folder, {"readfile", "--check", *data / "data" / name}).out, label);
  };
  CHECK(check("tutorial.fil", "Spectra per file") == "187520");
  CHECK(check("tutorial.fil", "Total Bandwidth (MHz)") == "69.76");
  CHECK(check("parkes_1bit.fil", "Number of channels") == "832");
  CHECK(check("parkes_4bit.fil", "Maximum value") == "15");
  CHECK(check("parkes_4bit.sf", "MJD start time (STT_*)") == "58543.33036296875000");
  CHECK(check("28.fil", "Number of channels") == "336");
  CHECK(check("test_4pol.fits", "Low channel (MHz)") == "981.5625");
  CHECK(check("GBT_J1807-0847.dat", "Number of bins") == "131072");
  CHECK(check("GBT_J1807-0847.tim", "Sample time (us)") == "163.84");
  CHECK(check("sgr1830.inf", "EM band") == "X-ray");
}

}  // namespace stretto::test
