#include "raw_fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stretto::fuzz;
  return try_input(data, size,
                   [](std::string_view bytes) { read_raw_file(as_file("x.fil", bytes)); });
}
