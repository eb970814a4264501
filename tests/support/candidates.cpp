#include "support/candidates.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "stretto/base/significance.hpp"
#include "stretto/formats/accel/accel_text.hpp"

namespace stretto::test {

FourierCandidate make_candidate(double r, const std::vector<double>& powers, double z) {
  FourierCandidate candidate;
  candidate.r = r;
  candidate.z = z;
  for (const double power : powers) {
    const int k = ++candidate.harmonics;
    candidate.power += power;
    candidate.fits.push_back({k * r, k * z, 0.0, 3.0 * power, 3.0, power, 1.0, 0.5, 1.0});
  }
  candidate.sigma = sigma_of_power(candidate.power, candidate.harmonics, 1e6);
  candidate.coherent_power = candidate.power;
  return candidate;
}

CandidateList sifted(const std::vector<FourierSearch>& searches, const SiftSettings& settings) {
  CandidateList list;
  for (const FourierSearch& search : searches) {
    list.add({search.dm,
              {0.0, search.duration_s},
              search.sweep_s_per_dm,
              0.0,
              search.file.empty() ? std::to_string(list.searches.size()) : search.file},
             to_candidates(search.candidates, search.duration_s));
  }
  sift(list, settings);
  return list;
}

InfFile make_search_inf(double dm) {
  Inf inf;
  inf.name = "series";
  inf.observation.telescope = "Parkes";
  inf.observation.start = {60000, 0.25};
  inf.samples = 65536;
  inf.sample_time_s = 0.001;
  inf.recorded = {{0, inf.samples}};
  inf.band = RadioBand{dm, 1200.5, 300.0, 300, 1.0};
  return {inf, format_inf(inf)};
}

void write_accel_text(const ScratchFolder& folder, const std::string& root, double dm,
                      const std::vector<FourierCandidate>& candidates) {
  const InfFile inf = make_search_inf(dm);
  write_file(folder / (root + ".inf"), inf.text);
  if (!candidates.empty()) {
    write_file(folder / (root + "_ACCEL_0"), format_accel_text(candidates, inf));
  }
}

void write_tones(const ScratchFolder& folder, const std::string& root, std::uint64_t seed,
                 const std::vector<Tone>& tones, double dm) {
  const InfFile inf = make_search_inf(dm);
  const auto count = static_cast<double>(inf.inf.samples);
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> noise;
  std::vector<float> samples;
  for (Index n = 0; n < inf.inf.samples; ++n) {
    const double u = static_cast<double>(n) / count;
    double value = noise(engine);
    for (const Tone& tone : tones) {
      const double phase_rad = 2.0 * std::numbers::pi * (tone.r * u + tone.z * (u * u - u) / 2.0);
      for (int k = 1; k <= tone.harmonics; ++k) {
        value += std::sqrt(4.0 * tone.power / count) * std::cos(k * phase_rad);
      }
    }
    samples.push_back(static_cast<float>(value));
  }
  write_floats(folder / (root + ".dat"), samples);
  write_file(folder / (root + ".inf"), inf.text);
}

}  // namespace stretto::test
