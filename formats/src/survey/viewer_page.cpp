#include "stretto/formats/survey/viewer_page.hpp"

#include <fmt/format.h>

#include <cctype>
#include <utility>

#include "base/json_writer.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/survey/label_file.hpp"
#include "stretto/timing/coordinates.hpp"
#include "viewer_assets.hpp"

namespace stretto {
namespace {

using Layout = JsonWriter::Layout;

struct CellWriter {
  void operator()(std::monostate /*blank*/) const {}
  void operator()(bool value) const { json.key(name).boolean(value); }
  void operator()(Index value) const { json.key(name).integer(value); }
  void operator()(double value) const { json.key(name).number(value); }
  void operator()(const std::string& value) const { json.key(name).string(value); }

  JsonWriter& json;
  std::string_view name;
};

void write_signal(JsonWriter& json, const ShownSignal& signal) {
  const SurveyBeam& beam = *signal.beam;
  const SignalRecord& record = signal.record;
  json.key("kind").string(record.is_burst ? "burst" : "periodic");
  json.key("png").string(picture_name(beam, record));
  json.key("beam_id").integer(beam.id);
  json.key("utc").string(format_date(Mjd::from_days(beam.start_mjd)));
  json.key("beam_mjd").number(beam.start_mjd);
  json.key("position")
      .string(format_right_ascension(beam.position.ra_deg) + " " +
              format_declination(beam.position.dec_deg));
  if (beam.position.is_set()) {
    const auto [longitude_deg, latitude_deg] = to_galactic(beam.position);
    json.key("gl_deg").number(longitude_deg);
    json.key("gb_deg").number(latitude_deg);
  }
  json.key("folder_url").string(signal.folder_url);
  json.key("image").string(signal.image);
  for (const std::string_view column : CandidateRow::columns()) {
    std::visit(CellWriter{json, column}, record.row[column]);
  }
  json.key("related").objects(record.harmonics, [](JsonWriter& out, const HarmonicRecord& one) {
    out.key("period_s").number(one.period_s);
    out.key("dm").number(one.dm);
    out.key("sigma").number(one.sigma);
  });
}

void write_source(JsonWriter& json, const ShownSource& source) {
  json.key("rank").integer(source.rank);
  json.key("class").string(source.source_class);
  json.key("known").string(source.known);
  json.key("label").string(source.label);
  json.key("label_number").integer(source.label_number);
  json.key("reasons").strings(source.reasons);
  json.key("beams").integer(source.beams);
  json.key("epochs").integer(source.epochs);
  json.key("signals").objects(source.signals, write_signal);
}

void write_section(JsonWriter& json, const PageSection& section) {
  json.key("title").string(section.title);
  json.key("details").objects(section.details, [](JsonWriter& out, const Detail& detail) {
    out.key("name").string(detail.name);
    out.key("value").string(detail.value);
  });
  json.key("image").string(section.image);
  json.key("code").string(section.code);
}

std::string format_json(const ViewerPage& page) {
  JsonWriter json("stretto-view", 1, 0);
  json.key("title").string(page.title);
  json.key("cautions").strings(page.cautions);
  json.key("sections").objects(page.sections, write_section);
  json.key("sources").objects(page.sources, write_source);
  // With no '<' in it, no text of a user's can end the element that holds it.
  std::string safe;
  for (const char c : std::move(json).finish()) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

void replace(std::string& text, std::string_view old_part, std::string_view new_part) {
  const std::size_t place = text.find(old_part);
  require(place != std::string::npos, "the viewer's page has a place for each of its parts");
  text.replace(place, old_part.size(), new_part);
}

}  // namespace

std::string format_viewer_page(const ViewerPage& page) {
  std::string html = kViewerHtml;
  replace(html, R"(<link rel="stylesheet" href="viewer.css">)",
          fmt::format("<style>\n{}</style>", kViewerCss));
  replace(html, R"(<script type="module" src="main.js">)",
          fmt::format("<script type=\"module\">\n{}", kViewerScript));
  replace(html, R"({"format": "stretto-view"})", format_json(page));
  return html;
}

std::string png_url(std::string_view png) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text = "data:image/png;base64,";
  for (std::size_t at = 0; at < png.size(); at += 3) {
    const std::string_view three = png.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < three.size(); ++i) {
      bits |= unsigned{static_cast<unsigned char>(three[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      text += i <= three.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  return text;
}

std::string url_of(const Path& path) {
  std::string url;
  for (const char c : path.native()) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || std::string_view("/._-").find(c) != std::string_view::npos) {
      url += c;
    } else {
      url += fmt::format("%{:02X}", byte);
    }
  }
  return url;
}

}  // namespace stretto
