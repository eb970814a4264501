#include "common/options/zap_options.hpp"

#include <utility>

#include "stretto/formats/spectrum/birdie_list.hpp"

namespace stretto {

ZapOptions::ZapOptions(Tool& tool, std::string list_option)
    : tool_(tool), list_option_(std::move(list_option)) {
  CommandLine& line = tool.command_line();
  line.section("Birdies");
  line.file(list_option_, list_, "The frequencies to remove: a .zaplist or .birds file");
  line.option("baryv", velocity_, {-0.1, 0.1},
              "For barycentred data: the telescope's mean velocity from the source, over c");
}

ZapSettings ZapOptions::settings() const {
  if (!tool_.command_line().given(list_option_)) {
    if (velocity_ != 0.0) {
      tool_.console().warn("-baryv has no effect without -" + list_option_);
    }
    return {};
  }
  return {read_birdies(list_, tool_.console().warning_handler()), velocity_};
}

}  // namespace stretto
