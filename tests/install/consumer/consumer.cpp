// A program outside Stretto, which finds a drifting sine wave in noise through the installed
// library.
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <stdexcept>
#include <stretto/stretto.hpp>
#include <vector>

namespace {

constexpr double kSampleTime_s = 1e-3;
constexpr double kFrequency_hz = 123.4;
constexpr double kFdot_hz_s = 0.002;

std::vector<float> simulate(std::size_t count) {
  const double turn_rad = 2.0 * std::acos(-1.0);
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  std::vector<float> samples(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double t = (static_cast<double>(i) - 0.5 * static_cast<double>(count)) * kSampleTime_s;
    const double turns = kFrequency_hz * t + 0.5 * kFdot_hz_s * t * t;
    samples[i] = static_cast<float>(0.1 * std::sin(turn_rad * turns) + noise(random));
  }
  return samples;
}

bool refuses_nan(stretto::SeriesSearch& search, std::vector<float> samples) {
  samples[7] = std::numeric_limits<float>::quiet_NaN();
  try {
    search.run(samples.data(), samples.size(), kSampleTime_s);
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

}  // namespace

int main() try {
  stretto::SeriesSearchOptions options;
  options.zmax = 20;
  stretto::SeriesSearch search(options);
  const std::vector<float> samples = simulate(65537);
  const stretto::Detection best = search.run(samples.data(), samples.size(), kSampleTime_s).at(0);
  std::printf("%s: %.3f Hz, %.4f Hz/s, sigma %.1f\n", search.device().c_str(), best.frequency_hz,
              best.fdot_hz_s, best.sigma);
  const bool is_found = std::abs(best.frequency_hz - kFrequency_hz) < 0.01 &&
                        std::abs(best.fdot_hz_s - kFdot_hz_s) < 0.0005;
  return is_found && refuses_nan(search, samples) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
