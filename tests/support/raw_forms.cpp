#include "support/raw_forms.hpp"

#include <algorithm>
#include <cmath>

#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

int between(std::mt19937& random, int low, int high) {
  return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
}

template <class T>
T one_of(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

/// Makes the format choices that all the files of an observation share, and writes the files.
class FormWriter {
 public:
  FormWriter(const TrueObservation& truth, std::mt19937& random) : truth_(truth), random_(random) {
    psrfits_ = maybe("PSRFITS");
    ascending_ = maybe("ascending");
    do {
      bits_ = one_of(random, {1, 2, 4, 8, 16, 32});
    } while (bits_ < truth.bits);
    polarisations_ = one_of(random, {1, 1, 2, 4});
    stokes_ = psrfits_ && polarisations_ == 4 && maybe("IQUV");
    const bool is_integer = bits_ < 32 || (psrfits_ && maybe("32-bit integers"));
    is_float_ = !is_integer;
    if (psrfits_ && bits_ > 1 && bits_ < 16 && maybe("ZERO_OFF")) {
      zero_ = truth.has_negatives || bits_ > truth.bits ? 1 << (bits_ - 1) : 0;
    }
    is_signed_ = is_integer && zero_ == 0 &&
                 (truth.has_negatives || (bits_ > truth.bits && maybe("signed")));
    scaled_ = psrfits_ && bits_ >= truth.bits + 3 && (is_signed_ || zero_ != 0 || bits_ >= 16) &&
              maybe("scaled");
    shared_scales_ = psrfits_ && maybe("scales for one polarisation");
    low_bits_first_ = psrfits_ && bits_ == 1 && maybe("FB_1BIT");
    description_ += std::to_string(bits_) + " bits, " + std::to_string(polarisations_) + " pols";
  }

  WrittenForm write(const ScratchFolder& folder) {
    WrittenForm form;
    const int rows = static_cast<int>(truth_.row_recorded.size());
    for (int first = 0; first < rows;) {
      int end = first + 1;
      const int limit = between(random_, 0, 1) == 0 ? rows : between(random_, end, rows);
      while (end < limit && (psrfits_ || truth_.row_recorded[end])) {
        ++end;
      }
      while (!truth_.row_recorded[end - 1]) {
        --end;
      }
      form.names.push_back("part " + std::to_string(first) + (psrfits_ ? "[1].fits" : ".fil"));
      write_file(folder / form.names.back(),
                 psrfits_ ? psrfits_bytes(first, end) : filterbank_bytes(first, end));
      for (first = end; first < rows && !truth_.row_recorded[first];) {
        ++first;
      }
    }
    std::shuffle(form.names.begin(), form.names.end(), random_);
    form.needs_signed_override = !psrfits_ && is_signed_ && bits_ < 8;
    form.description = description_;
    return form;
  }

 private:
  bool maybe(const char* what) {
    const bool chosen = random_() % 2 == 0;
    description_ += chosen ? std::string(what) + "; " : "";
    return chosen;
  }

  int channel_at(int position) const {
    return ascending_ ? position : truth_.channels - 1 - position;
  }

  std::vector<double> stored_frequencies() const {
    std::vector<double> freq_mhz(truth_.channels);
    for (int position = 0; position < truth_.channels; ++position) {
      freq_mhz[position] = truth_.freq_mhz(channel_at(position));
    }
    return freq_mhz;
  }

  /// Returns [time][polarisation][position]. If the reader sums two polarisations, one holds the
  /// value and the other holds 0. The others hold values that would spoil the result if read.
  std::vector<double> values(int first_row, int end_row) {
    const int channels = truth_.channels;
    const int summed = polarisations_ > 1 && !stokes_ ? 2 : 1;
    std::vector<double> all;
    for (int t = first_row * truth_.row_spectra; t < end_row * truth_.row_spectra; ++t) {
      std::vector<double> spectrum(polarisations_ * channels, 1.0);
      std::fill_n(spectrum.begin(), summed * channels, 0.0);
      for (int position = 0; position < channels; ++position) {
        spectrum[between(random_, 0, summed - 1) * channels + position] =
            truth_.value(t, channel_at(position));
      }
      all.insert(all.end(), spectrum.begin(), spectrum.end());
    }
    return all;
  }

  std::string filterbank_bytes(int first_row, int end_row) {
    Filterbank file(truth_.channels, bits_, values(first_row, end_row), polarisations_);
    file.start_at_spectrum(first_row * truth_.row_spectra);
    const std::vector<double> freq_mhz = stored_frequencies();
    file.keys.set("fch1", freq_mhz[0]).set("foff", freq_mhz[1] - freq_mhz[0]);
    if (maybe("unknown key")) {
      file.keys.add("receiver_temp", 23.5).add("npuls", std::int64_t{7}).add("nsamples", 1);
    }
    if (maybe("frequency table")) {
      file.use_frequency_table(freq_mhz);
    }
    if (maybe("long string")) {
      file.keys.add("rawdatafile", std::string(300, 'r'));
    }
    // With `signed = 1` the reader infers signedness, so the data must not fill the whole range.
    if (bits_ > truth_.bits && is_signed_ == truth_.has_negatives && maybe("signed = 1")) {
      file.keys.add("signed", std::int8_t{1});
    } else if (is_signed_) {
      file.keys.add("signed", std::int8_t{-1});
    }
    if (truth_.channels * polarisations_ * bits_ > 8 && maybe("cut")) {
      file.data += '\x55';
    }
    return file.bytes();
  }

  /// Changes a row's scales, offsets and weights, and adjusts its samples to keep the same values.
  void scale_row(Psrfits& file, int row) {
    std::vector<double>& weights = file.column("DAT_WTS").rows[row];
    std::vector<double>& scales = file.column("DAT_SCL").rows[row];
    std::vector<double>& offsets = file.column("DAT_OFFS").rows[row];
    std::ranges::generate(weights, [this] { return one_of(random_, {1.0, 0.5}); });
    std::ranges::generate(scales, [this] { return one_of(random_, {1.0, 0.5, -1.0}); });
    std::ranges::generate(offsets, [this] { return one_of(random_, {0.0, 1.0, -1.0}); });
    std::size_t i = 0;
    for (double& sample : file.column("DATA").rows[row]) {
      sample = (sample / weights[i % weights.size()] - offsets[i % offsets.size()]) /
               scales[i % scales.size()];
      ++i;
    }
  }

  void calibrate(Psrfits& file, int rows) {
    const int first_scaled = between(random_, 0, rows);
    for (int row = 0; row < rows; ++row) {
      if (shared_scales_) {
        file.column("DAT_SCL").rows[row].resize(truth_.channels);
        file.column("DAT_OFFS").rows[row].resize(truth_.channels);
      }
      if (scaled_ && row >= first_scaled) {
        scale_row(file, row);
      }
      for (double& sample : file.column("DATA").rows[row]) {
        sample += zero_;
      }
    }
    file.subint.set("ZERO_OFF",
                    zero_ == 0 ? Psrfits::Value("*") : one_of(random_, {zero_, -zero_}));
    file.subint.set("SIGNINT", is_signed_ ? 1 : 0);
  }

  std::string psrfits_bytes(int first_row, int end_row) {
    Psrfits file(truth_.channels, bits_, values(first_row, end_row), truth_.row_spectra,
                 polarisations_);
    calibrate(file, end_row - first_row);
    std::ranges::fill(file.column("DAT_FREQ").rows, stored_frequencies());
    file.data_packing.is_float = is_float_;
    if (bits_ == 32 && !is_float_) {
      file.column("DATA").form = 'J';
    } else if (bits_ <= 8 && maybe("bit column")) {
      file.column("DATA").form = 'X';
    }
    if (stokes_) {
      file.subint.set("POL_TYPE", "IQUV");
    }
    if (low_bits_first_) {
      file.primary.set("BACKEND", "FB_1BIT");
      file.data_packing.high_bits_first = false;
    }
    const double start_s = first_row * truth_.row_spectra * kTestSampleTime_s;
    if (maybe("start in STT_OFFS")) {
      file.primary.set("STT_OFFS", start_s);
    } else {
      for (std::vector<double>& centre_s : file.column("OFFS_SUB").rows) {
        centre_s[0] += start_s;
      }
    }
    for (const char* name : {"OFFS_SUB", "DAT_FREQ", "DAT_WTS", "DAT_SCL", "DAT_OFFS"}) {
      file.column(name).form = one_of(random_, {'E', 'D'});
    }
    for (int row = end_row - 1; row >= first_row; --row) {
      if (!truth_.row_recorded[row]) {
        file.drop_row(row - first_row);
      }
    }
    std::shuffle(file.columns.begin(), file.columns.end(), random_);
    file.has_history = maybe("history");
    return file.bytes();
  }

  const TrueObservation& truth_;
  std::mt19937& random_;
  std::string description_;
  bool psrfits_ = false;
  bool ascending_ = false;
  int bits_ = 8;
  int polarisations_ = 1;
  bool stokes_ = false;
  bool is_float_ = false;
  bool is_signed_ = false;
  int zero_ = 0;
  bool scaled_ = false;
  bool shared_scales_ = false;
  bool low_bits_first_ = false;
};

}  // namespace

TrueObservation::TrueObservation(std::mt19937& random)
    : channels(one_of(random, {3, 5, 12, 16, 40, 67})),
      bits(one_of(random, {1, 2, 4, 8})),
      has_negatives(bits > 1 && random() % 2 == 0),
      // With whole bytes in a row, a SIGPROC file has no spare bits that could pass for a spectrum.
      row_spectra(8 * between(random, 3, 20)),
      row_recorded(between(random, 4, 9), true) {
  for (std::size_t row = 1; row + 1 < row_recorded.size(); ++row) {
    row_recorded[row] = random() % 4 != 0;
  }
  const int lowest = has_negatives ? -(1 << (bits - 1)) : 0;
  values.resize(spectra() * channels);
  std::ranges::generate(values, [&] { return between(random, lowest, lowest + (1 << bits) - 1); });
}

double TrueObservation::freq_mhz(int channel) const {
  return kTestTop_mhz + (channels - 1 - channel) * kTestStep_mhz;
}

WrittenForm write_random_form(const TrueObservation& truth, const ScratchFolder& folder,
                              std::mt19937& random) {
  return FormWriter(truth, random).write(folder);
}

}  // namespace stretto::test
