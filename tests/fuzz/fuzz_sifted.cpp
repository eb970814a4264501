// The results of sifting: the list and the JSON.
#include "fuzzing.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stretto;
  fuzz::try_input(data, size, [](auto text) { parse_sifted_list(text, "x"); });
  return fuzz::try_input(data, size, [](auto text) { parse_sift_json(text, "x"); });
}
