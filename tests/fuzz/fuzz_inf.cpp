#include <cmath>

#include "fuzzing.hpp"
#include "stretto/formats/series/inf.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view text) {
  const Inf inf = parse_inf(text, "x.inf", ignore_warnings);
  require(inf.sample_time_s > 0 && std::isfinite(inf.duration_s()), "the duration is a number");
  Index end = 0;
  for (const Range& range : inf.recorded) {
    require(end <= range.begin && range.end <= inf.samples, "the stretches are in order");
    end = range.end;
  }
  try {
    const Inf again = parse_inf(format_inf(inf), "x.inf", ignore_warnings);
    require(again.samples == inf.samples && again.sample_time_s == inf.sample_time_s &&
                again.dm() == inf.dm() && again.band.index() == inf.band.index(),
            "writing changes nothing that a result depends on");
  } catch (const InputError& error) {
    throw std::logic_error(std::string("what was written cannot be read: ") + error.what());
  }
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
