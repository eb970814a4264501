#include <doctest/doctest.h>

#include <cmath>
#include <cstring>
#include <random>

#include "stretto/candidates/sifting.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "support/candidates.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

const WarningHandler kNoWarnings = [](const std::string& message) { FAIL_CHECK(message); };

std::string text_of(const std::vector<FourierCandidate>& candidates) {
  return format_accel_text(candidates, make_search_inf(12.5));
}

std::vector<FourierCandidate> parse(const std::string& text) {
  return parse_accel_text(text, "x_ACCEL_0", kNoWarnings).candidates;
}

std::string error_of(const std::string& text) {
  try {
    parse(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t at = text.find(from);
  REQUIRE_MESSAGE(at != std::string::npos, from);
  return text.replace(at, from.size(), to);
}

template <class T>
T field(const std::string& bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

/// Writes the four files of a search that found `candidates`.
void write_search(const Path& accel, const std::vector<FourierCandidate>& candidates,
                  const Path& input = "x.dat") {
  const InfFile inf = make_search_inf(12.3456789);
  AccelSettings settings;
  settings.zmax = 0;
  settings.sigma = 3.0;
  const AccelPlan plan = plan_accel_search(settings, {{0, 32768}, inf.inf.duration_s()},
                                           std::make_shared<TemplateBank>(0, 0, 1));
  write_accel_files(accel, {input, inf, &plan, {candidates, candidates}, {"1", {input}, "", ""}});
}

}  // namespace

TEST_CASE("ACCEL text has PRESTO's columns") {
  FourierCandidate candidate = make_candidate(2345.25, std::vector(8, 19.5), 3.0);
  candidate.sigma = 15.04;
  candidate.power = 156.09;
  candidate.coherent_power = 1030.21;
  candidate.fits[1] = {4690.601, 6.44, 0.0, 5.54e6, 2.8e5, 19.47, 0.02, 0.544, 0.999};
  const std::string text = text_of({candidate});
  const std::vector<std::string_view> lines = split_lines(text);
  CHECK(lines[1].starts_with("Cand  Sigma  Power    Power    Harm        (ms)             (Hz)  "));
  CHECK(lines[2] == std::string(156, '-'));
  CHECK(lines[3] ==
        "1     15.04  156.09  1030.21    8       27.9441(7)        35.786(1)       2345.250(63)  "
        "    0.00070(6)      3.00(25)    5.85(49)x10^3     ");
  CHECK(lines[8] == std::string(168, '-'));
  CHECK(lines[9].starts_with(" 1     1     "));
  CHECK(lines[10] ==
        "       2     5.79      19.5(6.2)      5.54e+06       4690.601(88)        4690.50       "
        "6.44(69)      6.00       0.02(16)     0.544(46)   0.999(72)    ");
  CHECK(text.ends_with("\n\n\n" + make_search_inf(12.5).text));
}

TEST_CASE("ACCEL text of a jerk search has PRESTO's columns for w, which read back") {
  FourierCandidate candidate = make_candidate(9839.5, {59.0, 9.8}, 16.0);
  candidate.w = 150.0;
  candidate.fits[1] = {19679.13, 31.5, 315.0, 9.21, 0.94, 9.8, 0.22, 0.422, 1.018};
  const std::string text = format_accel_text({&candidate, 1}, make_search_inf(12.5), true);
  const std::vector<std::string_view> lines = split_lines(text);
  CHECK(contains(std::string(lines[0]), "FFT 'z'      FFT 'w'         Accel"));
  CHECK(lines[2] == std::string(169, '-'));
  CHECK(contains(std::string(lines[3]), "16.0(1.0)     150(10)  "));
  CHECK(lines[8] == std::string(193, '-'));
  CHECK(contains(std::string(lines[10]),
                 "31.50(93)     32.00     315.0(5.9)    300.00      0.22(23)"));
  const FourierCandidate read = parse_accel_text(text, "x", kNoWarnings).candidates.at(0);
  CHECK(read.w == 150.0);
  CHECK(read.fits.at(1).w == 315.0);
}

TEST_CASE("ACCEL text reads back to the precision printed, however large the values") {
  std::mt19937_64 engine(1);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  };
  std::vector<FourierCandidate> written;
  for (int i = 0; i < 300; ++i) {
    std::vector<double> powers(1 << (i % 6));
    for (double& power : powers) {
      power = std::pow(10.0, uniform(-9, 14));
    }
    const auto h = static_cast<double>(powers.size());
    written.push_back(make_candidate(std::ceil(std::pow(10.0, uniform(0, 10))) / (2 * h), powers,
                                     std::round(uniform(-600, 600)) * 2 / h));
  }
  const std::vector<FourierCandidate> read = parse(text_of(written));
  REQUIRE(read.size() == written.size());
  for (std::size_t i = 0; i < read.size(); ++i) {
    CHECK(std::abs(read[i].r - written[i].r) < 0.0051);
    CHECK(std::abs(read[i].z - written[i].z) < 0.0051);
    CHECK(std::abs(read[i].sigma - written[i].sigma) < 0.0051);
    CHECK(std::abs(read[i].power - written[i].power) < 0.0051 + 1e-15 * written[i].power);
    for (int k = 0; k < written[i].harmonics; ++k) {
      const HarmonicFit& fit = written[i].fits[k];
      CHECK(std::abs(read[i].fits.at(k).power - fit.power) < 0.051 * fit.power_error());
      CHECK(std::abs(read[i].fits.at(k).r - fit.r) < 0.051 * fit.r_error() + 1e-14 * fit.r);
    }
  }
}

TEST_CASE("a harmonic with no power has infinite errors, and still reads back") {
  FourierCandidate candidate = make_candidate(100.25, {50.0, 0.0});
  candidate.fits[1].purity = 0.0;
  const std::string text = text_of({candidate});
  CHECK(contains(text, "200.50(inf)"));
  CHECK_FALSE(contains(text, "nan"));
  CHECK(parse(text).at(0).fits.at(1).power == 0.0);
  CHECK(field<float>(format_cand({{make_candidate(9.0, {0.0})}}), 52) == 0.0F);
}

TEST_CASE("a note in the .inf is never taken for a row") {
  InfFile inf = make_search_inf(1.0);
  inf.text += "2 polns\n 8 bits\n";
  const std::string text = format_accel_text({}, inf);
  CHECK(text.ends_with("\n    2 polns\n     8 bits\n"));
  CHECK(parse(text).empty());
}

TEST_CASE("cells that PRESTO has cut are read") {
  const std::string text = text_of({make_candidate(100.0, {2.5e7})});
  for (const char* cut : {"x10^", "x10", "x"}) {
    CHECK(parse(replaced(text, "2.50000(71)x10^7", std::string("2.50000(71)") + cut))
              .at(0)
              .fits.at(0)
              .power == doctest::Approx(2.5e7));
  }
  CHECK(parse(replaced(text, "100.00(50)", "100.00(5")).at(0).r == 100.0);
  CHECK(std::isnan(parse(replaced(text, "1.00000(14)", "0.1(1.6)x10")).at(0).fits[0].phase_rad));
}

TEST_CASE("the columns of a jerk search are read") {
  const std::string text =
      "  Summed Coherent  FFT 'w'\nCand\n-----\n"
      "1 9.5 80.1 90.2 1 10.0(1) 100.0(1) 6553.50(50) 0.001(1) 4.0(2.0) -4.0(2.0)x1 1.0(1.0)\n\n"
      "  Raw  FFT 'w'\nCand\n-----\n"
      " 1 1 9.1 44(9) 619 6553.48(12) 6553.50 4.1(5) 4.00 -37.5(2.9) -40.00 4.3(1) 0.49(6) "
      "1.0(1)\n";
  const FourierCandidate candidate = parse(text + make_search_inf(1.0).text).at(0);
  CHECK(candidate.w == -40.0);
  CHECK(candidate.fits.at(0).w == -37.5);
  CHECK(candidate.fits.at(0).phase_rad == 4.3);
}

TEST_CASE("damaged ACCEL text is refused, with the line") {
  const std::string text = text_of({make_candidate(100.0, {60, 20}), make_candidate(731, {50})});
  CHECK(error_of(replaced(text, "100.00(25)", "1oo.00(25)")) ==
        "x_ACCEL_0: line 4: r is '1oo.00(25)', not a number");
  CHECK(error_of(replaced(text, "\n2    ", "\n3    ")) ==
        "x_ACCEL_0: line 5: expected candidate 2");
  CHECK(contains(error_of(""), "did not finish"));
  // A truncated file must never be read as a shorter list, or without its DM.
  for (std::size_t size = 0; size < text.find("Dispersion measure"); size += 7) {
    CHECK(error_of(text.substr(0, size)).starts_with("x_ACCEL_0: "));
  }
}

TEST_CASE("a .cand has PRESTO's layout, with zeros for padding") {
  const std::string bytes = format_cand({{make_candidate(100.25, {50.0, 8.0}, -3.0)}});
  REQUIRE(bytes.size() == 88);
  CHECK(field<double>(bytes, 0) == 100.25);
  CHECK(field<float>(bytes, 8) == 0.25F);
  CHECK(field<int>(bytes, 12) == 0);
  CHECK(field<double>(bytes, 16) == -3.0);
  CHECK(field<int>(bytes, 28) == 0);
  CHECK(field<float>(bytes, 40) == 10.0F);
  CHECK(field<float>(bytes, 44) == 50.0F);
  CHECK(field<float>(bytes, 48) == 10.0F);
  CHECK(field<float>(bytes, 52) == doctest::Approx(9.7439).epsilon(1e-5));
  CHECK(field<float>(bytes, 56) == 150.0F);
  CHECK(field<float>(bytes, 84) == 3.0F);
  CHECK(parse_cand(bytes, "x.cand").at(0).harmonics == 2);
  CHECK_THROWS_AS(parse_cand(bytes.substr(1), "x.cand"), InputError);
  CHECK_THROWS_AS(parse_cand(std::string(88, 'x'), "x.cand"), InputError);
}

TEST_CASE("a .txtcand has PRESTO's layout") {
  FourierCandidate candidate = make_candidate(100.0625, std::vector(8, 10.0), -0.25);
  candidate.sigma = 8.5;
  const std::string text = format_txtcand({{candidate}}, 50.0);
  CHECK(text == "80.00    8.5000   8   100.0625        2.001250000     -0.2500    0.0000    \n");
  CHECK(parse_txtcand(text, "x").at(0).r == 100.0625);
}

TEST_CASE("the JSON is read in place of the text only while the two belong together") {
  const ScratchFolder folder;
  const Path accel = folder / "x_ACCEL_0";
  write_search(accel, {make_candidate(100.5, {100.0 / 3})}, "caf\xE9 \"1\"\n.dat");
  std::string warning;
  const auto read = [&] {
    return read_accel_files(accel, [&](const std::string& message) { warning = message; });
  };

  SUBCASE("as written, or saved by Windows, or with the text gone") {
    CHECK(read().candidates.at(0).fits.at(0).power == 100.0 / 3);
    CHECK(read().series.dm == 12.3456789);
    CHECK(contains(read_file(folder / "x_ACCEL_0.json"), "caf\xEF\xBF\xBD \\\"1\\\"\\n.dat"));
    write_file(accel, replaced(read_file(accel), "\n", "\r\n"));
    CHECK(read().sigma_threshold == 3.0);
    std::filesystem::remove(accel);
    CHECK(read().sigma_threshold == 3.0);
    CHECK(warning.empty());
  }
  SUBCASE("another search has replaced the text") {
    write_file(accel, text_of({make_candidate(777.0, {40.0})}));
    CHECK(read().candidates.at(0).r == 777.0);
    CHECK(contains(warning, "has changed"));
  }
  SUBCASE("the JSON is of a later version") {
    const Path json = folder / "x_ACCEL_0.json";
    write_file(json, replaced(read_file(json), "\"version\": 1", "\"version\": 2"));
    CHECK(read().candidates.at(0).fits.at(0).power == doctest::Approx(33.3));
    CHECK(contains(warning, "version 2"));
  }
}

TEST_CASE("a garbled file of candidates is refused, or else can be sifted") {
  const ScratchFolder folder;
  write_search(folder / "x", {make_candidate(100.25, {6e5, 20}), make_candidate(731, {50})});
  constexpr std::string_view kLetters = "0123456789.-e()x^ \n\",";
  std::mt19937_64 engine(2);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    const bool is_json = round % 2 == 1;
    std::string text = read_file(folder / (is_json ? "x.json" : "x"));
    for (int change = 0; change < 3; ++change) {
      text[engine() % text.size()] = kLetters[engine() % kLetters.size()];
    }
    try {
      const std::vector<FourierCandidate> candidates =
          is_json ? parse_accel_json(text, "x").candidates
                  : parse_accel_text(text, "x", [](const std::string&) {}).candidates;
      for (const Candidate& candidate : sifted({{1.0, 60.0, 0.0, candidates}}).all) {
        CHECK(std::isfinite(candidate.scores.single_trial_sigma));
      }
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 200);
  CHECK(refused < 1800);
}

TEST_CASE("no file of a search appears unless all can be written") {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / "x_ACCEL_0.cand");
  CHECK_THROWS_AS(write_search(folder / "x_ACCEL_0", {}), OutputError);
  CHECK(folder.names() == std::vector<std::string>{"x_ACCEL_0.cand"});
}

}  // namespace stretto::test
