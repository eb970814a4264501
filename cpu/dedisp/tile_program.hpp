// DelayPatterns, recast as the additions for a tile of output that stays in the cache.
#pragma once

#include "backend/memory.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto::cpu {

/// A tile is kSamples samples of a block of trials. For a batch of groups at a time, the pieces of
/// partial sums that the block uses go into scratch; then each trial adds up one row of each group.
/// The program is the same for every tile in time.
class TileProgram {
 public:
  static constexpr int kSamples = 512;
  static constexpr int kLongestPiece = 2 * kSamples;
  /// The lengths of pieces are multiples of this.
  static constexpr int kPieceStep = 64;

  /// partial[pattern][shift + t], for t < length, from the tile's first sample.
  struct Piece {
    std::int32_t pattern;
    std::int32_t shift;
    std::int32_t length;
  };

  /// Its pieces follow one another in scratch.
  struct Batch {
    int groups = 0;
    std::span<const Piece> pieces;
    const std::int32_t* places = nullptr;  ///< [trial][group]: where in scratch each row begins.
  };

  struct Block {
    Range rows;  ///< Of the series.
    std::vector<Batch> batches;
  };

  /// `max_groups` bounds a batch, and `partial_bytes` is the size of one partial sum.
  TileProgram(MemoryLedger& ledger, const DelayPatterns& patterns, int max_groups,
              Index partial_bytes);

  static Index bytes(const DelayPatterns& patterns);
  /// The most trials in a block.
  static Index block_trials(const DelayPatterns& patterns);
  /// How many partial sums the scratch must hold.
  static Index scratch_size(const DelayPatterns& patterns, Index partial_bytes);

  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  Array<Piece> pieces_;
  Array<std::int32_t> places_;
  std::vector<Block> blocks_;
};

}  // namespace stretto::cpu
