#include "stretto/spectrum/zapping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/order_statistics.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/base/digest.hpp"

namespace stretto {
namespace {

constexpr Index kWindowBins = 200;
constexpr Index kSkirtBins = 100;
/// Moving this many bins that are not needed takes about as long as starting another transfer.
constexpr Index kLongestGap = 8192;
constexpr Index kLongestTransfer = 8 * kMebibyte / kBytes<Complex>;

Range cover(Range a, Range b) {
  return b.empty() ? a : Range{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

Range bins_of(const ZapBand& birdie, double velocity, double duration_s, Range usable) {
  const double bins_per_hz = duration_s * (birdie.barycentric ? 1.0 : 1.0 + velocity);
  double low = (birdie.freq_hz - 0.5 * birdie.width_hz) * bins_per_hz - 0.5 * birdie.extra_bins;
  double high = (birdie.freq_hz + 0.5 * birdie.width_hz) * bins_per_hz + 0.5 * birdie.extra_bins;
  require(low <= high, "a birdie has a frequency, and a width that is not negative");
  if (high - low < 1.0) {
    const double centre = 0.5 * (low + high);
    low = centre - 0.5;
    high = centre + 0.5;
  }
  const auto inside = [usable](double bin) {
    return static_cast<Index>(
        std::clamp(bin, static_cast<double>(usable.begin), static_cast<double>(usable.end)));
  };
  return {inside(std::floor(low)), inside(std::ceil(high))};
}

/// Merges the birdies that overlap or touch into zaps, whose windows are not yet set.
std::vector<Zap> merge_birdies(const ZapSettings& settings, double duration_s, Range usable) {
  std::vector<Range> ranges;
  for (const ZapBand& birdie : settings.birdies) {
    if (const Range bins = bins_of(birdie, settings.velocity, duration_s, usable); !bins.empty()) {
      ranges.push_back(bins);
    }
  }
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Zap> zaps;
  for (const Range bins : ranges) {
    if (!zaps.empty() && bins.begin <= zaps.back().bins.end) {
      zaps.back().bins = cover(zaps.back().bins, bins);
    } else {
      zaps.push_back({bins, {}, {}});
    }
  }
  return zaps;
}

void place_windows(std::vector<Zap>& zaps, Range usable) {
  // The bins that are kept are numbered from 0, passing over those that are zapped.
  std::vector<Index> kept_before;  // [zap]
  Index zapped = 0;
  for (const Zap& zap : zaps) {
    kept_before.push_back(zap.bins.begin - usable.begin - zapped);
    zapped += zap.bins.size();
  }
  const Index kept = usable.size() - zapped;
  if (kept == 0 && !zaps.empty()) {
    throw InputError(
        "the birdies cover the whole spectrum; are their frequencies and widths in Hz?");
  }
  const auto bin_of = [&](Index number) {
    const Index last = std::ranges::upper_bound(kept_before, number) - kept_before.begin() - 1;
    return last < 0 ? usable.begin + number : zaps[last].bins.end + number - kept_before[last];
  };
  const auto window_from = [&](Index number) {
    const Index end = number + kWindowBins;
    return number < 0 || end > kept ? Range{} : Range{bin_of(number), bin_of(end - 1) + 1};
  };
  for (Index i = 0; i < std::ssize(zaps); ++i) {
    zaps[i].below = window_from(kept_before[i] - kSkirtBins - kWindowBins);
    zaps[i].above = window_from(kept_before[i] + kSkirtBins);
    if (zaps[i].below.empty() && zaps[i].above.empty()) {
      zaps[i].above = usable;
    }
  }
}

std::vector<ZapPlan::Transfer> group_transfers(const std::vector<Zap>& zaps) {
  std::vector<ZapPlan::Transfer> transfers;
  for (Index i = 0; i < std::ssize(zaps); ++i) {
    const Range needed = cover(cover(zaps[i].bins, zaps[i].below), zaps[i].above);
    if (!transfers.empty()) {
      ZapPlan::Transfer& last = transfers.back();
      const Range both = cover(last.bins, needed);
      if (needed.begin - last.bins.end <= kLongestGap &&
          both.size() <= std::max(kLongestTransfer, 2 * needed.size())) {
        last = {{last.zaps.begin, i + 1}, both};
        continue;
      }
    }
    transfers.push_back({{i, i + 1}, needed});
  }
  return transfers;
}

}  // namespace

void record_zapping(const ZapSettings& zapping, Method& method) {
  if (zapping.birdies.empty()) {
    return;
  }
  Digest birdies;
  for (const ZapBand& band : zapping.birdies) {
    birdies.add(fmt::format("{} {} {};", band.freq_hz, band.width_hz, band.barycentric));
  }
  method.settings["zaplist_digest"] = birdies.text();
  method.settings["baryv"] = recorded_velocity(zapping.velocity);
}

ZapPlan plan_zapping(const ZapSettings& settings, Range bins, double duration_s) {
  require(!bins.empty(), "a spectrum has a bin");
  const Range usable = intersect(bins, {1, bins.end});
  ZapPlan plan;
  plan.zaps = merge_birdies(settings, duration_s, usable);
  place_windows(plan.zaps, usable);
  plan.transfers = group_transfers(plan.zaps);
  return plan;
}

Zapper::Zapper(Worker& worker, const ZapPlan& plan) : worker_(worker), plan_(plan) {
  Index longest = 0;
  for (const ZapPlan::Transfer& transfer : plan.transfers) {
    longest = std::max(longest, transfer.bins.size());
  }
  values_.resize(longest);
}

void Zapper::run(DeviceRows<Complex> spectra) {
  for (Index row = 0; row < spectra.rows(); ++row) {
    for (const ZapPlan::Transfer& transfer : plan_.transfers) {
      run(spectra.take_row(row), transfer);
    }
  }
}

void Zapper::run(DeviceRows<Complex> spectrum, const ZapPlan::Transfer& transfer) {
  const Index first_bin = transfer.bins.begin;
  const auto on_host = [&](Range bins) {
    return std::span(values_).subspan(bins.begin - first_bin, bins.size());
  };
  download(worker_, spectrum.take_columns(transfer.bins), one_row(on_host(transfer.bins)));
  const auto zaps = std::span(plan_.zaps).subspan(transfer.zaps.begin, transfer.zaps.size());
  for (const Zap& zap : zaps) {
    const double below = level(zap.below.empty() ? zap.above : zap.below, first_bin);
    const double above = zap.above.empty() ? below : level(zap.above, first_bin);
    const double amplitude =
        std::min<double>(std::sqrt(0.5 * (below + above)), std::numeric_limits<float>::max());
    std::ranges::fill(on_host(zap.bins), Complex(static_cast<float>(amplitude)));
  }
  const Range changed = cover(zaps.front().bins, zaps.back().bins);
  upload(worker_, one_row(on_host(changed)), spectrum.take_columns(changed));
}

double Zapper::level(Range window, Index first_bin) {
  auto next_zap = std::ranges::partition_point(
      plan_.zaps, [window](const Zap& zap) { return zap.bins.begin < window.begin; });
  powers_.clear();
  for (Index bin = window.begin; bin < window.end;) {
    if (next_zap != plan_.zaps.end() && bin == next_zap->bins.begin) {
      bin = (next_zap++)->bins.end;
    } else {
      // A transform that overflowed leaves NaN, which cannot be sorted.
      const double power = std::norm(std::complex<double>(values_[bin++ - first_bin]));
      powers_.push_back(std::isnan(power) ? std::numeric_limits<double>::infinity() : power);
    }
  }
  return median(powers_) / std::numbers::ln2;
}

}  // namespace stretto
