// The report on raw data, and the check that reads them through.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "inspect/report_facts.hpp"
#include "raw/sample_reader.hpp"

namespace stretto {
namespace {

std::string sample_kind(int bits, bool is_float, bool is_signed) {
  return fmt::format("{}-bit {}", bits,
                     is_float    ? "floats"
                     : is_signed ? "signed integers"
                                 : "unsigned integers");
}

void add_sizes(const RawData& raw, Facts& facts) {
  const RawShape& shape = raw.shape();
  const RawFileInfo& first = raw.files().front();
  const StoredSamples& samples = first.samples;
  const bool psrfits = first.format == RawFormat::psrfits;
  const Index block = raw.block_spectra();
  const auto seconds = [&](Index spectra) {
    return static_cast<double>(spectra) * shape.sample_time_s;
  };
  facts.add("Spectra per subint", psrfits ? "row_spectra" : "", block);
  if (psrfits) {
    facts.add("Subints per file", "", ceil_div(shape.spectra, block));
  }
  facts.add("Spectra per file", "spectra", shape.spectra);
  facts.add("Time per subint (sec)", "", seconds(block));
  facts.add("Time per file (sec)", "duration_s", seconds(shape.spectra));
  facts.add("Missing spectra", "gaps", shape.gaps);
  facts.add("bits per sample", "bits", Index{samples.bits});
  facts.add(samples.bits == 8 ? "Are bytes signed?" : "", "signed", samples.is_signed);
  facts.add("", "float", samples.is_float);
  facts.add("bytes per spectra", "", static_cast<double>(samples.spectrum_bits()) / 8.0);
  facts.add("samples per spectra", "", samples.spectrum_samples());
  facts.add("bytes per subint", "", ceil_div(block * samples.spectrum_bits(), 8));
  facts.add("samples per subint", "", block * samples.spectrum_samples());
  facts.add("bytes in file header", "header_bytes", first.header_bytes);
}

void add_reading(const RawData& raw, Facts& facts) {
  const RawLayout& layout = raw.shape().layout;
  const RawFileInfo& first = raw.files().front();
  const StoredSamples& samples = first.samples;
  const bool psrfits = first.format == RawFormat::psrfits;
  const auto in_any_file = [&raw](bool Calibration::*term) {
    return std::ranges::any_of(raw.files(),
                               [term](const RawFileInfo& file) { return file.calibration.*term; });
  };
  facts.add("zero offset", "zero_offset", first.calibration.zero);
  // PRESTO reports this for PSRFITS only, and reverses every filterbank silently.
  facts.add("Invert the band?", "", psrfits && layout.descending);
  facts.add("Highest frequency first?", "descending", layout.descending);
  facts.add(psrfits ? "Apply scaling?" : "", "scales", in_any_file(&Calibration::scales));
  facts.add(psrfits ? "Apply offsets?" : "", "offsets", in_any_file(&Calibration::offsets));
  facts.add(psrfits ? "Apply weights?" : "", "weights", in_any_file(&Calibration::weights));
  facts.add("Polns read", "",
            std::to_string(samples.used.begin) + (samples.used.size() > 1 ? " + 1" : ""));
  facts.add("", "first_polarisation", samples.used.begin);
  facts.add("", "polarisations_summed", samples.used.size());
  facts.add("Stored as", "",
            sample_kind(samples.bits, samples.is_float, samples.is_signed) +
                (samples.bits >= 8         ? ""
                 : samples.high_bits_first ? ", high bits first"
                                           : ", low bits first"));
  facts.add("Read as", "read_as",
            sample_kind(sample_bits(layout.type), layout.type == SampleType::f32,
                        sample_bias(layout.type) != 0));
}

void add_header(const RawData& raw, Facts& facts) {
  const RawShape& shape = raw.shape();
  const RawFileInfo& first = raw.files().front();
  const bool psrfits = first.format == RawFormat::psrfits;
  const Index polarisations = first.samples.polarisations;
  facts.add_names(first.observation);
  facts.add("Frontend", "frontend", first.frontend);
  facts.add("Project ID", "project", first.project);
  facts.add_time_and_place(first.observation,
                           psrfits ? "MJD start time (STT_*)" : "MJD start time");
  if (first.beam_number) {
    facts.add("Beam", "beam_number", Index{*first.beam_number});
  }
  facts.add("Polarization type", "feed", first.feed);
  facts.add("Number of polns", "",
            first.holds_total_intensity() ? "2 (summed)" : std::to_string(polarisations));
  facts.add("", "polarisations", polarisations);
  facts.add("Polarization order", "polarisation_order", first.polarisation_order);
  facts.add_sample_time(shape.sample_time_s);
  facts.add_band(shape.freq_mhz.front(), shape.freq_mhz.back(), shape.channel_width_mhz,
                 shape.layout.channels);
  facts.add(first.coherent_dm != 0.0 ? "DM used for chan dedisp" : "", "coherent_dm",
            first.coherent_dm);
}

/// Finds what no header can show: channels that never change, and spectra that are all zeros.
class RawCheck {
 public:
  explicit RawCheck(const RawLayout& layout) : layout_(layout), varies_(layout.channels) {}

