// Opens raw files that a test has just written, and records the reader's messages.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "stretto/formats/raw/raw_data.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {

/// 0, 1, 2 and so on, starting again at `period`.
inline std::vector<double> ramp(int count, int period = 100) {
  std::vector<double> values(count);
  std::generate(values.begin(), values.end(), [i = 0, period]() mutable { return i++ % period; });
  return values;
}

/// [time][channel], with the lowest channel first.
inline std::vector<float> read_values(const RawSource& raw, Range spectra) {
  const RawLayout& layout = raw.shape().layout;
  std::vector<std::byte> packed(spectra.size() * layout.spectrum_bytes());
  raw.read(spectra, packed);
  std::vector<float> values(spectra.size() * layout.channels);
  for (Index t = 0; t < spectra.size(); ++t) {
    unpack_spectrum(layout,
                    std::span(packed).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes()),
                    std::span(values).subspan(t * layout.channels, layout.channels));
  }
  return values;
}

struct RawFixture {
  using Floats = std::vector<float>;

  /// The files are named "0", "1" and so on.
  const RawData& open_all(const std::vector<std::string>& files) {
    std::vector<Path> paths;
    for (const std::string& bytes : files) {
      paths.push_back(folder / std::to_string(paths.size()));
      write_file(paths.back(), bytes);
    }
    warnings.clear();
    raw = std::make_unique<RawData>(paths, overrides,
                                    [this](const std::string& line) { warnings += line + "\n"; });
    return *raw;
  }

  template <class... Files>
  const RawData& open(const Files&... files) {
    return open_all({files.bytes()...});
  }

  /// Whether opening fails with one line that names a file and holds `cause`, and with no warning.
  bool refuses_all(const std::vector<std::string>& files, const std::string& cause) {
    try {
      open_all(files);
    } catch (const InputError& error) {
      const std::string message = error.what();
      return message.starts_with(folder.path().string()) && contains(message, cause) &&
             !contains(message, "\n") && warnings.empty();
    }
    return false;
  }

  template <class File>
  bool refuses(const File& file, const std::string& cause) {
    return refuses_all({file.bytes()}, cause);
  }

  bool warned(const std::string& part) const { return contains(warnings, part); }
  Floats spectrum(Index number) const { return read_values(*raw, {number, number + 1}); }

  ScratchFolder folder;
  RawOverrides overrides;
  std::string warnings;
  std::unique_ptr<RawData> raw;
};

}  // namespace stretto::test
