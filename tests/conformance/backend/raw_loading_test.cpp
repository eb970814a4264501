// Raw files reach a backend with the same values, whether it decodes them or not, and through any
// cache.
#include <algorithm>
#include <cmath>

#include "conformance/harness.hpp"
#include "stretto/backend/cached_source.hpp"
#include "stretto/dedisp/dedisperse.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"
#include "support/raw_forms.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

/// The recorded spectra, with zeros in the gaps.
std::vector<std::byte> read_all(const RawSource& source, Random& random) {
  const RawShape& shape = source.shape();
  const Index width = shape.layout.spectrum_bytes();
  std::vector<std::byte> bytes(shape.spectra * width);
  for (const Range& stretch : shape.recorded()) {
    for (Range part{0, stretch.begin}; part.end < stretch.end;) {
      part = intersect(stretch, {part.end, part.end + random.integer(1, 70)});
      source.read(part, std::span(bytes).subspan(part.begin * width, part.size() * width));
    }
  }
  return bytes;
}

std::vector<float> dedispersed(const Resources& resources, const RawSource& source) {
  const DedispersionPlan plan(source.shape(), {.dms = {0.0, 3.0}});
  MemorySink sink({0, plan.trials()}, plan.output_samples());
  dedisperse(resources, plan, {0, plan.trials()}, source, sink);
  return sink.values();
}

/// What the host reads is checked against the formats' definitions in tests/unit/raw.
void check_loading(const RawData& raw, Random& random) {
  Monitor monitor;
  const Resources resources{backend(), monitor, 2, 256 * kMebibyte};
  const std::vector<std::byte> expected = read_all(raw, random);
  const std::vector<float> series = dedispersed(resources, MemorySource(raw.shape(), expected));
  CHECK(dedispersed(resources, raw) == series);
  for (const Space space : {Space::device, Space::host}) {
    const RawCache cache(resources, raw, space);
    CHECK(dedispersed(cache.resources(), raw) == series);
    CHECK(read_all(CachedSource(cache, 1), random) == expected);
    CHECK(dedispersed(cache.resources(), raw) == series);
  }
}

/// Each row has other scales, and some channels have no weight. Row 2 has a scale that is NaN.
Psrfits scaled_file(int bits, int polarisations, Random& random) {
  constexpr int kChannels = 136;
  constexpr int kRowSpectra = 24;
  constexpr int kRows = 6;
  std::vector<double> values(Index{kRows} * kRowSpectra * polarisations * kChannels);
  std::ranges::generate(values, [&] { return random.integer(0, (1 << bits) - 1); });
  Psrfits file(kChannels, bits, values, kRowSpectra, polarisations);
  file.subint.set("ZERO_OFF", 0.5 * bits).set("SIGNINT", 0);
  for (const char* name : {"DAT_SCL", "DAT_OFFS", "DAT_WTS"}) {
    for (std::vector<double>& row : file.column(name).rows) {
      std::ranges::generate(row, [&] { return std::max(0.0, random.uniform(-0.3, 3.0)); });
    }
  }
  file.column("DAT_SCL").rows[2][7] = NAN;
  file.column("DAT_WTS").rows[2][7] = 1.0;
  file.drop_row(4);
  return file;
}

void ignore(const std::string& /*warning*/) {}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("raw loading: PSRFITS with scales, weights, a NaN and a gap") {
  if (!backend_or_skip()) {
    return;
  }
  Random random(1);
  for (const auto& [bits, polarisations] : {std::pair{8, 1}, {8, 4}, {4, 2}, {2, 1}, {1, 2}}) {
    INFO(bits << " bits, " << polarisations << " polarisations");
    const ScratchFolder folder;
    write_file(folder / "a.fits", scaled_file(bits, polarisations, random).bytes());
    const RawData raw({folder / "a.fits"}, {}, ignore);
    REQUIRE(raw.encoded() != nullptr);
    check_loading(raw, random);
  }
}

TEST_SUITE_END();

TEST_CASE("raw loading: any combination of forms") {
  if (!backend_or_skip()) {
    return;
  }
  int encoded = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    std::mt19937 engine(seed);
    const ScratchFolder folder;
    const WrittenForm form = write_random_form(TrueObservation(engine), folder, engine);
    INFO("seed ", seed, ": ", form.description);
    std::vector<Path> paths(form.names.size());
    std::ranges::transform(form.names, paths.begin(),
                           [&](const auto& name) { return folder / name; });
    RawOverrides overrides;
    overrides.is_signed = form.needs_signed_override ? std::optional(true) : std::nullopt;
    const RawData raw(paths, overrides, ignore);
    encoded += raw.encoded() != nullptr ? 1 : 0;
    Random random(seed);
    check_loading(raw, random);
  }
  CHECK(encoded >= 15);
}

}  // namespace
}  // namespace stretto::test
