// The viewer as one page: the files of formats/src/survey/viewer, with the JSON that they show.
#pragma once

#include <string>
#include <vector>

#include "stretto/base/detail.hpp"
#include "stretto/formats/survey/beam_folder.hpp"

namespace stretto {

/// A signal as the viewer shows it.
struct ShownSignal {
  const SurveyBeam* beam;
  SignalRecord record;
  std::string image = {};       ///< A URL; empty if there is no picture.
  std::string folder_url = {};  ///< That of the beam's folder, with a final slash; or empty.
};

struct ShownSource {
  Index rank = 0;
  std::string source_class;          ///< new, known or interference
  std::vector<ShownSignal> signals;  ///< The best comes first.
  std::string known = {};
  std::string label = {};
  std::vector<std::string> reasons = {};  ///< Besides the best signal's own explanation.
  int beams = 1;
  int epochs = 1;
  Index label_number = 0;  ///< As in SurveySource.
};

/// Part of what the viewer keeps out of the way.
struct PageSection {
  std::string title;
  std::vector<Detail> details = {};
  std::string image = {};
  std::string code = {};
};

struct ViewerPage {
  std::string title;
  std::vector<std::string> cautions = {};
  std::vector<ShownSource> sources = {};
  std::vector<PageSection> sections = {};
};

std::string format_viewer_page(const ViewerPage& page);

/// A URL that holds the picture itself.
std::string png_url(std::string_view png);
std::string url_of(const Path& path);

}  // namespace stretto
