// Mutations of bytes seldom turn one well-formed number into an extreme one, which is where readers
// of headers go wrong. So every other mutation does that.
#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNumberCharacters = "0123456789.+-eE";
constexpr std::array<std::string_view, 18> kExtremes = {"0",
                                                        "1",
                                                        "-1",
                                                        "2",
                                                        "3",
                                                        "33",
                                                        "0.5",
                                                        "65536",
                                                        "2147483647",
                                                        "4294967297",
                                                        "1099511627776",
                                                        "9223372036854775807",
                                                        "1e19",
                                                        "1e39",
                                                        "1.7e308",
                                                        "-1e300",
                                                        "1e-30",
                                                        "5e-324"};

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  std::string text(data, data + size);
  const std::size_t digit = text.find_first_of(kDigits, random() % (size + 1));
  if (random() % 2 == 0 || digit == std::string::npos) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  std::size_t begin = text.find_last_not_of(kNumberCharacters, digit) + 1;
  const std::size_t end = std::min(text.find_first_not_of(kNumberCharacters, digit), size);
  std::string number(kExtremes.at(random() % kExtremes.size()));
  // After spaces it keeps to the old width, as FITS cards and tables need.
  if (begin > 0 && text[begin - 1] == ' ') {
    while (end - begin < number.size() && begin > 1 && text.compare(begin - 2, 2, "  ") == 0) {
      --begin;
    }
    number.insert(0, end - begin - std::min(end - begin, number.size()), ' ');
  }
  text.replace(begin, end - begin, number);
  const std::size_t kept = std::min(text.size(), max_size);
  std::copy_n(text.begin(), kept, data);
  return kept;
}
