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
  int pooled = 1;  ///< Values of z_index per row. The last row may have fewer.

  int row_of(int z_index) const { return (z_index + max_z_index) / pooled; }
  /// The rows that hold |z_index| <= reach.
  Range within(int reach) const { return {row_of(-reach), row_of(reach) + 1}; }
  Range all() const { return within(max_z_index); }
  Range z_indices(Index row) const {
    const Index first = row * pooled - max_z_index;
    return intersect({first, first + pooled}, {-max_z_index, max_z_index + 1});
  }
};

/// The maximum power over one row's templates, at each bin of a range.
struct RowPowers {
  Index row = 0;
  Range bins;
  std::array<const float*, 2> powers{};  ///< [parity][bin - bins.begin]; null if not requested.
  float error_power = 0.0F;              ///< Bounds the square of an amplitude's rounding error.
};

/// Segment boundaries depend only on the bank and the rows, so a power has the same bits whatever
/// range of bins is requested.
class Correlation {
 public:
  /// Segments begin at multiples of this many bins.
  static constexpr Index kGridBins = 64;

  using Sink = std::function<void(const RowPowers&)>;

  Correlation(const Context& context, const TemplateBank& bank, const ZRows& rows);

  static Index bytes(const ZRows& rows, int max_w_index, int threads);

  /// Passes each bin of each row of one layer (one w) to `sink` once, from several threads. Bins
  /// past the end of the spectrum count as 0.
  void run(std::span<const Complex> spectrum, Range bins, int w_index, Range rows, Range parities,
           const Sink& sink) const;

 private:
  /// Rows whose templates have similar widths, and so can share the segments' forward FFTs.
  struct Band {
    int margin = 0;  ///< The overlap: input bins needed on each side of a segment's output.
    int length = 0;
    std::vector<Index> rows;

    Index step() const { return length - 2 * margin; }
  };

  struct Layer {
    int w_index = 0;
    std::vector<Band> bands;             ///< Ordered by increasing margin.
    std::vector<Index> response_starts;  ///< [z_index + max_z_index], then the end offset.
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
  Array<float> responses_;  // Template FFTs, [layer][z_index][parity], in arrange() order
  PerThread<float> scratch_;
};

}  // namespace stretto::cpu
