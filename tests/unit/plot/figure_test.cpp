#include "stretto/formats/plot/figure.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "stretto/formats/rfi/rfi_figure.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

std::string drawn(const Figure& figure, const char* name = "a.png") {
  const ScratchFolder folder;
  WarningLog log;
  REQUIRE_MESSAGE(save_figure(figure, folder / name, log.handler()), log.text);
  return read_file(folder / name);
}

Figure page_of(const Panel& panel) {
  return {400, 300, {panel}, {}};
}

/// Four channels from each of 120, 150 and 220 MHz, half a megahertz apart.
RawShape band_with_gaps() {
  RawShape shape;
  shape.layout.channels = 12;
  shape.channel_width_mhz = 0.5;
  for (const double low_mhz : {120.0, 150.0, 220.0}) {
    shape.freq_mhz.insert(shape.freq_mhz.end(),
                          {low_mhz, low_mhz + 0.5, low_mhz + 1, low_mhz + 1.5});
  }
  return shape;
}

/// Plots a mask that has these flags.
Figure mask_page(const RawShape& shape, const std::vector<std::uint8_t>& flags) {
  const int channels = shape.layout.channels;
  const CellGrid grid{channels, std::ssize(flags) / channels, 100};
  const std::vector ones(grid.cells(), 1.0F);
  const Baseline level{1.0F, 1.0F, std::vector(channels, 1.0F), {}, {}};
  const Flagging flagging{flags, {}, 20.0, level, level};
  return rfi_figure("x", {}, shape, {grid, ones, ones, ones}, flagging,
                    make_mask(grid, flagging, {}, shape, {}));
}

void check_numbers(const PlotAxis& axis, const RawShape& shape, int empty_below = 0) {
  std::vector<double> numbers;
  for (const auto& [fraction, number] : axis.ticks) {
    const auto channel = static_cast<int>(fraction * (empty_below + shape.layout.channels));
    numbers.push_back(std::stod(number));
    CHECK(numbers.back() == shape.freq_mhz.at(channel - empty_below));
  }
  REQUIRE(numbers.size() >= 4);
  numbers.resize(4);
  CHECK(numbers == std::vector{120.0, 221.5, 220.0, 150.0});
}

TEST_CASE("figure: a failure to plot is a warning, and the other pages are written") {
  const ScratchFolder folder;
  WarningLog log;
  const Figure figure{200, 100, {}, {}};
  const std::vector<FigureFile> files{{figure, folder / "absent/a.png"}, {figure, folder / "b.ps"}};
  CHECK(save_figures(files, 2, log.handler()) == std::vector{false, can_plot()});
  CHECK(count_lines(log.text) == (can_plot() ? 1 : 2));
  CHECK_HAS(log.text, "absent/a.png: not plotted: ");
}

TEST_CASE("figure: text is not markup, and no bytes break a page" * doctest::skip(!can_plot())) {
  const auto page = [](const std::string& text) {
    return Figure{200, 100, {}, {{0.1, 0.6, text}, {0.1, 0.2, "after"}}};
  };
  CHECK(drawn(page("a{b}")) != drawn(page("ab")));
  CHECK(drawn(page("a_")) != drawn(page("a^")));
  CHECK(drawn(page("\xC3\xA9")) != drawn(page("\xC3\xA8")));
  CHECK(drawn(page({"a\n\0b", 4})) == drawn(page("a  b")));
  // Latin-1, a character that is cut short, a surrogate and an overlong form.
  CHECK(drawn(page("\xE9x\xE2\x82")) == drawn(page("?x??")));
  CHECK(drawn(page("\xED\xA0\x80x\xC0\xAF")) == drawn(page("???x??")));
  CHECK(drawn(page(std::string(1'000'000, 'w'))) == drawn(page(std::string(2000, 'w'))));
  CHECK_HAS(drawn(page(") quit (\\"), "a.ps"), R"(\) quit \(\\)");
  CHECK(drawn(page("\xFF"), "a.ps").ends_with("%%EOF\n"));
  CHECK(drawn(page("x"), "a.eps").starts_with("%!PS-Adobe-3.0 EPSF"));
}

TEST_CASE("figure: any axis and any values can be drawn" * doctest::skip(!can_plot())) {
  const std::vector<double> values{0.0, 1.0, -1.0, 1e-310, 1e308, -1e308, HUGE_VAL, NAN};
  for (const double low : values) {
    for (const double high : values) {
      const Panel panel{{},
                        "",
                        {"x", low, high, false, high},
                        {"y", low, high, true},
                        {{values, values, colours::kBlue, Stroke::dotted}},
                        {},
                        {{values, values, values}}};
      CHECK(drawn({120, 90, {panel}, {{low, high, "x"}}}).starts_with("\x89PNG"));
    }
  }
}

