// An example of the installed library: it searches a raw file, and prints what it finds.
//
//     search_raw beam.fil results [HIGHEST_DM]
#include <cstdio>
#include <exception>
#include <stretto/stretto.hpp>
#include <string>

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::fprintf(stderr, "usage: %s FILE DIRECTORY [HIGHEST_DM]\n", argv[0]);
    return 2;
  }
  stretto::RawSearchOptions options;
  options.directory = argv[2];
  if (argc > 3) {
    options.high_dm = std::stod(argv[3]);
  }
  options.zmax = 20;
  options.single_pulses = true;
  options.on_message = [](const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); };

  const stretto::RawSearchResult result = stretto::search_raw_data({argv[1]}, options);
  for (const stretto::PulsarCandidate& pulsar : result.candidates) {
    std::printf("pulsar of %.2f ms at DM %.0f\n", 1e3 / pulsar.detection.frequency_hz,
                pulsar.fold ? pulsar.fold->dm : pulsar.dm);
  }
  for (const stretto::SinglePulse& pulse : result.pulses) {
    std::printf("pulse at %.1f s, DM %.0f, S/N %.1f\n", pulse.time_s, pulse.dm, pulse.snr);
  }
  std::printf("report in %s\n", result.report.c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
