// Tests what the raw formats share: joining files, repairing floats, and reading any layout alike.
#include <doctest/doctest.h>
#include <sys/resource.h>

#include <cmath>
#include <future>
#include <random>

#include "support/raw_forms.hpp"
#include "unit/raw/raw_fixture.hpp"

namespace stretto::test {
namespace {

/// 10 spectra of 4 channels, all of one value.
Filterbank part(Index first_spectrum, double value = 0.0) {
  Filterbank file(4, 8, std::vector<double>(40, value));
  file.start_at_spectrum(first_spectrum);
  return file;
}

/// Reads the recorded spectra in pieces of random length, and counts the values that are wrong.
int count_wrong(const RawData& raw, const TrueObservation& truth, std::mt19937& random) {
  int wrong = 0;
  for (int first = 0; first < truth.spectra(); ++first) {
    int end = first;
    while (truth.recorded(end) && random() % 100 != 0) {
      ++end;
    }
    const std::vector<float> values = read_values(raw, {first, end});
    for (int i = 0; i < std::ssize(values); ++i) {
      wrong += values[i] != truth.value(first + i / truth.channels, i % truth.channels) ? 1 : 0;
    }
    first = std::max(first, end - 1);
  }
  return wrong;
}

std::vector<Range> gaps_of(const TrueObservation& truth) {
  std::vector<Range> gaps;
  for (int t = 0; t < truth.spectra(); ++t) {
    if (!truth.recorded(t) && truth.recorded(t - 1)) {
      gaps.push_back({t, t});
    }
    if (!truth.recorded(t)) {
      ++gaps.back().end;
    }
  }
  return gaps;
}

}  // namespace

TEST_CASE("an observation reads the same in any combination of forms") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const TrueObservation truth(random);
    for (int attempt = 0; attempt < 4; ++attempt) {
      const ScratchFolder folder;
      const WrittenForm form = write_random_form(truth, folder, random);
      INFO("seed ", seed, ": ", form.description);
      std::vector<Path> paths;
      paths.reserve(form.names.size());
      for (const std::string& name : form.names) {
        paths.push_back(folder / name);
      }
      RawOverrides overrides;
      overrides.is_signed = form.needs_signed_override ? std::optional(true) : std::nullopt;
      const RawData raw(paths, overrides, [](const std::string&) {});
      REQUIRE(raw.shape().spectra == truth.spectra());
      REQUIRE(raw.shape().gaps == gaps_of(truth));
      CHECK(raw.shape().freq_mhz.front() == truth.freq_mhz(0));
      CHECK(raw.observation().start.days() == kTestDay);
      CHECK(count_wrong(raw, truth, random) == 0);
    }
  }
}

TEST_CASE_FIXTURE(RawFixture, "files are put in time order, and the gaps between them listed") {
  overrides.start = Mjd{60000, 0.0};
  CHECK(open(part(45, 3), part(0, 1), part(10, 2)).shape().gaps == std::vector<Range>{{20, 45}});
  CHECK(raw->shape().spectra == 55);
  CHECK(read_values(*raw, {9, 11}) == Floats{1, 1, 1, 1, 2, 2, 2, 2});
  CHECK(spectrum(45) == Floats{3, 3, 3, 3});
  CHECK(warned("(25 spectra) after"));
  CHECK(raw->files()[2].path == folder / "0");
  CHECK(raw->files()[2].observation.start.seconds_since({60000, 0.0}) ==
        doctest::Approx(0.045).epsilon(1e-5));
  CHECK_THROWS_AS(spectrum(20), std::logic_error);
}

TEST_CASE_FIXTURE(RawFixture, "files that do not make one observation are refused") {
  const auto refuses_second = [this](const Filterbank& second, const std::string& cause) {
    return refuses_all({part(0).bytes(), second.bytes()}, cause);
  };
  const auto with = [](const std::string& key, const Filterbank::Value& value) {
    Filterbank file = part(10);
    file.keys.set(key, value);
    return file;
  };
  CHECK(refuses_second(part(0), "overlaps"));
  CHECK(refuses_second(part(9), "overlaps"));
  CHECK(refuses_second(part(2020), "over 100 times"));
  CHECK(refuses_second(with("nchans", 2), "the channels number 2 here and 4 there"));
  CHECK(refuses_second(with("nifs", 2), "polarisations"));
  CHECK(refuses_second(with("nbits", 4), "4-bit unsigned here and 8-bit unsigned there"));
  CHECK(refuses_second(with("signed", std::int8_t{-1}), "8-bit signed here"));
  CHECK(refuses_second(with("tsamp", 1.000001e-3), "sample time"));
  CHECK(refuses_second(with("fch1", 1400.01), "frequency in MHz"));
  CHECK(refuses_second(with("foff", 8.0), "rises here and falls there"));
  CHECK(refuses_second(with("telescope_id", 4), "Parkes here and GBT there"));
  CHECK(refuses_second(with("barycentric", 1), "barycentric"));
  CHECK(refuses_all({part(0).bytes(), Psrfits(4, 8, ramp(40), 10).bytes()}, "the format is"));
  open(part(0), with("source_name", "other"));
  CHECK(warned("its source is 'other'"));
  open(part(0), with("src_dej", 200030.0));
  CHECK(warnings.empty());
  open(part(0), with("src_raj", 120010.0));
  CHECK(warned("points over an arcminute"));
}

