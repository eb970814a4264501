#include "common/options/barycentre_options.hpp"

namespace stretto {

BarycentreOptions::BarycentreOptions(CommandLine& command_line) {
  command_line.section("Barycentring");
  command_line.flag("nobary", config_.is_off, "Do not barycentre");
  command_line.file("sites", config_.sites_file,
                    "A file of more telescopes, with lines 'X Y Z NAME' (ITRF, m)");
}

}  // namespace stretto
