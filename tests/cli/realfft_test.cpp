#include <doctest/doctest.h>

#include <limits>

#include "reference/spectrum/fourier.hpp"
#include "stretto/formats/raw/sigproc.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/series.hpp"

namespace stretto::test {
namespace {

using Floats = std::vector<float>;
using Names = std::vector<std::string>;

/// The relative L2 difference, from element `first` on and about the level `mean`.
double difference(const Floats& actual, const Floats& expected, std::size_t first,
                  double mean = 0) {
  REQUIRE(actual.size() == expected.size());
  double error = 0.0;
  double size = 0.0;
  for (std::size_t i = first; i < actual.size(); ++i) {
    error += std::pow(double{actual[i]} - expected[i], 2);
    size += std::pow(expected[i] - mean, 2);
  }
  return std::sqrt(error / size);
}

Floats reference_spectrum(const Floats& series) {
  Floats packed;
  for (const auto& bin : reference::packed_spectrum({series.begin(), series.end()})) {
    packed.insert(packed.end(), {static_cast<float>(bin.real()), static_cast<float>(bin.imag())});
  }
  return packed;
}

/// Bin 0 is checked apart, since it would swamp the rest.
void check_spectrum(const Path& path, const Floats& expected) {
  const Floats actual = read_floats(path);
  CHECK(difference(actual, expected, 1) < 2e-6);
  CHECK(actual[0] == doctest::Approx(expected[0]).epsilon(1e-6));
}

TEST_CASE("realfft: any even length goes to the reference's spectrum and back") {
  // The halves are prime, square, odd by odd, odd by even, and so on: each pairs its bins anew.
  const std::vector<Index> lengths = {2, 4, 6, 8, 12, 18, 30, 32, 40, 202, 1150, 2618, 4096, 30000};
  for (const std::string mode : {"-mem", "-disk"}) {
    const ScratchFolder folder;
    Names forward = {"realfft", mode};
    Names inverse = forward;
    for (const Index length : lengths) {
      write_floats(folder / (std::to_string(length) + ".dat"), noisy_series(length, 10.0));
      forward.push_back(std::to_string(length) + ".dat");
      inverse.push_back(std::to_string(length) + ".fft");
    }
    forward.push_back("-del");
    run_ok(folder, forward);
    CHECK(folder.names().size() == lengths.size());
    run_ok(folder, inverse);
    for (const Index length : lengths) {
      CAPTURE(mode);
      CAPTURE(length);
      const Floats series = noisy_series(length, 10.0);
      check_spectrum(folder / (std::to_string(length) + ".fft"), reference_spectrum(series));
      CHECK(difference(read_floats(folder / (std::to_string(length) + ".dat")), series, 0, 10.0) <
            1e-5);
    }
  }
}

TEST_CASE("realfft: on disk, the budget, threads and scratch folder change no bit") {
  for (const Index length : {2 * 315 * 316, 2 * 320 * 333}) {
    const ScratchFolder folder;
    const ScratchFolder scratch;
    const Floats series = noisy_series(length, 1e5);  // A mean that would ruin the other bins.
    write_floats(folder / "x.dat", series);
    run_ok(folder, {"realfft", "-mem", "x.dat"});
    const Floats in_memory = read_floats(folder / "x.fft");
    run_ok(folder, {"realfft", "-disk", "x.dat"});
    check_spectrum(folder / "x.fft", in_memory);
    const Floats on_disk = read_floats(folder / "x.fft");

    for (const char* budget : {"50K", "300K"}) {
      const Outcome outcome = run_ok(folder, {"realfft", "--max-memory", budget, "-ncpus", "3",
                                              "-tmpdir", scratch.path(), "x.dat"});
      CHECK_HAS(outcome.err, "x.dat: too large for memory; working on disk");
      CHECK((read_floats(folder / "x.fft") == on_disk));
    }
    run_ok(folder, {"realfft", "--max-memory", "100K", "x.fft"});
    CHECK(difference(read_floats(folder / "x.dat"), series, 0, 1e5) < 1e-5);
    CHECK(folder.names() == Names{"x.dat", "x.fft"});
    CHECK(scratch.names().empty());
  }
}

TEST_CASE("realfft: a length that neither fits nor factors is refused") {
  const ScratchFolder folder;
  write_floats(folder / "x.dat", noisy_series(2 * 3 * 100003));
  const Outcome outcome = run(folder, {"realfft", "--quiet", "--max-memory", "1M", "x.dat"});
  CHECK(outcome.status == 3);
  CHECK_HAS(outcome.err,
            "x.dat: on disk, 600018 samples, which factor no better than 2 x 3 x 100003");
  CHECK(folder.names() == Names{"x.dat"});
}

TEST_CASE("realfft: bad inputs do not stop the rest") {
  for (const char* mode : {"-mem", "-disk"}) {
    const ScratchFolder folder;
    const Floats series = noisy_series(64);
    write_floats(folder / "empty.dat", {});
    write_floats(folder / "huge.dat", Floats(64, 3e38F));
    write_floats(folder / "back.fft", series);
    write_floats(folder / "good one.1.dat", series);
    write_file(folder / "list", "\r\ngood one.1.dat\r\n");
    const Outcome outcome =
        run(folder, {"realfft", "--quiet", mode, "-fwd", "-del", "missing.dat", "empty.dat",
                     "x.txt", "back.fft", "huge.dat", "--list", "list"});
    CHECK(outcome.status == 1);
    CHECK(count_lines(outcome.err) == 5);
    for (const char* part : {"missing.dat: cannot open", "empty.dat: is empty", "x.txt: the name",
                             "back.fft: is a spectrum", "huge.dat: its values are so large"}) {
      CHECK_HAS(outcome.err, part);
    }
    CHECK(folder.names() == Names{"back.fft", "empty.dat", "good one.1.fft", "huge.dat", "list"});
  }
}

TEST_CASE("realfft: no output is written twice, or over an input") {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / "sub");
  const Floats series = noisy_series(64, 1.0);
  write_floats(folder / "x.dat", series);
  write_floats(folder / "sub/x.dat", noisy_series(32));
  Outcome outcome = run(folder, {"realfft", "-del", "-outdir", "sub/..", "x.dat", "sub/x.dat"});
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.err, "sub/x.dat: its output, sub/../x.fft, is already that of x.dat");
  check_spectrum(folder / "x.fft", reference_spectrum(series));
  CHECK(read_floats(folder / "sub/x.dat").size() == 32);

