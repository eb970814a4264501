// The tuning file, which also takes read_text() through any bytes.
#include "fuzzing.hpp"
#include "stretto/formats/backend/tuning_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stretto;
  return fuzz::try_input(data, size, [](auto text) { read_tuning(fuzz::as_file("x.json", text)); });
}
