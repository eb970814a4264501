// An input is a byte that chooses the suffix and the options, an .inf, a NUL, and the data file.
#include <algorithm>
#include <array>
#include <cmath>

#include "fuzzing.hpp"
#include "stretto/formats/series/series_files.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view input) {
  const std::size_t split = input.find('\0', 1);
  if (split == std::string_view::npos) {
    return;
  }
  const auto choice = static_cast<unsigned char>(input[0]);
  constexpr std::array kNames = {"x.dat", "x.sdat", "x.tim", "x.fft"};
  const SeriesFileOptions options{.needs_inf = (choice & 4) == 0, .first_bin = choice >> 3};
  as_file("x.inf", input.substr(1, split - 1));
  const Path path = as_file(kNames.at(choice & 3), input.substr(split + 1));
  const SeriesFiles files({path}, options, ignore_warnings);

  const SeriesShape shape = files.shape(0);
  require(shape.values >= 2 && shape.values % 2 == 0, "the length is even");
  if (options.needs_inf) {
    const InfFile& file = files.inf(0);
    require(shape.duration_s > 0 && std::isfinite(shape.duration_s), "the duration is a number");
    require(2 * shape.first_bin + shape.values <= file.inf.samples, "the bins exist");
    try {
      const Inf copy = parse_inf(file.text, "x.inf", ignore_warnings);
      require(copy.duration_s() == shape.duration_s, "the text gives the same duration");
    } catch (const InputError& error) {
      throw std::logic_error(std::string("the text cannot be read: ") + error.what());
    }
  }
  std::vector<float> values(shape.values);
  files.read(0, 0, values);
  require(std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); }),
          "every value is finite");
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
