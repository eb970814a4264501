#include "dedisp/tile_program.hpp"

#include <algorithm>
#include <utility>

namespace stretto::cpu {
namespace {

/// These limits keep a block's totals and the scratch in the L2 cache together.
constexpr Index kMaxBlockTrials = 512;
constexpr Index kScratchBytes = kMebibyte / 4;

using Piece = TileProgram::Piece;

/// The pieces that one group needs for a block of trials.
struct GroupPieces {
  std::vector<Piece> pieces;
  std::vector<std::int32_t> offsets;  ///< [trial], from the start of the first piece.
  std::int32_t size = 0;
};

/// Trials with the same pattern share a piece as long as it stays within kLongestPiece. Each trial
/// thus costs at most kSamples more partial sums, however far apart the DMs are.
GroupPieces cut_pieces(const DelayPatterns& patterns, int group, Range rows) {
  constexpr int kSamples = TileProgram::kSamples;
  const int first_pattern = patterns.first_pattern[group];
  std::vector<int> latest_piece(patterns.first_pattern[group + 1] - first_pattern, -1);
  std::vector<int> piece_of_trial;
  GroupPieces cut;
  for (Index row = rows.begin; row < rows.end; ++row) {
    const auto [pattern, shift] = patterns.use(group, row);
    int& latest = latest_piece[pattern - first_pattern];
    Piece wanted{pattern, shift, kSamples};
    if (latest >= 0) {
      const Piece& old = cut.pieces[latest];
      wanted.shift = std::min(old.shift, shift);
      wanted.length = std::max(old.shift + old.length, shift + kSamples) - wanted.shift;
    }
    if (latest >= 0 && wanted.length <= TileProgram::kLongestPiece) {
      cut.pieces[latest] = wanted;
    } else {
      latest = static_cast<int>(cut.pieces.size());
      cut.pieces.push_back({pattern, shift, kSamples});
    }
    piece_of_trial.push_back(latest);
  }

  std::vector<std::int32_t> starts;
  for (Piece& piece : cut.pieces) {
    piece.length = static_cast<std::int32_t>(round_up(piece.length, TileProgram::kPieceStep));
    starts.push_back(std::exchange(cut.size, cut.size + piece.length));
  }
  for (Index row = rows.begin; row < rows.end; ++row) {
    const int own = piece_of_trial[row - rows.begin];
    cut.offsets.push_back(starts[own] + patterns.use(group, row).shift - cut.pieces[own].shift);
  }
  return cut;
}

/// Writes a batch at `pieces` and `offsets`, and advances both pointers past it.
TileProgram::Batch append_batch(std::span<const GroupPieces> groups, Piece*& pieces,
                                std::int32_t*& offsets) {
  const Piece* first_piece = pieces;
  const Index trials = std::ssize(groups.front().offsets);
  std::int32_t start = 0;
  for (Index group = 0; group < std::ssize(groups); ++group) {
    pieces = std::ranges::copy(groups[group].pieces, pieces).out;
    for (Index trial = 0; trial < trials; ++trial) {
      offsets[trial * std::ssize(groups) + group] = start + groups[group].offsets[trial];
    }
    start += groups[group].size;
  }
  return {static_cast<int>(groups.size()),
          {first_piece, pieces},
          std::exchange(offsets, offsets + trials * std::ssize(groups))};
}

}  // namespace

TileProgram::TileProgram(MemoryLedger& ledger, const DelayPatterns& patterns, int max_groups,
                         Index partial_bytes)
    : pieces_(ledger, std::ssize(patterns.uses)), offsets_(ledger, std::ssize(patterns.uses)) {
  Piece* next_piece = pieces_.data();
  std::int32_t* next_offset = offsets_.data();
  const Index trials = patterns.trials.size();
  for (Index first = 0; first < trials; first += block_trials(patterns)) {
    Block& block = blocks_.emplace_back();
    block.rows = intersect({first, first + block_trials(patterns)}, {0, trials});
    std::vector<GroupPieces> batch;
    Index size = 0;
    for (int group = 0; group < patterns.groups; ++group) {
      GroupPieces cut = cut_pieces(patterns, group, block.rows);
      if (std::ssize(batch) == max_groups ||
          size + cut.size > scratch_size(patterns, partial_bytes)) {
        block.batches.push_back(append_batch(batch, next_piece, next_offset));
        batch.clear();
        size = 0;
      }
      size += cut.size;
      batch.push_back(std::move(cut));
    }
    block.batches.push_back(append_batch(batch, next_piece, next_offset));
  }
}

Index TileProgram::bytes(const DelayPatterns& patterns) {
  return std::ssize(patterns.uses) * (kBytes<Piece> + kBytes<std::int32_t>);
}

Index TileProgram::block_trials(const DelayPatterns& patterns) {
  const Index trials = std::max<Index>(patterns.trials.size(), 1);
  return ceil_div(trials, ceil_div(trials, kMaxBlockTrials));
}

Index TileProgram::scratch_size(const DelayPatterns& patterns, Index partial_bytes) {
  constexpr Index kGroupsWorthBatching = 32;
  const Index one_group = block_trials(patterns) * kSamples;
  return std::clamp(kScratchBytes / partial_bytes, one_group, kGroupsWorthBatching * one_group);
}

}  // namespace stretto::cpu
