// The results of sifting, as prepfold reads them.
#include "fuzzing.hpp"
#include "stretto/formats/fold_list.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stretto;
  return fuzz::try_input(data, size, [](auto text) { parse_fold_list(text, "x"); });
}