  write_floats(folder / "x.dat", {1, 2});
  outcome = run(folder, {"realfft", "-del", "x.dat", "./x.fft"});
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.err, "is also an input");
  CHECK(read_floats(folder / "x.dat") == Floats{1, 2});
  CHECK(read_floats(folder / "x.fft").size() == 64);
}

TEST_CASE("realfft: -del keeps an input that had to be repaired") {
  const ScratchFolder folder;
  write_floats(folder / "odd.dat", {1, 2, 3, 4, 5});
  write_floats(folder / "nan.dat", {1, std::numeric_limits<float>::quiet_NaN(), 3, 2});
  const Outcome outcome = run_ok(folder, {"realfft", "-del", "odd.dat", "nan.dat"});
  CHECK_HAS(outcome.err, "odd.dat: is kept");
  CHECK(folder.names() == Names{"nan.dat", "nan.fft", "odd.dat", "odd.fft"});
  check_spectrum(folder / "odd.fft", {10, -2, -2, 2});
  check_spectrum(folder / "nan.fft", {8, 0, -2, 0});
}

TEST_CASE("realfft: an output gets an .inf if it would have none") {
  const ScratchFolder folder;
  const ScratchFolder out;
  write_plain_series(folder / "x", noisy_series(16));
  SigprocHeader header;
  header.data_type = SigprocHeader::kTimeSeries;
  header.nchans = 1;
  header.nbits = 8;
  header.tsamp_s = 0.5;
  header.refdm = 7.0;
  write_file(folder / "y.tim", format_sigproc_header(header) + "abcd");
  run_ok(folder, {"realfft", "-outdir", out.path(), "x.dat", "y.tim"});
  CHECK(read_file(out / "x.inf") == read_file(folder / "x.inf"));
  WarningLog log;
  const Inf made = read_inf(out / "y.inf", log.handler()).inf;
  CHECK(made.duration_s() == 2.0);
  CHECK(made.dm() == 7.0);

  write_file(folder / "y.inf", read_file(folder / "x.inf"));
  const Outcome refused = run(folder, {"realfft", "-del", "y.tim"});
  CHECK(refused.status == 4);
  CHECK_HAS(refused.err, "y.inf: describes another series");
  CHECK_FALSE(std::filesystem::exists(folder / "y.fft"));
  CHECK(read_file(folder / "y.inf") == read_file(folder / "x.inf"));
  CHECK(std::filesystem::exists(folder / "y.tim"));

  write_floats(folder / "x.dat", noisy_series(12));
  CHECK_HAS(run_ok(folder, {"realfft", "x.dat"}).err, "holds 12 values but its .inf says 16");

  write_floats(folder / "x.fft", noisy_series(32));
  const Outcome stale = run(folder, {"accelsearch", "x.fft"});
  CHECK(stale.status == 1);
  CHECK_HAS(stale.err, "is longer than both its .inf and its .dat allow");
}

TEST_CASE("realfft: options that contradict each other are refused") {
  const ScratchFolder folder;
  CHECK(run(folder, {"realfft", "-fwd", "-inv", "x.dat"}).status == 2);
  CHECK(run(folder, {"realfft", "-disk", "-mem", "x.dat"}).status == 2);
  CHECK(run(folder, {"realfft"}).status == 2);
  CHECK(run(folder, {"realfft", "-outdir", "missing", "x.dat"}).status == 4);
}

}  // namespace
}  // namespace stretto::test
