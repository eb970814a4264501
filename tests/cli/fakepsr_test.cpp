#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/formats/raw/sigproc.hpp"
#include "stretto/formats/series/inf.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/process.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

using doctest::Approx;

Words fakepsr(const std::string& arguments) {
  return words_of("fakepsr " + arguments);
}

/// [pulsar][column]
std::vector<std::vector<double>> parse_truth(const std::string& text) {
  std::vector<std::vector<double>> rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) {
      std::istringstream numbers(line);
      rows.emplace_back(std::istream_iterator<double>(numbers), std::istream_iterator<double>());
    }
  }
  return rows;
}

void no_warning(const std::string& warning) {
  FAIL_CHECK(warning);
}

TEST_CASE("fakepsr writes the filterbank that its options describe, on any number of threads") {
  const ScratchFolder folder;
  const std::string options =
      "-nsamp 50001 -dt 1e-4 -nchan 100 -fctr 350 -bw 50 -nbits 16 -signed -seed 7 -source J0000 "
      "-mjd 58000.5 -period 0.01 -dm 5 -snr 900 -duty 0.1 -phase 0.3 -accel 1e4 -jerk 500 "
      "-pulsar period=0.2,dm=9,pb=60,asini=0.1,orbphase=0.4 -hum freq=50,snr=70 "
      "-pulse time=1,dm=20,width=0.002,snr=30 -burst time=2 -drift rms=0.5,timescale=0.3 "
      "-badband low=330,high=335 -badband low=360,high=361,rms=2,period=0.1";
  run_ok(folder, fakepsr(options + " -ncpus 1 -o one.fil"));
  run_ok(folder, fakepsr(options + " -ncpus 3 -o three.fil"));
  const std::string file = read_file(folder / "one.fil");
  CHECK((file == read_file(folder / "three.fil")));

  const SigprocHeader header = read_sigproc_header(InputFile(folder / "one.fil"), no_warning);
  CHECK(header.source_name == "J0000");
  CHECK(header.nchans == 100);
  CHECK(header.nbits == 16);
  CHECK(header.signed_key == -1);
  CHECK(header.tstart_mjd == 58000.5);
  CHECK(header.tsamp_s == 1e-4);
  CHECK(header.fch1_mhz == 374.75);
  CHECK(header.foff_mhz == -0.5);

  const SimulatedFilterbank expected(
      make_raw_shape({100, SampleType::i16, true}, 325.0, 50.0, 1e-4, 50001),
      {{{0.01, 5.0, 0.1, 900.0, 0.3, 1e4, 500.0},
        {.period_s = 0.2, .dm = 9.0, .orbit = CircularOrbit{60.0, 0.1, 0.4}},
        {.period_s = 0.02, .duty_cycle = 0.3, .snr = 70.0}},
       7,
       true,
       {{1.0, 20.0, 0.002, 30.0}, {.time_s = 2.0}},
       {{330.0, 335.0}, {360.0, 361.0, 2.0, 0.1}},
       {0.5, 0.3}});
  std::string samples(std::size_t{50001} * 200, '\0');
  expected.read({0, 50001}, std::as_writable_bytes(std::span(samples)));
  CHECK((file.substr(header.header_bytes) == samples));
}

TEST_CASE("fakepsr -ascending puts the lowest channel first") {
  const ScratchFolder folder;
  run_ok(folder, fakepsr("-nsamp 10 -nchan 8 -fctr 104 -bw 8 -nbits 1 -ascending -o a.fil"));
  const InputFile file(folder / "a.fil");
  const SigprocHeader header = read_sigproc_header(file, no_warning);
  CHECK(header.fch1_mhz == 100.5);
  CHECK(header.foff_mhz == 1.0);
  CHECK(file.size() == header.header_bytes + 10);
}

/// [spectrum][channel], from the lowest channel.
std::vector<std::vector<float>> read_spectra(const Path& path) {
  const RawData data({path}, {}, no_warning);
  const RawLayout& layout = data.shape().layout;
  std::vector<std::vector<float>> spectra(data.shape().spectra,
                                          std::vector<float>(layout.channels));
  std::vector<std::byte> packed(layout.spectrum_bytes());
  for (Index t = 0; t < std::ssize(spectra); ++t) {
    data.read({t, t + 1}, packed);
    unpack_spectrum(layout, packed, spectra[t]);
  }
  return spectra;
}

