#include "stretto/formats/raw/sigproc.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <fstream>
#include <random>

#include "unit/raw/raw_fixture.hpp"

namespace stretto::test {
namespace {

Filterbank small_filterbank() {
  return {4, 8, ramp(40)};
}

Filterbank with_key(const std::string& name, const Filterbank::Value& value) {
  Filterbank file = small_filterbank();
  file.keys.set(name, value);
  return file;
}

std::vector<double> noise(int count, double mean, double deviation) {
  std::mt19937 random(5);
  std::normal_distribution<double> normal(mean, deviation);
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return std::round(normal(random)); });
  return values;
}

SigprocHeader parse(const std::string& bytes) {
  return parse_sigproc_header(std::as_bytes(std::span(bytes)), "x.fil",
                              [](const std::string& warning) { FAIL(warning); });
}

}  // namespace

TEST_CASE("a formatted SIGPROC header parses to the same values") {
  SigprocHeader header;
  header.source_name = std::string(100, 's');
  header.telescope_id = 4;
  header.nchans = 3;
  header.nbits = 16;
  header.signed_key = -1;
  header.barycentric = true;
  header.tsamp_s = 64e-6;
  header.fchannel_mhz = {1500.0, 1400.0, 1350.0};
  header.refdm = 12.5;
  const std::string bytes = format_sigproc_header(header);
  const SigprocHeader parsed = parse(bytes + "data");
  CHECK(parsed.header_bytes == std::ssize(bytes));
  CHECK(parsed.source_name == std::string(80, 's'));
  CHECK(parsed.telescope_id == 4);
  CHECK(!parsed.machine_id);
  CHECK(parsed.signed_key == -1);
  CHECK(parsed.barycentric);
  CHECK(parsed.tsamp_s == 64e-6);
  CHECK(parsed.fchannel_mhz == header.fchannel_mhz);
  CHECK(parsed.refdm == 12.5);
}

TEST_CASE("every known SIGPROC key is passed without a warning, and every cut header refused") {
  Filterbank file(4, 8, {});
  for (const char* name : {"rawdatafile", "filename", "telescope", "obs_date", "obs_time"}) {
    file.keys.add(name, std::string(120, 'x'));
  }
  for (const char* name : {"nbeams", "ibeam", "nsamples", "barycentric", "pulsarcentric", "nbins",
                           "hdrlen", "orig_hdrlen", "new_hdrlen", "sampsize"}) {
    file.keys.add(name, 1);
  }
  for (const char* name : {"az_start", "za_start", "refdm", "period", "flux", "pb", "ecc", "asini",
                           "accel", "bandwidth", "fbottom", "ftop"}) {
    file.keys.add(name, 1.5);
  }
  file.keys.add("npuls", std::int64_t{1}).add("signed", std::int8_t{0}).add("nchans", 7);
  const std::string bytes = file.bytes();
  CHECK(parse(bytes).nchans == 7);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(parse(bytes.substr(0, size)), InputError);
  }
}

