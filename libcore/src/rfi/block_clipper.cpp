#include "rfi/block_clipper.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/order_statistics.hpp"

namespace stretto {
namespace {

constexpr double kGoodDeviations = 3.0;
constexpr Index kShortestFlatRun = 64;
constexpr Index kMinVarying = 64;
/// A pulse is weighed with at most this many blocks on each side of its own.
constexpr Index kNeighbourBlocks = 4;

std::vector<double> chosen_values(const std::vector<double>& values,
                                  const std::vector<std::uint8_t>& chosen) {
  std::vector<double> result;
  result.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (chosen[i] != 0) {
      result.push_back(values[i]);
    }
  }
  return result;
}

/// Deselects long runs of equal sums, such as dropped packets or data that an earlier program
/// masked. If they counted as noise, the good data after them would be clipped.
std::vector<std::uint8_t> without_flat_runs(const std::vector<double>& sums,
                                            std::vector<std::uint8_t> chosen) {
  for (Index first = 0, end = 0; first < std::ssize(sums); first = std::max(end, first + 1)) {
    end = first;
    while (end < std::ssize(sums) && chosen[end] != 0 && sums[end] == sums[first]) {
      ++end;
    }
    if (end - first >= kShortestFlatRun) {
      std::fill(chosen.begin() + first, chosen.begin() + end, 0);
    }
  }
  return chosen;
}

/// A packed spectrum with every bit set in the flagged channels, and none in the others.
std::vector<std::byte> bits_of(const RawLayout& layout, std::span<const std::uint8_t> channels) {
  const float all_ones = layout.type == SampleType::f32 ? std::bit_cast<float>(~0U)
                         : sample_bias(layout.type) > 0 ? -1.0F
                                                        : 65535.0F;
  std::vector<float> values(layout.channels);
  std::ranges::transform(channels, values.begin(),
                         [&](std::uint8_t is_set) { return is_set != 0 ? all_ones : 0.0F; });
  std::vector<std::byte> spectrum(layout.spectrum_bytes());
  pack_spectrum(layout, values, spectrum);
  return spectrum;
}

/// Each channel's share of a zero-DM signal: proportional to the bandpass, or equal if that has a
/// negative value or is all 0.
std::vector<float> shares_of(const std::vector<double>& bandpass,
                             std::span<const std::uint8_t> left_out) {
  std::vector<double> parts(bandpass.size());
  for (std::size_t channel = 0; channel < parts.size(); ++channel) {
    parts[channel] = left_out[channel] != 0 ? 0.0 : bandpass[channel];
  }
  if (std::ranges::min(parts) < 0.0 || std::ranges::max(parts) == 0.0) {
    std::ranges::transform(left_out, parts.begin(), [](std::uint8_t out) { return 1.0 - out; });
  }
  const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
  std::vector<float> shares(parts.size());
  std::ranges::transform(parts, shares.begin(),
                         [&](double part) { return static_cast<float>(part / total); });
  return shares;
}

/// The run of spectra that holds `row` and has the highest S/N, among those whose length is a power
/// of two. totals[i] is the excess of the spectra before row i.
Range best_boxcar(const std::vector<double>& totals, Index row) {
  const Index rows = std::ssize(totals) - 1;
  Range best{row, row + 1};
  double best_snr = totals[row + 1] - totals[row];
  for (Index width = 2; width <= rows; width *= 2) {
    const Index step = std::max<Index>(width / 8, 1);
    for (Index first = std::min(row, rows - width); first >= 0 && first + width > row;
         first -= step) {
      const double snr =
          (totals[first + width] - totals[first]) / std::sqrt(static_cast<double>(width));
      if (snr > best_snr) {
        best = {first, first + width};
        best_snr = snr;
      }
    }
  }
  return best;
}

Range rows_in_block(Range spectra, Range block) {
  return {spectra.begin - block.begin, spectra.end - block.begin};
}

}  // namespace

BlockClipper::BlockClipper(const CleaningPlan& plan, RawLoader& loader)
    : plan_(plan),
      loader_(loader),
      monitor_(loader.monitor()),
      stage_(loader.worker().make<Cleaner>({plan_.raw_layout(), plan_.block_spectra()})),
      raw_(loader.worker(), plan_.block_spectra(), plan_.raw_layout().spectrum_bytes()),
      sums_(plan_.block_spectra()) {}