struct Moments {
  double mean = 0.0;
  double rms = 0.0;
};

Moments moments(std::span<const std::vector<float>> spectra, int channel) {
  double sum = 0.0;
  double squares = 0.0;
  for (const std::vector<float>& spectrum : spectra) {
    sum += spectrum[channel];
    squares += std::pow(spectrum[channel], 2);
  }
  const auto count = static_cast<double>(spectra.size());
  return {sum / count, std::sqrt(squares / count - std::pow(sum / count, 2))};
}

TEST_CASE("fakepsr's PSRFITS holds the samples and the description that its filterbank does") {
  const ScratchFolder folder;
  for (const std::string bits : {"1", "2", "4 -ascending", "8", "8 -signed"}) {
    INFO(bits);
    const std::string options =
        "-nsamp 640 -nchan 16 -period 0.01 -dm 9 -snr 90 -mjd 58000.3 -source J0'1 -nbits " + bits;
    run_ok(folder, fakepsr(options + " -o x.fil"));
    run_ok(folder, fakepsr(options + " -nsblk 64 -o x.fits"));
    CHECK((read_spectra(folder / "x.fits") == read_spectra(folder / "x.fil")));
    const RawData fits({folder / "x.fits"}, {}, no_warning);
    const RawData filterbank({folder / "x.fil"}, {}, no_warning);
    CHECK(fits.shape().freq_mhz == filterbank.shape().freq_mhz);
    CHECK(fits.shape().sample_time_s == 64e-6);
    CHECK(fits.observation().source == "J0'1");
    CHECK(std::abs(fits.observation().start.seconds_since(filterbank.observation().start)) < 1e-6);
    CHECK(read_file(folder / "x.fits").size() % 2880 == 0);
  }
  std::string real = read_file(folder / "x.fits");
  real.replace(real.find("made by fakepsr"), 15, "from a receiver");
  write_file(folder / "x.fits", real);
  CHECK(run(folder, fakepsr("-nsamp 2048 -o x.fits")).status == 4);
  CHECK((read_file(folder / "x.fits") == real));
}

TEST_CASE("fakepsr's bandpass and polarisations leave a pulse its S/N") {
  const ScratchFolder folder;
  for (const auto& [form, count] :
       {std::pair{"-o x.fil", 1}, {"-scaled -o x.fits", 1}, {"-npol 2 -o x.fits", 2}}) {
    INFO(form);
    run_ok(folder, fakepsr(std::string("-nsamp 8192 -dt 1e-3 -nchan 10 -rolloff 10 "
                                       "-burst time=7,width=0.3,snr=200 ") +
                           form));
    const auto spectra = read_spectra(folder / (contains(form, "fits") ? "x.fits" : "x.fil"));
    for (const auto& [channel, gain] : {std::pair{0, 0.155}, {4, 0.977}, {8, 0.324}}) {
      const Moments noise = moments(std::span(spectra).first(6000), channel);
      CHECK(noise.mean / (128.0 * count * gain) == Approx(1.0).epsilon(0.01));
      CHECK(noise.rms / (16.0 * std::sqrt(count) * gain) == Approx(1.0).epsilon(0.03));
      // The area of a Gaussian whose S/N in one of ten channels is 200 / sqrt(10).
      const double area =
          2000.0 * (moments(std::span(spectra).subspan(6000, 2000), channel).mean - noise.mean);
      CHECK(area / noise.rms == Approx(200.0 * std::sqrt(0.2 * 1.7725 * 127.4)).epsilon(0.1));
    }
  }
}

