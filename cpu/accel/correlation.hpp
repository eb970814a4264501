// Overlap-save correlation of a spectrum with the templates.
#pragma once

#include <array>
#include <map>

#include "accel/segment_fft.hpp"
#include "backend/fftw.hpp"
#include "stretto/accel/template_bank.hpp"

namespace stretto::cpu {

/// Groups neighbouring values of z_index into the rows of a plane.
struct ZRows {
  int max_z_index = 0;
  int pooled = 1;  ///< How many a row has, but for the last.

  int row_of(int z_index) const { return (z_index + max_z_index) / pooled; }
  /// The rows that hold |z_index| <= reach.
  Range within(int reach) const { return {row_of(-reach), row_of(reach) + 1}; }
  Range all() const { return within(max_z_index); }
  Range z_indices(Index row) const {
    const Index first = row * pooled - max_z_index;
    return intersect({first, first + pooled}, {-max_z_index, max_z_index + 1});
  }
};

/// For some bins of one row, the greatest power among the row's templates.
struct RowPowers {
  Index row = 0;
  Range bins;
  std::array<const float*, 2> powers{};  ///< [parity][bin - bins.begin], if asked for.
  float error_power = 0.0F;              ///< Bounds the square of an amplitude's rounding error.
};

/// Segments lie on a grid that depends only on the bank and the rows, so a power has the same bits
/// whichever others are computed with it.
class Correlation {
 public:
  /// Segments begin at multiples of this many bins.
  static constexpr Index kGridBins = 64;

  using Sink = std::function<void(const RowPowers&)>;

  Correlation(const Context& context, const TemplateBank& bank, const ZRows& rows);

  static Index bytes(const ZRows& rows, int max_w_index, int threads);

  /// Gives each bin of each row of one layer to `sink` once, from several threads. Bins past the
  /// end of the spectrum count as 0.
  void run(std::span<const Complex> spectrum, Range bins, int w_index, Range rows, Range parities,
           const Sink& sink) const;

 private:
  /// Rows whose templates are about as wide, and so share the transforms of their segments.
  struct Band {
    int margin = 0;  ///< The bins that a segment needs on each side of those that it gives.
    int length = 0;
    std::vector<Index> rows;

    Index step() const { return length - 2 * margin; }
  };

  struct Layer {
    int w_index = 0;
    std::vector<Band> bands;             ///< From the narrowest.
    std::vector<Index> response_starts;  ///< [z_index + max_z_index], and the end.
  };

  struct Transforms {
    FftwPlan forward;
    SegmentFft inverse;
  };

  struct Request;
  struct Scratch;

  static std::vector<Band> make_bands(const ZRows& rows, int w_index);
  static std::vector<Layer> make_layers(const ZRows& rows, int max_w_index);

  float* response(const Layer& layer, Index z_index, Index parity) const;
  void compute_response(const TemplateBank& bank, const Layer& layer, int z_index, int parity,
                        int thread);
  float transform_segment(std::span<const Complex> spectrum, const Band& band, Index first_bin,
                          const Scratch& scratch, float* arranged) const;
  void run_batch(const Request& request, const Band& band, Range segments, int thread) const;

  int threads_;
  ZRows rows_;
  std::vector<Layer> layers_;             // [w_index + max_w_index]; the last has the widest band
  std::map<int, Transforms> transforms_;  // By length
  Array<float> responses_;  // The templates' transforms: [layer][z_index][parity], arranged
  PerThread<float> scratch_;
};

}  // namespace stretto::cpu