TEST_CASE_FIXTURE(RawFixture, "files of other beams or coherent DMs are not joined") {
  Psrfits first(4, 8, ramp(40), 10);
  first.primary.set("IBEAM", "1");
  Psrfits second = first;
  second.primary.set("STT_OFFS", 10 * kTestSampleTime_s);
  CHECK(open(first, second).shape().spectra == 20);
  second.primary.set("IBEAM", "2");
  CHECK(refuses_all({first.bytes(), second.bytes()}, "the beam is 2 here and 1 there"));
  second.primary.set("IBEAM", "1").set("CHAN_DM", 50.0);
  CHECK(refuses_all({first.bytes(), second.bytes()}, "within channels is 50"));
}

TEST_CASE_FIXTURE(RawFixture,
                  "more files than descriptors can be joined, with one line an oddity") {
  std::vector<std::string> files(200);
  for (int number = 0; number < 200; ++number) {
    files[number] = part(10 * number, number).bytes() + "x";
  }
  rlimit before{};
  REQUIRE(::getrlimit(RLIMIT_NOFILE, &before) == 0);
  const rlimit few{100, before.rlim_max};
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &few) == 0);
  Floats values;
  CHECK_NOTHROW(values = read_values(open_all(files), {0, 2000}));
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &before) == 0);
  REQUIRE(values.size() == 8000);
  CHECK(values.back() == 199);
  CHECK(std::ranges::count(warnings, '\n') == 1);
  CHECK(warned("(and in 199 more)"));
}

TEST_CASE_FIXTURE(RawFixture, "bad floats are replaced and counted, however they are read") {
  // The first channel steps from 10 to 50. The second is always bad, and the third is bad for a
  // while.
  constexpr int kSpectra = 2048;
  std::vector<double> values;
  Floats expected;
  for (int t = 0; t < kSpectra; ++t) {
    const float level = t < 1024 ? 10.0F : 50.0F;
    values.insert(values.end(), {level, NAN, t >= 500 && t < 1100 ? -INFINITY : 7.0});
    expected.insert(expected.end(), {level, 0.0F, 7.0F});
  }
  values[3 * 5] = NAN;
  values[3 * 2000] = 3e38;
  Filterbank file(3, 32, values);
  file.keys.set("foff", 8.0);
  const std::vector<Index> count = {kSpectra + 600 + 2};

  CHECK(read_values(open(file), {0, kSpectra}) == expected);
  CHECK(raw->replaced_samples() == count);

  open(file);
  const auto read_backwards = [this](int step) {
    Floats all(3 * kSpectra);
    for (int end = kSpectra; end > 0; end -= step) {
      const int first = std::max(0, end - step);
      std::ranges::copy(read_values(*raw, {first, end}), all.begin() + 3 * first);
    }
    return all;
  };
  auto other = std::async(std::launch::async, read_backwards, 7);
  CHECK(read_backwards(333) == expected);
  CHECK(other.get() == expected);
  CHECK(raw->replaced_samples() == count);
  raw->report_replacements([this](const std::string& line) { warnings += line; });
  CHECK(warned("replaced 2650 NaN"));
}

TEST_CASE_FIXTURE(RawFixture, "a file that shrinks while it is read is an input error") {
  open(part(0));
  std::filesystem::resize_file(folder / "0", raw->files()[0].header_bytes + 8);
  CHECK_THROWS_AS(spectrum(5), InputError);
}

TEST_CASE_FIXTURE(RawFixture, "damage to any byte of a header is read or refused, and no worse") {
  std::mt19937 random(1);
  Psrfits psrfits(4, 4, ramp(400, 16), 10, 2);
  psrfits.subint.set("ZERO_OFF", 7.5);
  int refused = 0;
  for (const std::string& good : {Filterbank(4, 8, ramp(40), 2).bytes(), psrfits.bytes()}) {
    for (int attempt = 0; attempt < 1500; ++attempt) {
      std::string bytes = good;
      for (int changes = 0; changes < 2;) {
        char& byte = bytes[random() % bytes.size()];
        if (byte != ' ' && (byte != '\0' || random() % 4 == 0)) {
          byte = static_cast<char>(random() % 2 == 0 ? '0' + random() % 10 : random());
          ++changes;
        }
      }
      try {
        const RawShape& shape = open_all({bytes}).shape();
        const Floats values = read_values(*raw, {shape.spectra - 1, shape.spectra});
        CHECK(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }));
      } catch (const InputError&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 300);
  CHECK(refused < 2700);
}

}  // namespace stretto::test
