// The files of a search: ACCEL text, .txtcand, .cand and JSON. Every parser sees every input, and
// what sift would take goes through sifting and out again.
#include "fuzzing.hpp"
#include "stretto/formats/accel/accel_json.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto::fuzz {
namespace {

void sift_and_format(const SearchedSeries& series) {
  const std::vector<Path> files = {"a", "b"};
  std::vector<SearchedSeries> searches = {series, series};
  searches.back().dm += 1.0;
  const SiftSettings settings;
  const SiftResult result = sift(searches, settings);
  format_sifted_list({files, searches, settings, result});
  format_sift_json({files, searches, settings, result}, {});
}

void parse_text(std::string_view text) {
  const AccelText accel = parse_accel_text(text, "x", ignore_warnings);
  sift_and_format(
      {accel.inf.dm(), accel.inf.duration_s(), accel.inf.sweep_s_per_dm(), accel.candidates});
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stretto;
  using namespace stretto::fuzz;
  try_input(data, size, parse_text);
  try_input(data, size, [](auto text) { sift_and_format(parse_accel_json(text, "x").series); });
  try_input(data, size, [](auto text) { parse_txtcand(text, "x"); });
  return try_input(data, size, [](auto bytes) { parse_cand(bytes, "x"); });
}
