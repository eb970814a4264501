#include "common/options/zap_options.hpp"

#include <fmt/format.h>

#include <utility>

#include "stretto/formats/base/text.hpp"

namespace stretto {

ZapOptions::ZapOptions(Tool& tool, std::string list_option)
    : tool_(tool), list_option_(std::move(list_option)) {
  CommandLine& line = tool.command_line();
  line.section("Birdies");
  line.file(list_option_, list_, "The frequencies to remove: a .zaplist or .birds file");
  line.option("baryv", velocity_, {-0.1, 0.1},
              "For barycentred data: the telescope's mean velocity from the source, over c");
}

ZapConfig ZapOptions::config(const CatalogueOption& catalogue) const {
  const Catalogue& known = catalogue.get();
  if (!tool_.command_line().given(list_option_)) {
    if (velocity_ != 0.0) {
      tool_.console().warn("-baryv has no effect without -" + list_option_);
    }
    return {};
  }
  BirdieList list = read_birdies(list_, tool_.console().warning_handler());
  ZapConfig config{{std::move(list.bands), velocity_}};
  std::vector<std::string> missing;
  for (const auto& [name, harmonics] : list.pulsars) {
    if (const CataloguePulsar* pulsar = known.find(name); pulsar == nullptr) {
      missing.push_back(name);
    } else {
      config.pulsars.emplace_back(*pulsar, harmonics);
    }
  }
  if (!missing.empty()) {
    tool_.console().warn(fmt::format(
        "{}: the pulsar '{}'{} will not be zapped; give --known a catalogue that has {}", list_,
        printable(missing.front()),
        missing.size() == 1 ? "" : fmt::format(" and {} more", missing.size() - 1),
        missing.size() == 1 ? "it" : "them"));
  }
  return config;
}

ZapSettings ZapOptions::settings(const CatalogueOption& catalogue, const SeriesFiles& files) const {
  const ZapConfig zapping = config(catalogue);
  std::vector<Observation> observations;
  for (Index item = 0; !zapping.pulsars.empty() && item < files.items(); ++item) {
    try {
      observations.push_back(files.inf(item).inf.observation);
    } catch (const InputError&) {
      continue;  // The pipeline reports this file later, and skips it.
    }
  }
  return zapping.settings(observations);
}

}  // namespace stretto
