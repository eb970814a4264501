// Folds candidates until their true periods and DMs are settled, and weighs what they are.
#pragma once

#include <exception>
#include <span>
#include <variant>
#include <vector>

#include "stretto/fold/fold_targets.hpp"

namespace stretto {

/// The evidence on a candidate, or why it could not be folded.
using Examination = std::variant<SourceEvidence, std::exception_ptr>;

/// Folds each candidate in the stretch where it was found. Reads each stretch once for all its
/// candidates, and again for as long as some period, orbit, DM or number of bins changes.
/// `lowest_dm` is as for weigh_dispersion(). Each candidate takes up to 50 MB of host memory.
/// Throws as fold_targets() does.
///
/// The candidates come strongest first. The harmonics of the first few, and of the `settled`
/// sources, which have their evidence, are subtracted from the folds of the rest.
std::vector<Examination> examine_sources(const Resources& resources, const FoldData& data,
                                         std::span<const Candidate* const> candidates,
                                         std::span<const Candidate* const> settled,
                                         double lowest_dm);

/// The candidates that were found in one part of the data, and the settings that fold that part.
struct FoldGroup {
  FoldSettings settings;
  std::vector<Index> members;  ///< Their places among all the candidates, ascending.
};

std::vector<FoldGroup> group_by_stretch(std::span<const Candidate* const> candidates,
                                        const RawShape& shape);

/// The fold that best shows a candidate that has its evidence.
FoldTarget target_of_source(const Candidate& candidate, double sample_time_s);

}  // namespace stretto
