// The pipeline that finds bursts of interference and tones, for full cleaning.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stretto/backend/resources.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/rfi/subband_series.hpp"
#include "stretto/spectrum/zapping.hpp"
#include "stretto/timing/barycentre.hpp"

namespace stretto {

/// Reads the data once, levelled and masked as `settings` say, and sums them into subbands on the
/// host. It blanks the bursts of over settings.clip_sigma that are clearly interference, unless
/// that is 0, and then looks for tones. `statistics` become part of the result.
Interference find_interference(const Resources& resources, const RawSource& source,
                               const CleaningSettings& settings, CellStatistics statistics);

/// The host memory that find_interference() takes, which is at most 3 GiB.
Index interference_host_bytes(const RawShape& shape);

/// The bands in which a search must zap the tones. With a track, they are barycentric, and as much
/// wider as the telescope's velocity changes.
std::vector<ZapBand> zap_bands(std::span<const Tone> tones,
                               const std::optional<BarycentricTrack>& track);

/// Finds the lines in the spectra of the subbands that are clearly interference, by rising
/// frequency. The series has an even length and a mean near 0, and is overwritten.
std::vector<Tone> find_tones(const Resources& resources, const SubbandSeries& series);

}  // namespace stretto
