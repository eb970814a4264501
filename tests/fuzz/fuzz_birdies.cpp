#include <cmath>

#include "fuzzing.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"

namespace stretto::fuzz {
namespace {

void check_plan(const ZapSettings& settings) {
  constexpr Range kBins{0, 100000};
  const ZapPlan plan = plan_zapping(settings, kBins, 100.0);
  Index end = 0;
  for (const Zap& zap : plan.zaps) {
    require(end < zap.bins.begin && !zap.bins.empty(), "the zaps ascend, apart, from bin 1");
    require(!zap.below.empty() || !zap.above.empty(), "a zap has a window");
    end = zap.bins.end;
  }
  for (const ZapPlan::Transfer& transfer : plan.transfers) {
    require(intersect(transfer.bins, kBins) == transfer.bins, "transfers stay in the spectrum");
  }
}

/// The first byte chooses the kind of list.
void parse(std::string_view text) {
  if (text.empty()) {
    return;
  }
  const Path name = text.front() % 2 == 0 ? "x.zaplist" : "x.birds";
  const ZapSettings settings{parse_birdies(text.substr(1), name, ignore_warnings).bands, 1e-4};
  for (const ZapBand& birdie : settings.birdies) {
    require(birdie.freq_hz >= 0 && birdie.width_hz >= 0 &&
                std::isfinite(birdie.freq_hz + birdie.width_hz),
            "a birdie's frequency and width are numbers, and not negative");
  }
  check_plan(settings);
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
