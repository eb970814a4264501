// An input is an .inf, a NUL, and the content of each of two sub-bands.
#include <algorithm>

#include "fuzzing.hpp"
#include "stretto/formats/dedisp/prepared_data.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view input) {
  const std::size_t split = input.find('\0');
  if (split == std::string_view::npos) {
    return;
  }
  const std::string_view samples = input.substr(split + 1);
  const auto data = open_subband_data({as_file("x.sub.inf", input.substr(0, split)),
                                       as_file("x.sub1", samples), as_file("x.sub0", samples)},
                                      ignore_warnings);
  const RawShape& shape = data->shape();
  require(shape.freq_mhz.size() == 2 && shape.freq_mhz.front() > 0.0 &&
              std::ranges::is_sorted(shape.freq_mhz) && shape.sample_time_s > 0.0,
          "the shape can be planned for");
  std::vector<std::byte> packed(shape.spectra * shape.layout.spectrum_bytes());
  data->read({0, shape.spectra}, packed);
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
