#include "reference/rfi/interference.hpp"

#include <algorithm>
#include <numeric>

namespace reference {
namespace {

double sum(const Series& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double mean(const Series& values) {
  return sum(values) / static_cast<double>(values.size());
}

double deviation(const Series& values) {
  const double centre = mean(values);
  double squares = 0.0;
  for (const double value : values) {
    squares += std::pow(value - centre, 2);
  }
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double median(Series values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

Series sums(const std::vector<Series>& spectra) {
  Series result;
  std::ranges::transform(spectra, std::back_inserter(result), sum);
  return result;
}

Series mean_spectrum(const std::vector<Series>& spectra) {
  Series result(spectra.front().size());
  for (std::size_t channel = 0; channel < result.size(); ++channel) {
    Series column;
    for (const Series& spectrum : spectra) {
      column.push_back(spectrum[channel]);
    }
    result[channel] = mean(column);
  }
  return result;
}

/// Rounds replacement levels to values that the sample type can store.
Series stored(Series levels, const Cleaning& cleaning) {
  double owed = 0.0;
  for (double& level : levels) {
    const double held = cleaning.integers ? std::floor(level + owed + 0.5) : float(level);
    owed += level - held;
    level = held;
  }
  return levels;
}

bool is_removed(const Cleaning& cleaning, Index spectrum, Index channel) {
  return cleaning.ignored[channel] ||
         (cleaning.interval > 0 && cleaning.masked[spectrum / cleaning.interval][channel]);
}

Index kept_channels(const Cleaning& cleaning, Index spectrum) {
  Index kept = 0;
  for (Index channel = 0; channel < std::ssize(cleaning.ignored); ++channel) {
    kept += is_removed(cleaning, spectrum, channel) ? 0 : 1;
  }
  return kept;
}

float trimmed_mean(const Cleaning& cleaning, Index channel) {
  Series means;
  for (const Series& row : cleaning.means) {
    means.push_back(row[channel]);
  }
  std::ranges::sort(means);
  const Index kept = std::lround(0.8 * static_cast<double>(means.size()));
  const auto first = means.begin() + (std::ssize(means) - kept) / 2;
  return static_cast<float>(mean({first, first + kept}));
}

float cell_level(const Cleaning& cleaning, Index interval, Index channel) {
  const Index intervals = std::ssize(cleaning.means);
  Index before = interval;
  Index after = interval;
  while (before >= 0 && cleaning.masked[before][channel]) {
    --before;
  }
  while (after < intervals && cleaning.masked[after][channel]) {
    ++after;
  }
  if (cleaning.zero_dm || (before < 0 && after == intervals)) {
    return trimmed_mean(cleaning, channel);
  }
  if (before < 0 || after == intervals) {
    return static_cast<float>(cleaning.means[before < 0 ? after : before][channel]);
  }
  const double part = static_cast<double>(interval - before) / static_cast<double>(after - before);
  return static_cast<float>(
      std::lerp(cleaning.means[before][channel], cleaning.means[after][channel], part));
}

Series masked_levels(const Cleaning& cleaning, Index spectrum) {
  Series levels(cleaning.ignored.size());
  for (Index channel = 0; channel < std::ssize(levels); ++channel) {
    if (is_removed(cleaning, spectrum, channel) && !cleaning.ignored[channel]) {
      levels[channel] = cell_level(cleaning, spectrum / cleaning.interval, channel);
    }
  }
  return stored(levels, cleaning);
}

bool is_usable(const std::vector<Series>& spectra, Index i, const Cleaning& cleaning) {
  return !spectra[i].empty() && kept_channels(cleaning, i) > 0;
}

std::vector<Series> usable_spectra(const std::vector<Series>& spectra, Index first,
                                   const Cleaning& cleaning) {
  std::vector<Series> usable;
  for (Index i = first; i < first + cleaning.block; ++i) {
    if (is_usable(spectra, i, cleaning)) {
      usable.push_back(spectra[i]);
    }
  }
  return usable;
}

/// Returns a block's usable spectra, without runs of 64 or more that all have the same sum.
std::vector<Series> varying_spectra(const std::vector<Series>& spectra, Index first,
                                    const Cleaning& cleaning) {
  std::vector<Series> varying;
  for (Index i = first; i < first + cleaning.block; ++i) {
    const auto is_alike = [&](Index j) {
      return first <= j && j < first + cleaning.block && is_usable(spectra, j, cleaning) &&
             sum(spectra[j]) == sum(spectra[i]);
    };
    Index run = 1;
    for (const int step : {-1, 1}) {
      for (Index j = i + step; is_alike(j); j += step) {
        ++run;
      }
    }
    if (is_usable(spectra, i, cleaning) && run < 64) {
      varying.push_back(spectra[i]);
    }
  }
  return varying;
}

struct Measured {
  double mean;
  double deviation;
  Series levels;
  bool is_flat;
};

Measured measure(const std::vector<Series>& usable, const std::vector<Series>& varying) {
  const bool is_flat = varying.size() < std::min<std::size_t>(64, usable.size());
  std::vector<Series> good = is_flat ? usable : varying;
  const double middle = median(sums(good));
  const double spread = deviation(sums(good));
  std::erase_if(good, [&](const Series& one) { return std::abs(sum(one) - middle) > 3 * spread; });
  return {mean(sums(good)), deviation(sums(good)), mean_spectrum(good), is_flat};
}

void clip(CleanedData& data, const Cleaning& cleaning) {
  std::vector<Measured> all;
  for (Index first = 0; first < std::ssize(data.spectra); first += cleaning.block) {
    if (const auto usable = usable_spectra(data.spectra, first, cleaning);
        4 * std::ssize(usable) >= cleaning.block) {
      all.push_back(measure(usable, varying_spectra(data.spectra, first, cleaning)));
    }
    std::vector<Measured> recent(all.end() - std::min<Index>(5, std::ssize(all)), all.end());
    if (!std::ranges::all_of(recent, &Measured::is_flat)) {
      std::erase_if(recent, [](const Measured& one) { return one.is_flat; });
    }
    Series means;
    Series deviations;
    for (const Measured& one : recent) {
      means.push_back(one.mean);
      deviations.push_back(one.deviation);
    }
    const double centre = median(means);
    const double spread = median(deviations);
    while (std::abs(recent.back().mean - centre) > spread) {
      recent.pop_back();
    }
    for (Index i = first; i < first + cleaning.block; ++i) {
      Series& spectrum = data.spectra[i];
      const Index kept = spectrum.empty() ? 0 : kept_channels(cleaning, i);
      const bool is_burst = cleaning.clip_sigma > 0.0 && kept > 0 &&
                            std::abs(sum(spectrum) - centre) > cleaning.clip_sigma * spread;
      data.clipped_samples += is_burst ? kept : 0;
      if (is_burst || spectrum.empty()) {
        spectrum = stored(recent.back().levels, cleaning);
      }
    }
  }
}

void subtract_zero_dm(std::vector<Series>& spectra, const Cleaning& cleaning) {
  Series bandpass = mean_spectrum(usable_spectra(spectra, 0, cleaning));
  const Index channels = std::ssize(bandpass);
  for (Index channel = 0; channel < channels && cleaning.interval > 0; ++channel) {
    bandpass[channel] = cleaning.ignored[channel] ? 0.0F : trimmed_mean(cleaning, channel);
  }
  for (Index i = 0; i < std::ssize(spectra); ++i) {
    if (spectra[i].empty()) {
      spectra[i] = stored(bandpass, cleaning);
    }
    const bool keeps_some = kept_channels(cleaning, i) > 0;
    Series in_proportion(channels);
    Series equal(channels);
    for (Index channel = 0; channel < channels; ++channel) {
      if (keeps_some ? !is_removed(cleaning, i, channel) : !cleaning.ignored[channel]) {
        in_proportion[channel] = bandpass[channel];
        equal[channel] = 1.0;
      }
    }
    const Series& weights = std::ranges::min(in_proportion) < 0.0 ? equal : in_proportion;
    const double excess = (sum(spectra[i]) - sum(bandpass)) / sum(weights);
    for (Index channel = 0; channel < channels; ++channel) {
      spectra[i][channel] -= excess * weights[channel];
    }
  }
}

}  // namespace

CleanedData clean(std::vector<Series> spectra, const Cleaning& cleaning) {
  CleanedData data{std::move(spectra)};
  Series levels;
  for (Index i = 0; i < std::ssize(data.spectra); ++i) {
    if (i == 0 || (cleaning.interval > 0 && i % cleaning.interval == 0)) {
      levels = masked_levels(cleaning, i);
    }
    for (Index channel = 0; channel < std::ssize(data.spectra[i]); ++channel) {
      if (is_removed(cleaning, i, channel)) {
        data.spectra[i][channel] = levels[channel];
        ++data.masked_samples;
      }
    }
  }
  if (cleaning.zero_dm) {
    subtract_zero_dm(data.spectra, cleaning);
  } else {
    clip(data, cleaning);
  }
  return data;
}

}  // namespace reference
