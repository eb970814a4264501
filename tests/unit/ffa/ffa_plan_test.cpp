#include "stretto/ffa/ffa_plan.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "support/random.hpp"

namespace stretto::test {

TEST_CASE("the bands of a slow search cover every period, in bins that the series resolves") {
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Index samples = 2 * static_cast<Index>(std::exp(random.uniform(6.0, 17.0)));
    const double sample_time_s = std::exp(random.uniform(-10.0, -4.0));
    const double duration_s = static_cast<double>(samples) * sample_time_s;
    CAPTURE(samples);
    CAPTURE(sample_time_s);
    const double shortest_s = std::max({0.1, 16.0 * sample_time_s, duration_s / 1e6});
    const FfaPlan plan = plan_ffa({shortest_s, 200.0}, {Domain::time, samples, duration_s});
    double reached_r = duration_s / shortest_s;
    for (const FfaBand& band : plan.bands) {
      const FfaGrid& grid = band.grid;
      CHECK(grid.r_of(band.coarse.end * grid.segments) > reached_r);
      reached_r = grid.r_of(band.first_trial() - 1);
      CHECK(band.low_period_s / grid.bins >= 0.49 * sample_time_s);
      // A turn, in fixed point, fits in 31 bits.
      CHECK(grid.period_samples(static_cast<int>(band.coarse.begin)) < 32000.0);
    }
    CHECK(reached_r <= std::max(8.0, duration_s / 200.0));
  }
}

TEST_CASE("thinned DMs leave no pulse of 0.3% further from one than its width") {
  constexpr double kSweep_s = 1.3e-3;
  std::vector<double> dms(3000);
  for (int i = 0; i < 3000; ++i) {
    dms[i] = 7.0 + 0.1 * i;
  }
  const std::vector<double> needed_s = periods_needed({}, dms, kSweep_s);
  for (const double period_s : {0.1, 0.39, 3.0, 150.0}) {
    double last_dm = dms.front();
    Index taken = 0;
    for (std::size_t i = 0; i < dms.size(); ++i) {
      if (period_s < needed_s[i]) {
        CHECK(0.5 * (dms[i] - last_dm - 0.1) * kSweep_s <= 0.003 * period_s);
        last_dm = dms[i];
        ++taken;
      }
    }
    CHECK(last_dm == dms.back());
    CHECK(static_cast<double>(taken) <= 3.0 + 300.0 * kSweep_s / (0.003 * period_s));
  }
}

}  // namespace stretto::test