TEST_CASE("fakepsr confines a burst to its band, and a bad band to half of each cycle") {
  const ScratchFolder folder;
  run_ok(folder, fakepsr("-nsamp 4000 -dt 1e-3 -nchan 10 -fctr 105 -bw 10 -nbits 32 -nonoise "
                         "-burst time=1,width=0.01,snr=30,low=102,high=104 "
                         "-badband low=108,high=109,rms=2,cycle=2 -o x.fil"));
  const auto spectra = read_spectra(folder / "x.fil");
  for (int channel = 0; channel < 8; ++channel) {
    const Moments own = moments(spectra, channel);
    const double energy = 4000.0 * (own.rms * own.rms + own.mean * own.mean);
    CHECK(energy == Approx(channel == 2 || channel == 3 ? 450.0 : 0.0).epsilon(1e-3));
  }
  for (int second = 0; second < 4; ++second) {
    CHECK(moments(std::span(spectra).subspan(1000 * second, 1000), 8).rms ==
          Approx(second % 2 == 0 ? 2.0 : 0.0).epsilon(0.05));
  }
}

TEST_CASE("fakepsr writes a time series with its .inf, and prints the truth") {
  const ScratchFolder folder;
  const Outcome outcome = run_ok(
      folder, fakepsr("-nsamp 100000 -dt 1e-3 -dm 12.5 -period 0.02 -accel 599.584916 -nonoise "
                      "-pulsar period=0.5,snr=3 -o s.dat"));
  CHECK(folder.names() == std::vector<std::string>{"s.dat", "s.inf"});
  const Inf inf = read_inf(folder / "s.inf", no_warning).inf;
  CHECK(inf.samples == 100000);
  CHECK(inf.sample_time_s == 1e-3);
  CHECK(inf.dm() == 12.5);

  double energy = 0.0;
  for (const double value : read_floats(folder / "s.dat")) {
    energy += value * value;
  }
  CHECK(energy == Approx(20 * 20 + 3 * 3).epsilon(0.03));

  const std::vector<std::vector<double>> expected = {
      {1, 20.0, 50.0, 12.5, 20.0, 5000.0, 1.0, 0.0, 599.5849},
      {2, 500.0, 2.0, 12.5, 3.0, 200.0, 0.0, 0.0, 0.0}};
  CHECK(parse_truth(outcome.out) == expected);
}

std::vector<double> two_bit_noise(Index count) {
  std::vector<float> noise(count);
  SimulatedSeries(count, 1.0, {}).read(0, 0, noise);
  std::vector<double> levels(count);
  std::ranges::transform(noise, levels.begin(), [](double value) {
    return std::clamp(std::floor(value + 2.0), 0.0, 3.0);
  });
  return levels;
}

TEST_CASE("fakepsr --into keeps a filterbank's header, and never replaces its input") {
  const ScratchFolder folder;
  Filterbank original(16, 2, two_bit_noise(Index{16} * 8192));
  original.keys.set("az_start", 12.5);
  write_file(folder / "in.fil", original.bytes());
  const std::string marked = original.bytes().replace(0, 16, kSimulatedFilterbankStart);
  for (int rerun = 0; rerun < 2; ++rerun) {
    run_ok(folder, fakepsr("--into in.fil -o same.fil"));
    CHECK((read_file(folder / "same.fil") == marked));
  }
  CHECK(run(folder, fakepsr("--into same.fil -o in.fil")).status == 4);

  std::filesystem::create_symlink("in.fil", folder / "link.fil");
  for (const std::string arguments : {"--into in.fil -o ./in.fil", "--into link.fil -o in.fil"}) {
    const Outcome outcome = run(folder, fakepsr("-period 0.1 " + arguments));
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "would replace it"));
  }
  CHECK((read_file(folder / "in.fil") == original.bytes()));
  CHECK(contains(run_ok(folder, fakepsr("--into in.fil -burst time=1,snr=500 -o bright.fil")).err,
                 "saturate"));
}