TEST_CASE("figure: pages are the same on many threads as on one" * doctest::skip(!can_plot())) {
  const ScratchFolder folder;
  std::vector<Figure> figures(24);
  std::vector<FigureFile> files;
  for (int i = 0; i < std::ssize(figures); ++i) {
    figures[i] = page_of({{}, "Title", {"x", 0.0, 1.0 + i}, {"y"}});
    figures[i].captions = {{0.3, 0.5, fmt::format("Page {}", i), 1.0 + 0.1 * i}};
    files.push_back({figures[i], folder / fmt::format("{}.png", i)});
  }
  WarningLog log;
  save_figures(files, 8, log.handler());
  for (const auto& [figure, path] : files) {
    CHECK(read_file(path) == drawn(figure));
  }
}

TEST_CASE("figure: a long curve is cut to its pixels, and keeps a spike of one point" *
          doctest::skip(!can_plot())) {
  constexpr int kPoints = 100'000;
  Random random(1);
  Curve curve{std::vector<double>(kPoints), {}};
  std::iota(curve.x.begin(), curve.x.end(), 0.0);
  for (int i = 0; i < kPoints; ++i) {
    curve.y.push_back(random.uniform(0.4, 0.6));
  }
  for (const bool is_upright : {false, true}) {
    const auto page = [&](double spike) {
      Panel panel{{}, "", {"", 0.0, kPoints}, {}, {curve}};
      panel.curves[0].y[54'321] = spike;
      if (is_upright) {
        std::swap(panel.x, panel.y);
        std::swap(panel.curves[0].x, panel.curves[0].y);
      }
      return page_of(panel);
    };
    CHECK(drawn(page(0.5), "a.ps").size() < 50'000);
    CHECK(drawn(page(0.9)) != drawn(page(0.5)));
    CHECK(drawn(page(0.1)) != drawn(page(0.5)));
  }
}

TEST_CASE("figure: the map of a mask shows any one cell" * doctest::skip(!can_plot())) {
  RawShape shape;
  shape.layout.channels = 1500;
  shape.channel_width_mhz = 1.0;
  shape.sample_time_s = 1e-3;
  shape.freq_mhz.resize(1500);
  std::iota(shape.freq_mhz.begin(), shape.freq_mhz.end(), 1000.5);
  constexpr CellGrid kGrid{1500, 1200, 100};
  std::vector<std::uint8_t> clean(kGrid.cells());
  std::fill(clean.end() - kGrid.channels, clean.end(), kPaddingCell);
  const auto map_of = [&](const std::vector<std::uint8_t>& flags) {
    Figure figure = mask_page(shape, flags);
    figure.panels.resize(1);
    figure.captions.clear();
    return drawn(figure);
  };
  const std::string clean_map = map_of(clean);
  // Try two corners, a tick mark, and a pixel that is shared with the untested last interval.
  for (const Index cell :
       {kGrid.cell(0, 0), kGrid.cell(0, 1499), kGrid.cell(3, 1000), kGrid.cell(1198, 701)}) {
    std::vector<std::uint8_t> flags = clean;
    flags[cell] = kBadMean;
    CHECK_MESSAGE(map_of(flags) != clean_map, cell);
  }
}

TEST_CASE("figure: the numbers along a band with gaps are its channels' frequencies") {
  const RawShape shape = band_with_gaps();
  check_numbers(frequency_axis(shape.freq_mhz, 0.5, 2), shape, 2);
  check_numbers(mask_page(shape, std::vector<std::uint8_t>(24)).panels[0].x, shape);
  Waterfall waterfall{{}, 1, 1, {0.0F}, {0.0F}, {0.0F}, {0.0F}, 0.0, 1.0};
  waterfall.freq_mhz = shape.freq_mhz;
  waterfall.channel_width_mhz = 0.5;
  check_numbers(waterfall_figure("x", "", waterfall).panels[0].y, shape);

  const PlotAxis even = frequency_axis(std::vector{100.0, 102.0, 104.0}, 2.0, 1);
  CHECK(even.ticks.empty());
  CHECK(even.low == 97.0);
  CHECK(even.high == 105.0);
}

}  // namespace
}  // namespace stretto::test