RemovedSamples BlockClipper::clean(Index block, DeviceRows<std::byte> cleaned) {
  require(cleaned.rows() == plan_.block_spectra() && cleaned.stride() == cleaned.columns() &&
              cleaned.columns() == plan_.cleaned_layout().spectrum_bytes(),
          "the rows must be one cleaned block");
  if (!plan_.zero_dm()) {
    return count(block, clip(block, cleaned));
  }
  if (bandpass_.empty()) {
    find_bandpass();
  }
  load_masked(block, raw_.view());
  monitor_.time("clean", [&] { subtract_zero_dm(block, cleaned.as<float>()); });
  return count(block, Flags(plan_.block_spectra()));
}

void BlockClipper::load_masked(Index block, DeviceRows<std::byte> spectra) {
  const Range own = plan_.spectra_of(block);
  loader_.load(own, spectra);
  for (const MaskedStretch& stretch : plan_.stretches(block)) {
    if (plan_.masked_count(stretch.interval) > 0) {
      monitor_.time("clean", [&] {
        apply_mask(stretch.interval, spectra.take_rows(rows_in_block(stretch.spectra, own)));
      });
    }
  }
}

void BlockClipper::apply_mask(Index interval, DeviceRows<std::byte> spectra) {
  if (mask_.interval != interval) {
    const std::span<const float> levels = plan_.masked_levels(interval);
    mask_ = {interval, bits_of(plan_.raw_layout(), plan_.masked_channels(interval)),
             pack_levels(plan_.raw_layout(), {levels.begin(), levels.end()})};
  }
  stage_->replace(spectra, Flags(spectra.rows(), 1), mask_.bits, mask_.levels);
}

void BlockClipper::replace_spectra(DeviceRows<std::byte> spectra, const Flags& chosen,
                                   const std::vector<double>& levels) {
  if (std::ranges::count(chosen, 1) > 0) {
    stage_->replace(spectra, chosen, std::vector(spectra.columns(), std::byte{0xFF}),
                    pack_levels(plan_.raw_layout(), levels));
  }
}

std::vector<double> BlockClipper::channel_means(DeviceRows<const std::byte> spectra,
                                                const Flags& chosen) {
  std::vector<double> means(plan_.raw_layout().channels);
  stage_->sum_channels(spectra, chosen, means);
  const auto count = static_cast<double>(std::ranges::count(chosen, 1));
  for (double& mean : means) {
    mean /= count;
  }
  return means;
}

BlockClipper::BlockStats BlockClipper::measure(Index block, DeviceRows<const std::byte> spectra) {
  const Flags usable = plan_.usable(block);
  const Flags varying = without_flat_runs(sums_, usable);
  const bool is_flat = varying != usable && std::ranges::count(varying, 1) < kMinVarying;
  Flags good = is_flat ? usable : varying;
  std::vector<double> usable_sums = chosen_values(sums_, good);
  const double reach = kGoodDeviations * moments_of(usable_sums).deviation;
  const double centre = lower_median(usable_sums);  // Lower, since interference adds power.
  for (std::size_t i = 0; i < good.size(); ++i) {
    good[i] = good[i] != 0 && std::abs(sums_[i] - centre) <= reach ? 1 : 0;
  }
  const Moments moments = moments_of(chosen_values(sums_, good));
  return {moments.mean, moments.deviation, channel_means(spectra, good), is_flat};
}

/// Caches the statistics of the reference blocks before `block`, and evicts all other blocks.
void BlockClipper::update_reference_stats(const std::vector<Index>& reference_blocks, Index block,
                                          DeviceRows<std::byte> scratch) {
  std::erase_if(reference_stats_, [&](const auto& known) {
    return !std::ranges::binary_search(reference_blocks, known.first);
  });
  for (const Index reference : reference_blocks) {
    if (reference != block && !reference_stats_.contains(reference)) {
      load_masked(reference, scratch);
      monitor_.time("clean", [&] {
        stage_->sum_spectra(scratch, sums_);
        reference_stats_[reference] = measure(reference, scratch);
      });
    }
  }
}

