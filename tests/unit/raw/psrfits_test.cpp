#include <doctest/doctest.h>

#include <cmath>
#include <fstream>

#include "unit/raw/raw_fixture.hpp"

namespace stretto::test {
namespace {

/// 4 channels, in 5 rows of 10 spectra.
Psrfits small_psrfits(int bits = 8) {
  return {4, bits, ramp(200, bits < 8 ? 1 << bits : 200), 10};
}

Psrfits with_primary(const std::string& key, const Psrfits::Value& value) {
  Psrfits file = small_psrfits();
  file.primary.set(key, value);
  return file;
}

Psrfits with_subint(const std::string& key, const Psrfits::Value& value) {
  Psrfits file = small_psrfits();
  file.subint.set(key, value);
  return file;
}

Psrfits with_centres(const std::vector<double>& centres_s) {
  Psrfits file = small_psrfits();
  for (std::size_t row = 0; row < centres_s.size(); ++row) {
    file.column("OFFS_SUB").rows[row] = {centres_s[row]};
  }
  return file;
}

Psrfits without_column(const std::string& name) {
  Psrfits file = small_psrfits();
  file.erase_column(name);
  return file;
}

double start_s(const RawData& raw) {
  return raw.observation().start.seconds_since({kTestDay, 0.0});
}

}  // namespace

TEST_CASE_FIXTURE(RawFixture, "PSRFITS with trivial scales stays packed") {
  CHECK(open(small_psrfits(1)).shape().layout.type == SampleType::u8);  // Half a byte is not whole.
  CHECK(open(small_psrfits(2)).shape().layout == RawLayout{4, SampleType::u2, true, true});
  CHECK(open(small_psrfits(4)).shape().layout == RawLayout{4, SampleType::u4, true, true});
  CHECK(open(small_psrfits(16)).shape().layout.type == SampleType::i16);
  CHECK(open(small_psrfits(8)).shape().layout.type == SampleType::u8);
  CHECK(spectrum(49) == Floats{199, 198, 197, 196});
  CHECK(raw->shape().freq_mhz == std::vector<double>{1376.0, 1384.0, 1392.0, 1400.0});
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(RawFixture,
                  "weights of 0 blank a channel in their own rows, and keep it packed") {
  for (const int bits : {2, 4, 8, 16}) {
    for (const int sign : {1, -1}) {
      Psrfits file(4, bits, std::vector<double>(200, sign), 10);
      file.subint.set("SIGNINT", sign < 0 ? 1 : 0);
      file.column("DAT_WTS").rows[3][1] = 0.0;
      CHECK(open(file).shape().layout.type != SampleType::f32);
      const auto s = static_cast<float>(sign);
      CHECK(read_values(*raw, {29, 31}) == Floats{s, s, s, s, s, s, 0, s});
      CHECK(spectrum(40) == Floats{s, s, s, s});
    }
  }
}

TEST_CASE_FIXTURE(RawFixture, "each row's scales, offsets and weights apply unless turned off") {
  Psrfits file = with_subint("ZERO_OFF", 0.5);
  file.column("DAT_SCL").rows[4][0] = 2.0;
  file.column("DAT_OFFS").rows[4][0] = 3.0;
  file.column("DAT_WTS").rows[4][0] = 0.25;
  const auto last_row_value = [&] { return read_values(open(file), {40, 41}).back(); };
  CHECK(last_row_value() == (159.5F * 2 + 3) / 4);
  CHECK(spectrum(0) == Floats{2.5, 1.5, 0.5, -0.5});
  overrides.ignore_weights = true;
  CHECK(last_row_value() == 159.5F * 2 + 3);
  overrides.ignore_offsets = true;
  CHECK(last_row_value() == 159.5F * 2);
  overrides.ignore_scales = true;
  CHECK(last_row_value() == 159.5F);
}

TEST_CASE_FIXTURE(RawFixture, "wide samples in a column of bytes are little-endian") {
  for (const int bits : {16, 32}) {
    Psrfits file = small_psrfits(bits);
    file.column("DATA").form = 'B';
    file.data_packing.big_endian = false;
    open(file);
    CHECK(spectrum(49) == Floats{199, 198, 197, 196});
  }
}

TEST_CASE_FIXTURE(RawFixture, "a site or a beam width is taken only if it is possible") {
  const auto site_at = [&](const Psrfits::Value& x_m) {
    Psrfits file = with_primary("ANT_X", x_m);
    file.primary.set("ANT_Y", 0.0).set("ANT_Z", 0.0);
    return open(file).observation().site;
  };
  CHECK((site_at(6378137.0) == SitePosition_m{6378137.0, 0.0, 0.0}));
  for (const Psrfits::Value& x_m : std::vector<Psrfits::Value>{0.0, "*", 6378.137, 1e300}) {
    CHECK_FALSE(site_at(x_m).has_value());
  }
  CHECK(open(with_primary("BMIN", 0.25)).observation().beam_arcsec == 900.0);
  // An implausible BMIN is replaced by the beam width of a 100 m dish at 1388 MHz.
  CHECK(open(with_primary("BMIN", 65.0)).observation().beam_arcsec ==
        doctest::Approx(534.6).epsilon(1e-3));
}

TEST_CASE_FIXTURE(RawFixture, "a NaN scale is repaired, unless its channel has no weight") {
  Psrfits file(4, 8, std::vector<double>(200, 7.0), 10);
  file.column("DAT_SCL").rows[1] = {NAN, NAN, 1.0, 1.0};
  file.column("DAT_WTS").rows[1][0] = 0.0;
  open(file);
  CHECK(spectrum(10) == Floats{7, 7, 7, 0});
  CHECK(raw->replaced_samples() == std::vector<Index>{10});
}

TEST_CASE_FIXTURE(RawFixture, "each polarisation order gives the total intensity, or a warning") {
  struct Case {
    int polarisations;
    const char* order;
    float expected;
    bool guessed;
  };
  for (const Case& test :
       {Case{2, "AABB", 3, false}, Case{4, "AABBCRCI", 3, false}, Case{4, "LLRRCRCI", 3, false},
        Case{4, "IQUV", 1, false}, Case{4, "STOKE", 1, false}, Case{2, "*", 3, true},
        Case{4, "WXYZ", 1, true}}) {
    CAPTURE(test.order);
    Psrfits file(1, 8, {1, 2, 4, 8}, 1, test.polarisations);
    file.subint.set("POL_TYPE", test.order);
    overrides = {};
    open(file);
    CHECK(spectrum(0) == Floats{test.expected});
    CHECK(warned("POL_TYPE") == test.guessed);
    overrides.polarisation = 1;
    open(file);
    CHECK(spectrum(0) == Floats{2});
  }
}

TEST_CASE_FIXTURE(RawFixture, "a picked polarisation takes its own scales") {
  Psrfits file(1, 8, {1, 2, 4, 8}, 1, 4);
  file.column("DAT_SCL").rows[0] = {1.0, 1.0, 10.0, 1.0};
  CHECK(open(file).shape().layout.type == SampleType::u16);
  overrides.polarisation = 2;
  open(file);
  CHECK(spectrum(0) == Floats{40});
}

TEST_CASE_FIXTURE(RawFixture, "16-bit PSRFITS is unsigned if TZERO or the data say so") {
  const std::vector<double> values = {32760, 32770, 32775, 32765, 32766, 32769};
  Psrfits file(1, 16, values, 6);
  CHECK(read_values(open(file), {0, 6}) == Floats(values.begin(), values.end()));
  CHECK(warned("look unsigned"));

  for (double& sample : file.column("DATA").rows[0]) {
    sample -= 32768;
  }
  file.subint.set("TZERO6", 32768);
  CHECK(read_values(open(file), {0, 6}) == Floats(values.begin(), values.end()));
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(RawFixture, "the start time adds up all its parts") {
  Psrfits file = with_centres({0.075, 0.085, 0.095, 0.105, 0.115});
  file.primary.set("STT_SMJD", 86399).set("STT_OFFS", 0.95).set("BE_DELAY", 1e-7);
  CHECK(open(file).observation().start.day == kTestDay + 1);
  CHECK(std::abs(start_s(*raw) - 86400.0200001) < 1e-9);
  CHECK(raw->shape().spectra == 50);

  file = with_centres({0, 0, 0, 0, 0});
  file.columns.push_back({"INDEXVAL", {'D', {{4}, {5}, {6}, {7}, {8}}}});
  CHECK(start_s(open(file)) == doctest::Approx(0.03));
  CHECK(warned("no OFFS_SUB"));

  CHECK(start_s(open(with_centres({0.0, 0.01, 0.02, 0.03, 0.04}))) == 0.0);
  CHECK(warned("an edge of each row"));
}

TEST_CASE_FIXTURE(RawFixture, "late rows leave gaps, and early ones follow on") {
  CHECK(open(with_centres({0.005, 0.035, 0.045, 0.058, 0.068})).shape().gaps ==
        std::vector<Range>{{10, 30}, {50, 53}});
  CHECK(raw->shape().spectra == 73);
  CHECK(spectrum(53) == Floats{123, 122, 121, 120});
  CHECK(warned("23 spectra are missing in 2 gaps"));

  CHECK(open(with_centres({0.005, 0.013, 0.025, 0.034, 0.045})).shape().gaps.empty());
  CHECK(warned("following on"));
}

TEST_CASE_FIXTURE(RawFixture, "row times in single precision make no gaps") {
  Psrfits file = small_psrfits();
  file.column("OFFS_SUB").form = 'E';
  for (std::vector<double>& centre_s : file.column("OFFS_SUB").rows) {
    centre_s[0] += 20000.0;  // A float's step is 2 ms here.
  }
  CHECK(open(file).shape().spectra == 50);
}

TEST_CASE_FIXTURE(RawFixture, "a PSRFITS file gives the rows that it really has") {
  const std::string bytes = small_psrfits().bytes();
  const Index rows_start = open_all({bytes}).files()[0].header_bytes;
  const Index row_bytes = 8 + 32 + 3 * 16 + 40;
  CHECK(open_all({bytes.substr(0, rows_start + 3 * row_bytes - 1)}).shape().spectra == 20);
  CHECK(warned("the 2 whole rows of its 5"));
  CHECK(refuses_all({bytes.substr(0, rows_start + 5)}, "holds no whole row"));

  CHECK(open(with_subint("NAXIS2", 0)).shape().spectra == 50);
  CHECK(warned("its header counts 0 rows"));
  CHECK(open(with_centres({0.005, 0.015, 0.025, 0.0, 0.0})).shape().spectra == 30);
  CHECK(warned("never written"));
  CHECK(open(with_subint("NSTOT", 44)).shape().spectra == 44);
  CHECK(open(with_subint("NSTOT", 1)).shape().spectra == 50);
}

TEST_CASE_FIXTURE(RawFixture, "placeholders and missing terms have their usual values") {
  Psrfits file = with_subint("ZERO_OFF", "*");
  file.subint.set("SIGNINT", "*").set("NSTOT", "*").set("NCHAN", "4").set("TBIN", "1.0D-3");
  file.primary.set("BE_DELAY", "*").set("TELESCOP", "ARECIBO 305m").set("OBS_MODE", "SRCH");
  CHECK(open(file).observation().telescope == "Arecibo");
  CHECK(raw->shape().sample_time_s == 1e-3);
  CHECK(warnings.empty());

  open(with_subint("ZERO_OFF", "half"));
  CHECK(warned("ZERO_OFF is 'half'"));
  open(with_primary("DEC", "*"));
  CHECK(warned("not a coordinate"));
  open(without_column("DAT_SCL"));
  CHECK(warned("no DAT_SCL column"));
  CHECK(spectrum(0) == Floats{3, 2, 1, 0});
  CHECK(open(with_primary("DEC", "-00:30:00")).observation().dec_deg == -0.5);
}

TEST_CASE_FIXTURE(RawFixture, "a repeated key has its first value, and a bad one is not absent") {
  // cfitsio resumes its search at the last key that it read, and TELESCOP is read before BACKEND.
  Psrfits file = small_psrfits();
  file.primary.erase("TELESCOP").set("BACKEND", "first").add("TELESCOP", "GBT");
  file.primary.add("BACKEND", "second");
  CHECK(open(file).observation().instrument == "first");

  std::string bytes = with_subint("SIGNINT", 1).bytes();
  bytes.replace(bytes.find("SIGNINT"), 80, "SIGNINT = (1" + std::string(68, ' '));
  open_all({bytes});
  CHECK(warned("SIGNINT is '(1', which is not a number"));
}

TEST_CASE_FIXTURE(RawFixture, "rows without weight are reported, unless they are not read") {
  Psrfits file = with_centres({0.005, 0.015, 0.025, 0.035, 0.0});
  file.column("DAT_WTS").rows[0] = {0.5, 0.0, 1.0, 1.0};
  file.column("DAT_WTS").rows[4].assign(4, 0.0);
  open(file);
  CHECK_FALSE(warned("every weight"));
  file.column("DAT_WTS").rows[2].assign(4, 0.0);
  open(file);
  CHECK(warned("every weight is 0 in 1 of its 4 rows, first in row 3"));
  CHECK(spectrum(0) == Floats{3, 2, 0, 0});
  CHECK(spectrum(20) == Floats{0, 0, 0, 0});
  CHECK(raw->files()[0].calibration.fractional_weights);
  overrides.ignore_weights = true;
  open(file);
  CHECK_FALSE(warned("every weight"));
}

TEST_CASE_FIXTURE(RawFixture, "a PSRFITS file that contradicts itself is read with a warning") {
  CHECK(start_s(open(with_subint("NSUBOFFS", 7))) == 0.0);
  CHECK(warned("7 rows came before it"));
  CHECK(open(with_subint("CHAN_BW", 8.0)).shape().layout.descending);
  CHECK(warned("DAT_FREQ falls although CHAN_BW is 8"));

  Psrfits file = with_centres({0.075, 0.085, 0.095, 0.105, 0.115});
  file.subint.set("NSUBOFFS", 7).set("CHAN_BW", -8.0).set("ZERO_OFF", 0.5);
  file.column("DAT_FREQ").rows[4][1] += 0.01;
  open(file);
  CHECK(warnings.empty());
  file.column("DAT_FREQ").rows[4][1] = 1492.0;
  file.subint.set("SIGNINT", 1);
  open(file);
  CHECK(warned("1392 MHz in its first row and 1492 MHz in its last"));
  CHECK(warned("ZERO_OFF is meant for unsigned samples"));
}

TEST_CASE_FIXTURE(RawFixture, "an impossible PSRFITS file is refused with the cause") {
  CHECK(refuses(with_primary("FITSTYPE", "SDFITS"), "not PSRFITS"));
  CHECK(refuses(with_primary("OBS_MODE", "PSR"), "folded data"));
  CHECK(refuses(with_primary("STT_IMJD", "*"), "STT_IMJD"));
  CHECK(refuses(with_primary("STT_OFFS", 1e300), "not a date"));
  CHECK(refuses(with_subint("EXTNAME", "OTHER"), "no SUBINT table"));
  CHECK(refuses(with_subint("TBIN", "*"), "TBIN"));
  CHECK(refuses(with_subint("NCHAN", 33554432), "claims 33554432 channels"));
  CHECK(refuses(with_subint("NCHAN", 4.5), "not a whole number"));
  CHECK(refuses(with_subint("NBITS", 3), "claims 3 bits"));
  CHECK(refuses(with_subint("NSBLK", 0), "DATA column has 40 bytes"));
  CHECK(refuses(with_subint("NPOL", 2), "DATA column has 40 bytes"));
  CHECK(refuses(with_subint("NAXIS1", 7), "damaged FITS header"));
  CHECK(refuses(with_subint("NAXIS1", "wide"), "damaged FITS header: NAXIS1 = 'wide"));
  CHECK(refuses(with_subint("TSCAL6", 2.0), "TSCAL 2"));
  CHECK(refuses(with_subint("TFORM5", "4J"), "DAT_SCL column does not hold plain floats"));
  CHECK(refuses(with_subint("TFORM5", "2D"), "DAT_SCL column has 2 values"));
  CHECK(refuses(without_column("DATA"), "no DATA column"));
  CHECK(refuses(without_column("DAT_FREQ"), "no DAT_FREQ column"));
  CHECK(refuses(with_centres({0.005, 0.025, 0.015}), "row 3 has OFFS_SUB 0.015"));
  CHECK(refuses(with_centres({0.005, NAN}), "row 2 has OFFS_SUB nan"));
  CHECK(refuses(with_centres({0.005, 0.015, 0.025, 0.035, 1000.005}), "over 100 times"));
  for (const char* start : {"TTYPE4  = ", "TTYPE4  = (", "TTYPE4  ='", "TTYPE4=", "TFORM4  = "}) {
    std::string bytes = small_psrfits().bytes();
    bytes.replace(bytes.find("TTYPE4"), 80, (start + std::string(80, 'x')).substr(0, 80));
    CHECK(refuses_all({bytes}, "damaged FITS header: an overlong value"));
  }
  for (const std::size_t size : {100, 2900, 5000}) {
    CHECK(refuses_all({small_psrfits().bytes().substr(0, size)}, "ends inside a FITS header"));
  }

  overrides.first_channel_mhz = 100.0;
  overrides.channel_step_mhz = 1.0;
  CHECK(open(without_column("DAT_FREQ")).shape().freq_mhz.back() == 103.0);
}

TEST_CASE_FIXTURE(RawFixture, "the name of a PSRFITS file is only a name") {
  Path deep = folder.path();
  for (int level = 0; level < 6; ++level) {
    deep /= std::string(200, 'd');
  }
  std::filesystem::create_directories(deep);
  for (const Path& path :
       {folder / "a.fits[1][col DATA]", folder / "b.fits+1", folder / "c(d).fits",
        folder / "e.fits.gz", folder / " f ", deep / "g.fits"}) {
    write_file(path, small_psrfits().bytes());
    CHECK(RawData({path}, {}, [](const std::string& line) { FAIL(line); }).shape().spectra == 50);
  }
}

TEST_CASE_FIXTURE(RawFixture, "a PSRFITS file may hold more than 2^32 spectra") {
  constexpr int kRowSpectra = 1 << 30;
  constexpr int kRows = 5;
  constexpr int kHeadBytes = 8 + 8 + 3 * 4;
  Psrfits file(1, 8, {0}, 1);
  file.subint.set("NSBLK", kRowSpectra).set("TFORM6", std::to_string(kRowSpectra) + "B");
  file.subint.set("NAXIS1", kHeadBytes + kRowSpectra).set("NAXIS2", kRows);
  {
    std::ofstream sparse(folder / "long.fits", std::ios::binary);
    sparse << file.bytes().substr(0, 5760);
    for (int row = 0; row < kRows; ++row) {
      sparse << pack({(row + 0.5) * kRowSpectra * kTestSampleTime_s, 1400.0}, {64, true, true})
             << pack({1.0, 0.0, 1.0}, {32, true, true});
      sparse.seekp(kRowSpectra - 1, std::ios::cur) << static_cast<char>(row);
    }
  }
  const RawData data({folder / "long.fits"}, {}, [](const std::string& line) { FAIL(line); });
  CHECK(data.shape().spectra == Index{kRows} * kRowSpectra);
  CHECK(read_values(data, {data.shape().spectra - 2, data.shape().spectra}) == Floats{0, 4});
}

}  // namespace stretto::test
