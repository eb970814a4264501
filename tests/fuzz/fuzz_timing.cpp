// The text files of binaries and of surveys. An input's first byte picks the reader.
#include <cmath>

#include "fuzzing.hpp"
#include "stretto/formats/orbit/bank_file.hpp"
#include "stretto/formats/survey/label_file.hpp"
#include "stretto/formats/timing/ephemeris_file.hpp"
#include "stretto/formats/timing/polyco_file.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view input) {
  static const SiteList sites;
  const std::string_view text = input.substr(input.empty() ? 0 : 1);
  if (input.starts_with('0')) {
    require(read_ephemeris(as_file("a.par", text), "", sites).freq_hz.front() > 0.0L,
            "a pulsar turns");
  } else if (input.starts_with('1')) {
    for (const Polyco& one : parse_polycos(text, "p")) {
      require(!one.coefficients.empty() && !format_polycos({&one, 1}).empty(),
              "a polyco can be written");
    }
  } else if (input.starts_with('2')) {
    for (const OrbitTemplate& one : parse_bank(text, "b")) {
      require(one.orbit().is_possible(), "a template is an orbit");
    }
  } else {
    for (const SurveyLabel& label : parse_labels(text, "l")) {
      require(std::isfinite(label.value) && !label.label.empty(),
              "a label has a value and a class");
    }
  }
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