BlockClipper::BlockStats BlockClipper::running_baseline() const {
  const bool all_are_flat =
      std::ranges::all_of(reference_stats_, [](const auto& one) { return one.second.is_flat; });
  std::vector<double> means;
  std::vector<double> deviations;
  for (const auto& [block, reference] : reference_stats_) {
    if (reference.is_flat == all_are_flat) {
      means.push_back(reference.mean);
      deviations.push_back(reference.deviation);
    }
  }
  const double mean = lower_median(means);
  const double deviation = lower_median(deviations);
  const auto latest =
      std::find_if(reference_stats_.rbegin(), reference_stats_.rend(), [&](const auto& one) {
        return one.second.is_flat == all_are_flat && std::abs(one.second.mean - mean) <= deviation;
      });
  require(latest != reference_stats_.rend(), "the samples must be finite");
  return {mean, deviation, latest->second.levels};
}

/// Takes the sums from `spectra` if they are given, and otherwise reads the block.
const std::vector<float>& BlockClipper::subbands_of(Index block,
                                                    DeviceRows<const std::byte> spectra) {
  std::vector<float>& sums = subbands_[block];
  if (sums.empty()) {
    if (spectra.rows() == 0) {
      load_masked(block, raw_.view());
      spectra = raw_.view();
    }
    if (!summer_) {
      summer_ = loader_.worker().make<SubbandSummer>({plan_.raw_layout()});
    }
    const int subbands = SubbandGrid(plan_.raw_layout()).count();
    sums.resize(subbands * spectra.rows());
    summer_->run(spectra, 1, {sums.data(), subbands, spectra.rows()});
  }
  return sums;
}

bool BlockClipper::is_dispersed(Index block, Range rows) {
  const Index length = plan_.block_spectra();
  const Index subbands = SubbandGrid(plan_.raw_layout()).count();
  const Range needed = surroundings_of({rows, {}});
  const Range blocks{std::max(block - ceil_div(std::max<Index>(-needed.begin, 0), length),
                              std::max<Index>(block - kNeighbourBlocks, 0)),
                     block + std::min(ceil_div(needed.end, length), kNeighbourBlocks + 1)};
  // The noise is measured further out, but only within the blocks that are needed anyway.
  constexpr Index kNoiseSpectra = 192;
  const Index start = plan_.spectra_of(block).begin;
  const Range near =
      intersect({start + needed.begin - kNoiseSpectra, start + needed.end + kNoiseSpectra},
                {blocks.begin * length, blocks.end * length});
  std::vector<float> sums(subbands * near.size());
  const HostRows<float> joined(sums.data(), subbands, near.size());
  for (Index other = blocks.begin; other < blocks.end; ++other) {
    const Range own = intersect(near, plan_.spectra_of(other));
    const std::vector<float>& from = subbands_of(other);
    for (Index subband = 0; subband < subbands; ++subband) {
      std::copy_n(&from[(subband - other) * length + own.begin], own.size(),
                  &joined[subband][own.begin - near.begin]);
    }
  }
  const Index shift = start - near.begin;
  return weigh_burst({plan_.subband_delays_per_dm_s(), plan_.sample_time_s(), joined},
                     {{rows.begin + shift, rows.end + shift}, {0, subbands}})
      .is_dispersed();
}

/// Expects the block's sums in `sums_`, and their usual level in `mean`.
void BlockClipper::spare_dispersed_pulses(Index block, DeviceRows<const std::byte> spectra,
                                          double mean, Flags& clipped) {
  std::erase_if(subbands_, [&](const auto& known) {
    return std::abs(known.first - block) > kNeighbourBlocks;
  });
  std::vector<double> totals;
  for (Index row = 0; row < std::ssize(clipped); ++row) {
    if (clipped[row] == 0 || sums_[row] < mean) {
      continue;
    }
    if (totals.empty()) {
      subbands_of(block, spectra);
      totals.push_back(0.0);
      for (const double sum : sums_) {
        totals.push_back(totals.back() + (sum - mean));
      }
    }
    Range rows = best_boxcar(totals, row);
    // The first spectrum over the threshold lies on the pulse's rising edge.
    const Index peak =
        std::max_element(&sums_[rows.begin], &sums_[rows.begin] + rows.size()) - sums_.data();
    rows = best_boxcar(totals, peak);
    const Index end = std::min(std::max(rows.end + rows.size() / 2, row + 1), std::ssize(clipped));
    if (is_dispersed(block, rows)) {
      std::fill(clipped.begin() + row, clipped.begin() + end, 0);
    }
    row = end - 1;
  }
}

