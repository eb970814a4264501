#include <cmath>

#include "fuzzing.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"
#include "stretto/formats/single_pulse/pulse_files.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view text) {
  const std::vector<PulseEvent> events = parse_singlepulse(text, "x.singlepulse", 0.001);
  for (const PulseEvent& event : events) {
    require(std::isfinite(event.dm + event.time_s + event.width_s + event.snr),
            "events are finite");
    require(event.sample >= 0 && event.width >= 1 && event.width_s >= 0.0, "a boxcar has a place");
  }
  require(parse_singlepulse(format_singlepulse(events), "x", 0.001).size() == events.size(),
          "what was read can be written and read again");

  const ClusterSettings settings{0.001};
  const PulseClusters clusters = cluster_pulses(events, {}, settings);
  Index members = 0;
  for (const Candidate& candidate : clusters.candidates) {
    members += candidate.scores.hits;
  }
  require(members == std::ssize(events), "each event belongs to one candidate");
  const Figure figure =
      pulse_summary_figure({"x", {}, 0.0, {}, events, clusters, 5.0, nullptr, settings});
  require(!figure.panels.empty(), "any events can be plotted");
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