TEST_CASE("fakepsr --into makes a filterbank of PSRFITS, in which a search finds the pulsar") {
  const ScratchFolder folder;
  Psrfits original(16, 2, two_bit_noise(Index{16} * 16384), 512);
  original.drop_row(5);
  original.primary.set("TELESCOP", "PARKES").set("RA", "05:34:59.99").set("DEC", "-00:30:52.1");
  write_file(folder / "in.fits", original.bytes());
  run_ok(folder, fakepsr("--into in.fits -period 0.0371 -dm 200 -snr 25 -o out.fil"));

  const RawData before({folder / "in.fits"}, {}, [](const std::string&) {});
  const RawData after({folder / "out.fil"}, {}, no_warning);
  CHECK(after.shape().layout.type == SampleType::u2);
  CHECK(after.shape().freq_mhz == before.shape().freq_mhz);
  CHECK(after.shape().spectra == before.shape().spectra);
  CHECK(after.shape().sample_time_s == before.shape().sample_time_s);
  CHECK(after.observation().telescope == "Parkes");
  CHECK(after.observation().source == before.observation().source);
  CHECK(after.observation().ra_deg == Approx(before.observation().ra_deg).epsilon(1e-9));
  CHECK(after.observation().dec_deg == Approx(before.observation().dec_deg).epsilon(1e-9));
  CHECK(std::abs(after.observation().start.seconds_since(before.observation().start)) < 1e-6);

  run_ok(folder, {"dedisp", "-nobary", "-lodm", "200", "-numdms", "1", "-o", "s", "out.fil"});
  const std::string summary = run_ok(folder, {"accelsearch", "-zmax", "0", "s_DM200.00.dat"}).out;
  CHECK(std::stod(summary.substr(summary.find("period ") + 7)) == Approx(37.1).epsilon(1e-3));
}

TEST_CASE("fakepsr refuses options that would have no effect or make no sense") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "-o NAME.fil"},
      {"-o x.txt", "-o NAME.fil"},
      {"-o x.fil -snr 10", "needs a period"},
      {"-o x.fil -dm 10", "needs a period"},
      {"-o x.fil -period 1e-4", "under two samples"},
      {"-o x.fil -period 1 -pb 100", "both pb and asini"},
      {"-o x.fil -period 1 -pb 1 -asini 1", "more slowly than light"},
      {"-o x.fil -pulsar period=1,colour=2", "colour"},
      {"-o x.fil -pulsar period=1s", "must be a number"},
      {"-o x.fil -pulsar period=nan", "must be a number"},
      {"-o x.fil -pulsar period=1,period=2", "twice"},
      {"-o x.fil -nbits 2 -nchan 5", "whole bytes"},
      {"-o x.fil -nbits 4 -signed", "8 or 16"},
      {"-o x.fil -npol 2", "NAME.fits"},
      {"-o x.fits -scaled", "-rolloff"},
      {"-o x.fits -nbits 16", "up to 8 bits"},
      {"-o x.fits -nsamp 3000", "whole subints of 2048"},
      {"-o x.fits -source Pulsär", "ASCII"},
      {"-o x.fil -nbits 2 -rolloff 3", "cannot hold a bandpass"},
      {"-o x.fil -burst time=1,low=10,high=20", "no channel"},
      {"-o x.dat -burst time=1,low=1300", "no channels"},
      {"-o x.fil -fctr 100", "0 MHz"},
      {"-o x.fil -pulse dm=3", "needs time"},
      {"-o x.fil -pulse time=100", "outside the observation"},
      {"-o x.fil -burst time=1,dm=3", "dm=3"},
      {"-o x.fil -badband low=100,high=200", "no channel"},
      {"-o x.fil -drift rms=1 -drift rms=2", "once"},
      {"-o x.dat -pulse time=1,dm=3", "one DM"},
      {"-o x.dat -badband low=1300,high=1400", "no channels"},
      {"-o x.fil a.fil", "after --into"},
      {"-o x.fil -invert", "need --into"},
      {"-o x.dat --into a.fil", "-o NAME.fil"},
      {"-o x.fil --into a.fil -nchan 8", "-nchan does not go with --into"},
      {"-o x.dat -nbits 8", "for filterbanks"},
      {"-o x.dat -nsamp 101", "even"},
      {"-o x.dat -pulsar period=1,dm=3", "one DM"}};
  const ScratchFolder folder;
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run(folder, fakepsr(arguments));
    const std::string context = arguments + " -> " + outcome.err;
    CHECK_MESSAGE(outcome.status == 2, context);
    CHECK_MESSAGE(contains(outcome.err, cause), context);
  }
  const Outcome outcome = run(folder, fakepsr("-o missing/x.fil"));
  CHECK(outcome.status == 4);
  CHECK(contains(outcome.err, "missing/x.fil"));
  CHECK(folder.names().empty());
}

}  // namespace
}  // namespace stretto::test
