// The files of a search: ACCEL text, .txtcand, .cand and JSON. Every parser sees every input, and
// what sift would take goes through sifting and out again.
#include "fuzzing.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto::fuzz {
namespace {

void sift_and_format(SearchedSeries series, const std::vector<FourierCandidate>& found) {
  CandidateList list;
  for (int copy = 0; copy < 2; ++copy, series.dm += 1.0) {
    list.add(series, to_candidates(found, series.stretch.duration_s()));
  }
  check_one_observation(list.searches);
  sift(list, {});
  format_sifted_list(list);
  format_sift_json(list, {});
}

void parse_text(std::string_view text) {
  const AccelText accel = parse_accel_text(text, "x", ignore_warnings);
  sift_and_format(searched_series(accel.inf, "x"), accel.candidates);
}

void parse_json(std::string_view text) {
  const AccelJson accel = parse_accel_json(text, "x");
  sift_and_format(accel.series, accel.candidates);
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stretto;
  using namespace stretto::fuzz;
  try_input(data, size, parse_text);
  try_input(data, size, parse_json);
  try_input(data, size, [](auto text) { parse_txtcand(text, "x"); });
  return try_input(data, size, [](auto bytes) { parse_cand(bytes, "x"); });
}
