#include "fuzzing.hpp"
#include "stretto/formats/base/digest.hpp"
#include "stretto/formats/beam/beam_files.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view text) {
  if (text.starts_with('{')) {
    parse_beam_record(text, "search.json");
    return;
  }
  // The checksum is added here, or nothing would get past it.
  const std::uint64_t checksum = Digest().add(text).value();
  const SavedPass saved = parse_pass(
      std::string(text).append(reinterpret_cast<const char*>(&checksum), sizeof checksum),
      "x.pass");
  require(format_pass(saved.pass, saved.search_id).size() == text.size() + sizeof checksum,
          "all of a pass is read");
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
