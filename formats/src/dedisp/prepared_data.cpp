#include "stretto/formats/dedisp/prepared_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <mutex>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/series/series_files.hpp"

namespace stretto {
namespace {

constexpr std::string_view kSubbandSuffix = ".sub";

/// The number in the suffix of a sub-band's file.
std::optional<Index> subband_number(const Path& path) {
  const std::string suffix = path.extension();
  if (!suffix.starts_with(kSubbandSuffix) ||
      suffix.find_first_not_of("0123456789", kSubbandSuffix.size()) != std::string::npos) {
    return std::nullopt;
  }
  return parse_integer(suffix.substr(kSubbandSuffix.size()));
}

std::string root_of(Path path) {
  return path.replace_extension().string();
}

double channel_mhz(const RadioBand& band, int channel) {
  return band.low_channel_mhz + channel * band.channel_width_mhz;
}

class SeriesData final : public PreparedData {
 public:
  SeriesData(const Path& path, const WarningHandler& warn) : files_({path}, {}, warn) {
    constexpr double kUndispersed_mhz = 1e12;
    const auto* band = std::get_if<RadioBand>(&inf().band);
    const double top_mhz = band != nullptr ? channel_mhz(*band, band->channels - 1) : 0.0;
    shape_.layout = {.channels = 1, .type = SampleType::f32};
    shape_.freq_mhz = {top_mhz > 0.0 ? top_mhz : kUndispersed_mhz};
    shape_.sample_time_s = inf().sample_time_s;
    shape_.spectra = files_.shape(0).values;
  }

  const Inf& inf() const override { return files_.inf(0).inf; }
  const RawShape& shape() const override { return shape_; }

  void read(Range spectra, std::span<std::byte> packed) const override {
    std::vector<float> values(spectra.size());
    {
      const std::lock_guard lock(mutex_);
      files_.read(0, spectra.begin, values);
    }
    std::ranges::copy(std::as_bytes(std::span(values)), packed.begin());
  }

 private:
  SeriesFiles files_;
  mutable std::mutex mutex_;  // SeriesFiles serves one reader of an item at a time.
  RawShape shape_;
};

/// Sorts the sub-bands, lowest first. A partial set is refused: it would get wrong frequencies.
std::vector<Path> whole_set(std::vector<Path> paths) {
  const Path named = paths.front();
  std::erase_if(paths,
                [](const Path& path) { return names_subband(path) && !subband_number(path); });
  if (paths.empty()) {
    throw InputError(named, "only describes sub-bands; name their files too");
  }
  std::ranges::sort(paths, {}, subband_number);
  const std::string root = root_of(paths.back());
  const Index count = std::ssize(paths);
  for (Index subband = 0; subband < count; ++subband) {
    const Path& path = paths[subband];
    if (subband_number(path) != subband || root_of(path) != root) {
      throw InputError(path, fmt::format("is not sub-band {} of {}; name all of one set, once each",
                                         subband, root));
    }
  }
  const std::size_t digits = paths.back().extension().string().size() - kSubbandSuffix.size();
  const Path next = fmt::format("{}{}{:0{}}", root, kSubbandSuffix, count, digits);
  if (is_present(next)) {
    throw InputError(next, "was left out; name it too, or remove it if it is from another set");
  }
  return paths;
}

class SubbandData final : public PreparedData {
 public:
  SubbandData(const std::vector<Path>& paths, const WarningHandler& warn)
      : paths_(whole_set(paths)) {
    const Path inf_path = root_of(paths_.front()) + ".sub.inf";
    inf_ = read_inf(inf_path, warn).inf;
    const auto* band = std::get_if<RadioBand>(&inf_.band);
    if (band == nullptr || band->low_channel_mhz <= 0.0 || band->channel_width_mhz <= 0.0 ||
        band->channels < 1 || band->channels > kMaxChannels) {
      throw InputError(inf_path, "describes no band of radio channels");
    }
    if (band->channels % std::ssize(paths_) != 0) {
      throw InputError(inf_path, fmt::format("its {} channels do not divide into {} sub-bands",
                                             band->channels, paths_.size()));
    }
    shape_.layout = {.channels = static_cast<int>(paths_.size()), .type = SampleType::i16};
    const int width = band->channels / shape_.layout.channels;
    for (int top = width - 1; top < band->channels; top += width) {
      shape_.freq_mhz.push_back(channel_mhz(*band, top));
    }
    shape_.channel_width_mhz = width * band->channel_width_mhz;
    shape_.sample_time_s = inf_.sample_time_s;
    shape_.spectra = count_samples(warn);
  }

  const Inf& inf() const override { return inf_; }
  const RawShape& shape() const override { return shape_; }

  void read(Range spectra, std::span<std::byte> packed) const override {
    const Index stride = shape_.layout.spectrum_bytes();
    std::vector<std::byte> samples(spectra.size() * kSampleBytes);
    for (Index subband = 0; subband < std::ssize(paths_); ++subband) {
      InputFile(paths_[subband], versions_[subband]).read(spectra.begin * kSampleBytes, samples);
      for (Index t = 0; t < spectra.size(); ++t) {
        std::memcpy(&packed[t * stride + subband * kSampleBytes], &samples[t * kSampleBytes],
                    kSampleBytes);
      }
    }
  }

 private:
  static constexpr Index kSampleBytes = kBytes<std::int16_t>;

  Index count_samples(const WarningHandler& warn) {
    const Index bytes = InputFile(paths_.front()).size();
    for (const Path& path : paths_) {
      if (const Index own = versions_.emplace_back(InputFile(path).version()).bytes; own != bytes) {
        throw InputError(
            path, fmt::format("has {} bytes, but {} has {}", own, paths_.front().string(), bytes));
      }
    }
    const Index samples = bytes / kSampleBytes;
    if (samples == 0) {
      throw InputError(paths_.front(), "is empty");
    }
    if (samples != inf_.samples) {
      warn(fmt::format("{}: has {} samples but its .inf says {}; using those that it has",
                       paths_.front().string(), samples, inf_.samples));
    }
    return samples;
  }

  std::vector<Path> paths_;
  std::vector<FileVersion> versions_;
  Inf inf_;
  RawShape shape_;
};

}  // namespace

std::unique_ptr<PreparedData> open_series_data(const Path& path, const WarningHandler& warn) {
  return std::make_unique<SeriesData>(path, warn);
}

std::unique_ptr<PreparedData> open_subband_data(const std::vector<Path>& paths,
                                                const WarningHandler& warn) {
  require(!paths.empty(), "there must be a file");
  return std::make_unique<SubbandData>(paths, warn);
}

bool names_series(const Path& path) {
  const Path suffix = path.extension();
  return suffix == ".dat" || suffix == ".sdat" || suffix == ".tim";
}

bool names_subband(const Path& path) {
  return subband_number(path) || path.string().ends_with(".sub.inf");
}

std::string subband_name(const std::string& root, Index subband, Index subbands) {
  return fmt::format("{}{}{:0{}}", root, kSubbandSuffix, subband,
                     std::to_string(subbands - 1).size());
}

}  // namespace stretto