  void add(std::span<const std::byte> packed) {
    const Index channels = layout_.channels;
    values_.resize(std::ssize(packed) / layout_.spectrum_bytes() * channels);
    unpack_floats(layout_, packed, values_);
    statistics_.add(values_);
    if (first_.empty()) {
      first_.assign(values_.begin(), values_.begin() + channels);
    }
    for (Index start = 0; start < std::ssize(values_); start += channels) {
      int lit = 0;
      for (Index position = 0; position < channels; ++position) {
        varies_[position] |= values_[start + position] != first_[position] ? 1 : 0;
        lit |= values_[start + position] != 0.0F ? 1 : 0;
      }
      blank_spectra_ += 1 - lit;
    }
  }

  void report(Facts& facts) const {
    std::vector<Range> constant;
    for (int channel = 0; channel < layout_.channels; ++channel) {
      if (varies_[layout_.position(channel)] == 0) {
        if (constant.empty() || constant.back().end != channel) {
          constant.push_back({channel, channel});
        }
        ++constant.back().end;
      }
    }
    statistics_.report(facts);
    facts.add("Constant channels", "constant_channels", constant);
    facts.add("Spectra of zeros", "blank_spectra", blank_spectra_);
  }

 private:
  RawLayout layout_;
  std::vector<float> values_;
  std::vector<float> first_;  // The first spectrum.
  std::vector<int> varies_;   // [position in the spectrum]
  Statistics statistics_;
  Index blank_spectra_ = 0;
};

void check(const RawData& raw, const ReportOptions& options, Facts& facts) {
  const RawShape& shape = raw.shape();
  const Index chunk_spectra = ceil_div(kMebibyte / 4, shape.layout.channels);
  RawCheck seen(shape.layout);
  std::vector<std::byte> packed;
  for (const Range& stretch : shape.recorded()) {
    for (Index at = stretch.begin; at < stretch.end; at += chunk_spectra) {
      const Range chunk = intersect({at, at + chunk_spectra}, stretch);
      packed.resize(chunk.size() * shape.layout.spectrum_bytes());
      raw.read(chunk, packed);
      seen.add(packed);
      options.on_progress(static_cast<double>(chunk.end) / static_cast<double>(shape.spectra));
    }
  }
  seen.report(facts);
  const std::vector<Index> replaced = raw.replaced_samples();
  facts.add("Samples replaced", "replaced_samples", std::reduce(replaced.begin(), replaced.end()));
}

}  // namespace

FileReport report_raw_data(const std::vector<Path>& paths, const ReportOptions& options) {
  FileReport report;
  const WarningHandler note = [&report](const std::string& line) {
    report.oddities.push_back(line);
  };
  const RawData raw(paths, options.overrides, note);
  for (const RawFileInfo& file : raw.files()) {
    report.paths.push_back(file.path);
  }
  const bool psrfits = raw.files().front().format == RawFormat::psrfits;
  report.kind = psrfits ? "psrfits" : "filterbank";
  report.title = psrfits ? "PSRFITS" : "SIGPROC filterbank";
  Facts facts(report);
  add_header(raw, facts);
  add_sizes(raw, facts);
  add_reading(raw, facts);
  if (options.check) {
    check(raw, options, facts);
    raw.report_replacements(note);
  }
  return report;
}

}  // namespace stretto
