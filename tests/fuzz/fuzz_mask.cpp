#include "fuzzing.hpp"
#include "stretto/formats/base/index_list.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto::fuzz {
namespace {

void check_list(std::string_view text) {
  constexpr Index kCount = 100;
  Index next = 0;
  for (const Index index : read_index_list(as_file("channels.txt", text), kCount, "-ignorechan")) {
    require(next <= index && index < kCount, "a list ascends and stays within its count");
    next = index + 1;
  }
}

/// The first byte chooses a .mask, a .stats or a list of channels.
void parse(std::string_view text) {
  if (text.empty()) {
    return;
  }
  const int kind = static_cast<unsigned char>(text.front()) % 3;
  text.remove_prefix(1);
  if (kind == 0) {
    const RfiMask mask = parse_mask(text, "x.mask");
    require(parse_mask(format_mask(mask), "y.mask") == mask, "a mask survives being written");
  } else if (kind == 1) {
    const CellStatistics statistics = parse_statistics(text, "x.stats");
    require(std::ssize(replacement_levels(statistics)) == statistics.grid.channels &&
                std::ssize(flag_cells(statistics, {}).flags) == statistics.grid.cells(),
            "statistics give a level for each channel and flags for each cell");
  } else {
    check_list(text);
  }
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