/// Loads a block, masks and clips it, and fills in what is missing. Returns the spectra clipped.
BlockClipper::Flags BlockClipper::clip(Index block, DeviceRows<std::byte> spectra) {
  const Flags recorded = plan_.recorded(block);
  const bool clips = plan_.clip_sigma() > 0.0;
  const bool needs_levels = clips || std::ranges::count(recorded, 0) > 0;
  const std::vector<Index> reference_blocks =
      needs_levels ? plan_.reference_blocks(block) : std::vector<Index>();
  update_reference_stats(reference_blocks, block, spectra);
  load_masked(block, spectra);

  Flags clipped(spectra.rows());
  if (reference_blocks.empty()) {
    return clipped;
  }
  monitor_.time("clean", [&] {
    stage_->sum_spectra(spectra, sums_);
    if (reference_blocks.back() == block) {
      reference_stats_[block] = measure(block, spectra);
    }
    const BlockStats baseline = running_baseline();
    const double reach = plan_.clip_sigma() * baseline.deviation;
    const Flags usable = plan_.usable(block);
    for (std::size_t i = 0; i < clipped.size(); ++i) {
      clipped[i] = clips && usable[i] != 0 && std::abs(sums_[i] - baseline.mean) > reach ? 1 : 0;
    }
    spare_dispersed_pulses(block, spectra, baseline.mean, clipped);
    Flags replaced(spectra.rows());
    for (std::size_t i = 0; i < clipped.size(); ++i) {
      replaced[i] = clipped[i] != 0 || recorded[i] == 0 ? 1 : 0;
    }
    replace_spectra(spectra, replaced, baseline.levels);
  });
  return clipped;
}

void BlockClipper::find_bandpass() {
  bandpass_.assign(plan_.bandpass().begin(), plan_.bandpass().end());
  if (bandpass_.empty()) {
    load_masked(plan_.first_reference_block(), raw_.view());
    bandpass_ = channel_means(raw_.view(), plan_.usable(plan_.first_reference_block()));
  }
}

void BlockClipper::subtract_zero_dm(Index block, DeviceRows<float> cleaned) {
  Flags missing = plan_.recorded(block);
  std::ranges::transform(missing, missing.begin(), std::logical_not<>());
  replace_spectra(raw_.view(), missing, bandpass_);

  stage_->sum_spectra(raw_.view(), sums_);
  const double total = std::accumulate(bandpass_.begin(), bandpass_.end(), 0.0);
  std::vector<float> amounts(sums_.size());
  std::ranges::transform(sums_, amounts.begin(),
                         [&](double sum) { return static_cast<float>(sum - total); });
  for (const MaskedStretch& stretch : plan_.stretches(block)) {
    // Where every channel is masked, the rounding error of their levels must still be subtracted.
    const std::span<const std::uint8_t> left_out =
        plan_.masked_count(stretch.interval) < plan_.raw_layout().channels
            ? plan_.masked_channels(stretch.interval)
            : plan_.ignored_channels();
    const Range rows = rows_in_block(stretch.spectra, plan_.spectra_of(block));
    stage_->subtract(raw_.view().take_rows(rows),
                     std::span(amounts).subspan(rows.begin, rows.size()),
                     shares_of(bandpass_, left_out), cleaned.take_rows(rows));
  }
}

RemovedSamples BlockClipper::count(Index block, const Flags& clipped) const {
  const Flags recorded = plan_.recorded(block);
  const Index channels = plan_.raw_layout().channels;
  RemovedSamples removed;
  for (const MaskedStretch& stretch : plan_.stretches(block)) {
    const Range rows = rows_in_block(stretch.spectra, plan_.spectra_of(block));
    const auto spectra_among = [&](const Flags& flags) {
      return std::count(flags.begin() + rows.begin, flags.begin() + rows.end, 1);
    };
    const Index masked = plan_.masked_count(stretch.interval);
    removed.read += spectra_among(recorded) * channels;
    removed.masked += spectra_among(recorded) * masked;
    removed.clipped += spectra_among(clipped) * (channels - masked);
  }
  return removed;
}

}  // namespace stretto