TEST_CASE_FIXTURE(RawFixture, "a plain filterbank is described and read") {
  const RawShape& shape = open(small_filterbank()).shape();
  CHECK(shape.layout == RawLayout{4, SampleType::u8, true, false});
  CHECK(shape.freq_mhz == std::vector<double>{1376.0, 1384.0, 1392.0, 1400.0});
  CHECK(shape.channel_width_mhz == 8.0);
  CHECK(shape.spectra == 10);
  CHECK(spectrum(1) == Floats{7, 6, 5, 4});
  CHECK(raw->observation().telescope == "GBT");
  CHECK(raw->observation().instrument == "BPSR");
  CHECK(raw->observation().ra_deg == 180.0);
  CHECK(raw->observation().beam_arcsec == doctest::Approx(534.6).epsilon(1e-3));
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(RawFixture, "a declination just south of the equator keeps its sign") {
  CHECK(open(with_key("src_dej", -1214.966)).observation().dec_deg ==
        doctest::Approx(-(12.0 / 60.0 + 14.966 / 3600.0)).epsilon(1e-12));
}

TEST_CASE_FIXTURE(RawFixture, "an unknown SIGPROC key of any type is skipped with a warning") {
  for (const Filterbank::Value& value :
       std::vector<Filterbank::Value>{{}, std::int8_t{1}, 3, 2.5, "some text"}) {
    Filterbank file = small_filterbank();
    file.keys.erase("nbits").add("odd\nkey", value).add("nbits", 8).add("last", value);
    open(file);
    CHECK(warned("unknown header key 'odd key'"));
    CHECK(warned("unknown header key 'last'"));
    CHECK(spectrum(9) == Floats{39, 38, 37, 36});
  }
}

TEST_CASE_FIXTURE(RawFixture, "signed = 1 is decided from the data, and can be overridden") {
  for (const int bits : {8, 16}) {
    for (const double mean : {0.0, 40.0, std::ldexp(1.0, bits - 1)}) {
      const std::vector<double> values = noise(4000, mean, 5.0);
      Filterbank file(4, bits, values);
      file.keys.set("signed", std::int8_t{1}).set("foff", 8.0);
      overrides = {};
      CHECK(read_values(open(file), {0, 1000}) == Floats(values.begin(), values.end()));
      CHECK(warned(mean == 0.0 ? "look signed" : "look unsigned"));

      overrides.is_signed = mean != 0.0;
      CHECK((sample_bias(open(file).shape().layout.type) != 0) == (mean != 0.0));
      CHECK(warnings.empty());
    }
  }
}

TEST_CASE_FIXTURE(RawFixture,
                  "samples that belie the header's sign are read by it, with a warning") {
  Filterbank file(4, 8, noise(4000, 0.0, 20.0));
  CHECK(open(file).shape().layout.type == SampleType::u8);
  CHECK(warned("but they look signed"));
  file = Filterbank(4, 8, noise(4000, 128.0, 20.0));
  open(file);
  CHECK(warnings.empty());
  file.keys.set("signed", std::int8_t{-1});
  open(file);
  CHECK(warned("but they look unsigned"));
}

TEST_CASE_FIXTURE(RawFixture, "the first two IFs are summed as integers, or one is picked") {
  const Filterbank file(2, 8, {200, 201, 210, 211, 5, 6}, 3);
  CHECK(open(file).shape().layout.type == SampleType::u16);
  CHECK(spectrum(0) == Floats{412, 410});
  CHECK(warned("first two are summed"));
  overrides.polarisation = 2;
  open(file);
  CHECK(spectrum(0) == Floats{6, 5});
  CHECK(warnings.empty());
  overrides.polarisation = 3;
  CHECK(refuses(file, "has no polarisation 3"));
}

TEST_CASE_FIXTURE(RawFixture, "an uneven frequency table is used as it stands") {
  Filterbank file = small_filterbank();
  file.use_frequency_table({1500.0, 1490.0, 1300.0, 1290.0});
  CHECK(open(file).shape().freq_mhz == std::vector<double>{1290.0, 1300.0, 1490.0, 1500.0});
  CHECK(raw->shape().channel_width_mhz == 10.0);
  CHECK(warned("unevenly spaced"));
  overrides.first_channel_mhz = 1600.0;
  CHECK(open(file).shape().freq_mhz.front() == 1390.0);
}

TEST_CASE_FIXTURE(RawFixture, "a filterbank that ends inside a spectrum gives the whole ones") {
  Filterbank file = small_filterbank();
  file.data.pop_back();
  CHECK(open(file).shape().spectra == 9);
  CHECK(warned("its 9 whole spectra are read, and the last 3 bytes are not"));
}

TEST_CASE_FIXTURE(RawFixture, "doubtful SIGPROC values are read with a warning") {
  open(with_key("data_type", 6));
  CHECK(warned("sub-bands"));
  open(with_key("data_type", 77));
  CHECK(warned("data_type 77 is unknown"));
  CHECK(open(with_key("src_raj", NAN)).observation().ra_deg == 0.0);
  CHECK(warned("not a position"));
  Filterbank four_bits(4, 4, {1, 2, 3, 15});
  four_bits.keys.set("signed", std::int8_t{-1});
  open(four_bits);
  CHECK(spectrum(0) == Floats{15, 3, 2, 1});
  CHECK(warned("4-bit samples are unsigned"));
  overrides.ignore_scales = true;
  overrides.is_signed = true;
  open(Filterbank(4, 32, ramp(8)));
  CHECK(warned("no weights, scales or offsets"));
  CHECK(warned("--signedness changes nothing"));
}

TEST_CASE_FIXTURE(RawFixture, "an impossible filterbank is refused with the cause") {
  CHECK(refuses_all({""}, "is empty"));
  CHECK(refuses_all({"just some text"}, "neither a SIGPROC nor a FITS header"));
  CHECK(refuses_all({"\x1f\x8b\x08 and so on"}, "is compressed"));
  CHECK(refuses_all({std::string("\0\0\0\x0cHEADER_START", 16)}, "big-endian"));
  CHECK(refuses_all({small_filterbank().bytes().substr(0, 100)}, "ends inside its header"));
  CHECK(refuses(Filterbank(4, 8, ramp(3)), "holds no whole spectrum"));
  CHECK(refuses(with_key("nchans", 0), "claims 0 channels"));
  CHECK(refuses(with_key("nchans", kMaxChannels + 1), "claims 262145 channels"));
  CHECK(refuses(with_key("nifs", -1), "claims -1 polarisations"));
  CHECK(refuses(with_key("nbits", 12), "claims 12 bits"));
  CHECK(refuses(with_key("tsamp", 0.0), "sample time of 0 s"));
  CHECK(refuses(with_key("tsamp", NAN), "sample time of nan s"));
  CHECK(refuses(with_key("tstart", 1e300), "not an MJD"));
  CHECK(refuses(with_key("fch1", 10.0), "no usable frequencies"));
  CHECK(refuses(with_key("foff", 0.0), "neither rise nor fall"));
  CHECK(refuses(with_key("data_type", 3), "folded profiles"));
  CHECK(refuses(with_key("data_type", 5), "Fourier spectrum"));
  CHECK(refuses(with_key("source_name", std::string(5000, 'x')), "the limit is 4096"));

  Filterbank file = with_key("nchans", 1);
  file.keys.set("data_type", 2);
  CHECK(refuses(file, "dedispersed time series"));
  file = small_filterbank();
  file.use_frequency_table({1500.0, 1490.0});
  CHECK(refuses(file, "2 entries for 4 channels"));
  file.use_frequency_table({1495.0, 1470.0});
  CHECK(refuses(file, "neither rise nor fall"));
  overrides.format = RawFormat::psrfits;
  CHECK(refuses(small_filterbank(), "is a SIGPROC file"));
}

TEST_CASE_FIXTURE(RawFixture, "a SIGPROC header may be long, but not endless") {
  std::vector<double> freq_mhz(kMaxChannels);
  std::iota(freq_mhz.begin(), freq_mhz.end(), 100.0);
  Filterbank file(kMaxChannels, 1, std::vector<double>(kMaxChannels));
  file.use_frequency_table(freq_mhz);
  CHECK(open(file).shape().freq_mhz == freq_mhz);

  std::string endless = small_filterbank().bytes();
  endless.replace(endless.find("HEADER_END"), 10, "HEADER_XXX");
  CHECK(refuses_all({endless + std::string(kMaxSigprocHeaderBytes, 'x')}, "limit of 8 MiB"));
}

TEST_CASE_FIXTURE(RawFixture, "overrides replace a header's values, however wrong") {
  Filterbank file = small_filterbank();
  file.keys.set("fch1", 0.0).set("foff", 0.0).set("tstart", NAN).set("src_raj", 9e9);
  overrides.telescope = "Parkes";
  overrides.ra_deg = 10.0;
  overrides.start = Mjd{60000, 0.25};
  overrides.first_channel_mhz = 300.0;
  overrides.channel_step_mhz = 2.0;
  const Observation& observation = open(file).observation();
  CHECK(observation.telescope == "Parkes");
  CHECK(observation.ra_deg == 10.0);
  CHECK(observation.dec_deg == 20.0);
  CHECK(observation.start.days() == 60000.25);
  CHECK(raw->shape().freq_mhz == std::vector<double>{300.0, 302.0, 304.0, 306.0});
  CHECK(spectrum(0) == Floats{0, 1, 2, 3});
  CHECK(warnings.empty());

  overrides.invert_band = true;
  CHECK(open(file).shape().freq_mhz.front() == 300.0);
  CHECK(spectrum(0) == Floats{3, 2, 1, 0});
}

TEST_CASE_FIXTURE(RawFixture, "a filterbank may hold more than 2^32 spectra") {
  const Index last = (Index{1} << 32) + 5;
  const std::string header = Filterbank(4, 8, {}).bytes();
  {
    std::ofstream sparse(folder / "long.fil", std::ios::binary);
    sparse << header;
    sparse.seekp(std::ssize(header) + 4 * last) << pack({1, 2, 3, 4}, {});
  }
  const RawData data({folder / "long.fil"}, {}, [](const std::string& line) { FAIL(line); });
  CHECK(data.shape().spectra == last + 1);
  CHECK(read_values(data, {last - 1, last + 1}) == Floats{0, 0, 0, 0, 4, 3, 2, 1});
}

}  // namespace stretto::test
