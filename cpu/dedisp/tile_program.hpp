// Turns DelayPatterns into the list of additions for one cache-sized tile of output.
#pragma once

#include "backend/memory.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto::cpu {

/// A tile is kSamples samples of a block of DM trials. For each batch of channel groups, the
/// partial sums that the block needs are written to scratch, and then each trial adds one row from
/// each group. The same program serves every tile along the time axis.
class TileProgram {
 public:
  static constexpr int kSamples = 512;
  static constexpr int kLongestPiece = 2 * kSamples;
  /// The lengths of pieces are multiples of this.
  static constexpr int kPieceStep = 64;

  /// The sums partial[pattern][shift + t] for t < length. t counts from the tile's first sample.
  struct Piece {
    std::int32_t pattern;
    std::int32_t shift;
    std::int32_t length;
  };

  /// Channel groups that are processed together. Their pieces are contiguous in scratch.
  struct Batch {
    int groups = 0;
    std::span<const Piece> pieces;
    const std::int32_t* offsets = nullptr;  ///< [trial][group]: where in scratch each row begins.
  };

  struct Block {
    Range rows;  ///< The block's rows of the output, one per trial.
    std::vector<Batch> batches;
  };

  /// A batch has at most `max_groups` groups. `partial_bytes` is the size of one partial sum.
  TileProgram(MemoryLedger& ledger, const DelayPatterns& patterns, int max_groups,
              Index partial_bytes);

  static Index bytes(const DelayPatterns& patterns);
  /// The maximum number of trials in a block.
  static Index block_trials(const DelayPatterns& patterns);
  /// How many partial sums the scratch must hold.
  static Index scratch_size(const DelayPatterns& patterns, Index partial_bytes);

  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  Array<Piece> pieces_;
  Array<std::int32_t> offsets_;
  std::vector<Block> blocks_;
};

}  // namespace stretto::cpu
