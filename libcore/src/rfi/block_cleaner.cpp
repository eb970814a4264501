#include "rfi/block_cleaner.hpp"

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

Range rows_in_block(Range spectra, Range block) {
  return {spectra.begin - block.begin, spectra.end - block.begin};
}

}  // namespace

Index BlockCleaner::device_bytes(const CleaningPlan& plan) {
  return Cleaner::max_bytes(plan.raw_layout(), plan.block_spectra()) +
         (plan.zero_dm() ? plan.block_spectra() * plan.raw_layout().spectrum_bytes() : 0);
}

BlockCleaner::BlockCleaner(const CleaningPlan& plan, const FilledSource& source, Worker& worker,
                           TransferBuffer& transfers, Monitor& monitor, int threads)
    : plan_(plan),
      source_(source),
      transfers_(transfers),
      monitor_(monitor),
      threads_(threads),
      stage_(worker.make<Cleaner>({plan.raw_layout(), plan.block_spectra()})),
      sums_(plan.block_spectra()) {
  if (plan.zero_dm()) {
    raw_ =
        DeviceBuffer<std::byte>(worker, plan.block_spectra(), plan.raw_layout().spectrum_bytes());
  }
}

RemovedSamples BlockCleaner::clean(Index block, DeviceRows<std::byte> cleaned) {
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

void BlockCleaner::load_masked(Index block, DeviceRows<std::byte> spectra) {
  const Range own = plan_.spectra_of(block);
  transfers_.read({spectra.data(), 1, spectra.rows() * spectra.columns()},
                  [&](Index, std::span<std::byte> bytes) { source_.read(own, bytes, threads_); });
  for (const MaskedStretch& stretch : plan_.stretches(block)) {
    if (plan_.masked_count(stretch.interval) > 0) {
      monitor_.time("clean", [&] {
        apply_mask(stretch.interval, spectra.take_rows(rows_in_block(stretch.spectra, own)));
      });
    }
  }
}

void BlockCleaner::apply_mask(Index interval, DeviceRows<std::byte> spectra) {
  if (mask_.interval != interval) {
    const std::span<const float> levels = plan_.masked_levels(interval);
    mask_ = {interval, bits_of(plan_.raw_layout(), plan_.masked_channels(interval)),
             pack_levels(plan_.raw_layout(), {levels.begin(), levels.end()})};
  }
  stage_->replace(spectra, Flags(spectra.rows(), 1), mask_.bits, mask_.levels);
}

void BlockCleaner::replace_spectra(DeviceRows<std::byte> spectra, const Flags& chosen,
                                   const std::vector<double>& levels) {
  if (std::ranges::count(chosen, 1) > 0) {
    stage_->replace(spectra, chosen, std::vector(spectra.columns(), std::byte{0xFF}),
                    pack_levels(plan_.raw_layout(), levels));
  }
}

std::vector<double> BlockCleaner::channel_means(DeviceRows<const std::byte> spectra,
                                                const Flags& chosen) {
  std::vector<double> means(plan_.raw_layout().channels);
  stage_->sum_channels(spectra, chosen, means);
  const auto count = static_cast<double>(std::ranges::count(chosen, 1));
  for (double& mean : means) {
    mean /= count;
  }
  return means;
}

BlockCleaner::BlockStats BlockCleaner::measure(Index block, DeviceRows<const std::byte> spectra) {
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
void BlockCleaner::update_reference_stats(const std::vector<Index>& reference_blocks, Index block,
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

BlockCleaner::BlockStats BlockCleaner::running_baseline() const {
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

/// Loads a block, masks and clips it, and fills in what is missing. Returns the spectra clipped.
BlockCleaner::Flags BlockCleaner::clip(Index block, DeviceRows<std::byte> spectra) {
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
    Flags replaced(spectra.rows());
    for (std::size_t i = 0; i < clipped.size(); ++i) {
      clipped[i] = clips && usable[i] != 0 && std::abs(sums_[i] - baseline.mean) > reach ? 1 : 0;
      replaced[i] = clipped[i] != 0 || recorded[i] == 0 ? 1 : 0;
    }
    replace_spectra(spectra, replaced, baseline.levels);
  });
  return clipped;
}

void BlockCleaner::find_bandpass() {
  bandpass_.assign(plan_.bandpass().begin(), plan_.bandpass().end());
  if (bandpass_.empty()) {
    load_masked(plan_.first_reference_block(), raw_.view());
    bandpass_ = channel_means(raw_.view(), plan_.usable(plan_.first_reference_block()));
  }
}

void BlockCleaner::subtract_zero_dm(Index block, DeviceRows<float> cleaned) {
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

RemovedSamples BlockCleaner::count(Index block, const Flags& clipped) const {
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
