#include "stretto/formats/series/series_files.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <limits>

#include "stretto/formats/raw/sigproc.hpp"
#include "support/messages.hpp"
#include "support/series.hpp"

namespace stretto::test {
namespace {

using Floats = std::vector<float>;
using Limits = std::numeric_limits<float>;

/// Everything that a SeriesFiles reports about one file.
struct Loaded {
  SeriesShape shape;
  Floats values;
  InfFile inf;
  bool intact = false;
  WarningLog log;

  explicit Loaded(const Path& path, Index first_bin = 0, Index piece = Index{1} << 30) {
    const SeriesFiles files({path}, {.first_bin = first_bin}, log.handler());
    shape = files.shape(0);
    values.resize(shape.values);
    for (Index first = 0; first < shape.values; first += piece) {
      files.read(0, first, std::span(values).subspan(first, std::min(piece, shape.values - first)));
    }
    inf = files.inf(0);
    intact = files.was_intact(0);
  }
};

std::string refusal(const Path& path, Index first_bin = 0) {
  return message_of<InputError>([&] { const Loaded loaded(path, first_bin); });
}

SigprocHeader tim_header(int bits) {
  SigprocHeader header;
  header.data_type = SigprocHeader::kTimeSeries;
  header.nchans = 1;
  header.nbits = bits;
  header.tsamp_s = 0.25;
  header.tstart_mjd = 59000.5;
  header.refdm = 31.0;
  return header;
}

TEST_CASE("series files: a .dat is read as it is, under any name") {
  const ScratchFolder folder;
  const Path root = folder / fmt::format("{0:d<250}/a b.c/{0:n<240} 1.50", "");
  std::filesystem::create_directories(root.parent_path());
  const Floats values = noisy_series(200000);
  write_plain_series(root, values);
  const Loaded loaded(root.string() + ".dat");
  CHECK(loaded.shape == SeriesShape{Domain::time, 200000, 200.0, 0});
  CHECK((loaded.values == values));
  CHECK(loaded.intact);
  CHECK(loaded.log.text == "");
}

TEST_CASE("series files: integer samples in .sdat and .tim") {
  const ScratchFolder folder;
  const std::string bytes("\xFF\xFF\x00\x80", 4);
  write_file(folder / "x.inf", format_inf(plain_inf(2)));
  write_file(folder / "x.sdat", bytes);
  CHECK(Loaded(folder / "x.sdat").values == Floats{-1, -32768});

  const auto load_tim = [&](int bits, int signed_key) {
    SigprocHeader header = tim_header(bits);
    header.signed_key = signed_key;
    write_file(folder / "x.tim", format_sigproc_header(header) + bytes);
    return Loaded(folder / "x.tim");
  };
  CHECK(load_tim(8, 0).values == Floats{255, 255, 0, 128});
  CHECK(load_tim(8, -1).values == Floats{-1, -1, 0, -128});
  CHECK(load_tim(16, 0).values == Floats{65535, 32768});
  CHECK(load_tim(8, 0).shape.duration_s == 1.0);
  CHECK(load_tim(8, 0).inf.inf.dm() == 31.0);
  CHECK_HAS(message_of<InputError>([&] { load_tim(4, 0); }), "nbits = 4");
}

TEST_CASE("series files: an odd series and its spectrum have one duration") {
  const ScratchFolder folder;
  write_plain_series(folder / "x", noisy_series(1001));
  write_floats(folder / "x.fft", Floats(1000, 1.0F));
  const Loaded series(folder / "x.dat");
  const Loaded spectrum(folder / "x.fft");
  CHECK(series.shape == SeriesShape{Domain::time, 1000, 1.0, 0});
  CHECK(spectrum.shape == SeriesShape{Domain::frequency, 1000, 1.0, 0});
  CHECK(series.inf.text == format_inf(plain_inf(1000)));
  CHECK(spectrum.inf.text == series.inf.text);
  CHECK_HAS(series.log.text, "odd number of samples, 1001");
  CHECK(count_lines(series.log.text) == 1);
  CHECK(spectrum.log.text == "");
  CHECK(!series.intact);
}

TEST_CASE("series files: a size that disagrees with the .inf is reported") {
  const ScratchFolder folder;
  write_file(folder / "x.inf", format_inf(plain_inf(1000)));
  write_floats(folder / "x.fft", Floats(600));

  const Loaded cut(folder / "x.fft");
  CHECK(cut.shape.duration_s == 1.0);
  CHECK_HAS(cut.log.text, "has 300 bins but its .inf implies 500; taking it as the start");
  CHECK(Loaded(folder / "x.fft", 200).shape == SeriesShape{Domain::frequency, 600, 1.0, 200});
  CHECK_HAS(refusal(folder / "x.fft", 201), "its .inf allows 500");

  write_file(folder / "x.dat", std::string(2403, '\0'));
  const Loaded series(folder / "x.dat");
  CHECK(series.shape.duration_s == doctest::Approx(0.6));
  CHECK_HAS(series.log.text, "last 3 bytes");
  CHECK_HAS(series.log.text, "has 600 samples but its .inf says 1000");
  CHECK(Loaded(folder / "x.fft").shape.duration_s == series.shape.duration_s);

  write_floats(folder / "x.fft", Floats(2000));
  CHECK_HAS(refusal(folder / "x.fft", 0), "is longer than both its .inf and its .dat");
  std::filesystem::remove(folder / "x.dat");
  CHECK(Loaded(folder / "x.fft").shape.duration_s == 2.0);
}

TEST_CASE("series files: NaN and infinity are replaced alike however the file is read") {
  const ScratchFolder folder;
  Floats values(150000, 2.0F);
  values[1] = 2.0F + 149997.0F;  // The mean of the finite values is 3.
  Floats repaired = values;
  for (const auto& [at, bad] : {std::pair{0, Limits::quiet_NaN()},
                                {70001, Limits::infinity()},
                                {149999, -Limits::infinity()}}) {
    values[at] = bad;
    repaired[at] = 3.0F;
  }
  write_plain_series(folder / "x", values);
  for (const Index piece : {1001, 150000}) {
    const Loaded loaded(folder / "x.dat", 0, piece);
    CHECK((loaded.values == repaired));
    CHECK_HAS(loaded.log.text, "in 3 of 150000 values");
    CHECK(count_lines(loaded.log.text) == 1);
    CHECK(!loaded.intact);
  }
  write_floats(folder / "x.fft", values);
  CHECK(Loaded(folder / "x.fft").values[70001] == 0.0F);
}

TEST_CASE("series files: big-endian floats are refused, and floats of any size are not") {
  const ScratchFolder folder;
  for (const float unit : {1.0F, 0.37F, 1e-26F, 1e20F}) {
    CAPTURE(unit);
    Floats values(2000);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = unit * static_cast<float>(100 + i * 37 % 101);
    }
    write_plain_series(folder / "x", values);
    CHECK((Loaded(folder / "x.dat").values == values));
    if (unit == 1.0F || unit == 0.37F) {
      for (float& value : values) {
        std::ranges::reverse(std::as_writable_bytes(std::span(&value, 1)));
      }
      write_floats(folder / "x.dat", values);
      CHECK_THROWS_WITH_AS(Loaded(folder / "x.dat"), doctest::Contains("big-endian"), InputError);
    }
  }
}

TEST_CASE("series files: all_finite looks at every position") {
  Floats values(37, Limits::max());
  values[3] = Limits::lowest();
  values[4] = -Limits::denorm_min();
  CHECK(all_finite(values));
  for (std::size_t at = 0; at < values.size(); ++at) {
    Floats damaged = values;
    damaged[at] = at % 2 == 0 ? -Limits::quiet_NaN() : Limits::infinity();
    CHECK(!all_finite(damaged));
  }
}

TEST_CASE("series files: refusals name the file and the cause") {
  const ScratchFolder folder;
  write_floats(folder / "alone.dat", {1, 2});
  write_plain_series(folder / "empty", {});
  write_plain_series(folder / "one", {1});
  write_plain_series(folder / "nan", Floats(8, Limits::quiet_NaN()));
  SigprocHeader filterbank = tim_header(8);
  filterbank.data_type = SigprocHeader::kFilterbank;
  filterbank.nchans = 2;
  write_file(folder / "x.tim", format_sigproc_header(filterbank) + "abcd");
  CHECK_HAS(refusal(folder / "alone.dat"), "alone.inf: cannot open");
  CHECK_HAS(refusal(folder / "missing.dat"), "missing.dat: cannot open");
  CHECK_HAS(refusal(folder / "empty.dat"), "empty.dat: is empty");
  CHECK_HAS(refusal(folder / "one.dat"), "fewer than 2 samples");
  CHECK_HAS(refusal(folder / "nan.dat"), "nothing but NaN");
  CHECK_HAS(refusal(folder / "one.inf"), "must end in .dat");
  CHECK_HAS(refusal(folder / "x.tim"), "is not one time series");
}

TEST_CASE("series files: positions beyond 2^31 samples") {
  const ScratchFolder folder;
  const Index samples = (Index{1} << 32) + 2;
  write_file(folder / "x.inf", format_inf(plain_inf(samples)));
  OutputFile sparse(folder / "x.dat", FileKind::time_series);
  const Floats last = {5, 7};
  sparse.write((samples - 2) * kBytes<float>, std::as_bytes(std::span(last)));
  sparse.commit();
  WarningLog log;
  const SeriesFiles files({folder / "x.dat"}, {}, log.handler());
  CHECK(files.shape(0).values == samples);
  Floats values(3);
  files.read(0, samples - 3, values);
  CHECK(values == Floats{0, 5, 7});
  CHECK(log.text == "");
}

TEST_CASE("series files: a real .tim") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const Loaded tim(*data / "data/GBT_J1807-0847.tim");
  CHECK(tim.shape == SeriesShape{Domain::time, 131130, 131130 * 0.00016384, 0});
  CHECK(Floats(tim.values.begin(), tim.values.begin() + 3) == Floats{-28, 110, -190});
  CHECK(tim.inf.inf.dm() == 112.3802);
  CHECK(tim.inf.inf.observation.telescope == "GBT");
  CHECK(tim.log.text == "");
}

}  // namespace
}  // namespace stretto::test
