// A pulse's window in rows of channels and in units of the noise, and boxcars over it.
#pragma once

#include <utility>
#include <vector>

#include "single_pulse/pulse_window.hpp"

namespace stretto {

/// A sum of independent values, each with a variance of 1.
struct NoisySum {
  double sum = 0.0;
  double count = 0.0;

  /// 0 if there are none.
  double snr() const;
  NoisySum operator+(const NoisySum& other) const { return {sum + other.sum, count + other.count}; }
  NoisySum operator-(const NoisySum& other) const { return {sum - other.sum, count - other.count}; }
};

/// A series in time, kept as its running sums.
class Profile {
 public:
  /// running[i] is the sum of the columns before `first` + i.
  Profile(Index first, std::vector<NoisySum> running)
      : first_(first), running_(std::move(running)) {}

  NoisySum over(Range columns) const {
    return running_[columns.end - first_] - running_[columns.begin - first_];
  }

 private:
  Index first_;
  std::vector<NoisySum> running_;
};

/// Each channel is scaled by its own noise, and each row loses a straight line. Those are measured
/// away from the pulse, and from any other bright one.
class DynamicSpectrum {
 public:
  /// The rows share the channels equally, from the lowest frequency up.
  DynamicSpectrum(const PulseWindow& window, int rows);

  const WindowGrid& grid() const { return grid_; }
  int rows() const { return rows_; }
  Range channels_of(Range rows) const;
  /// The mean delay of those channels behind the highest, at a DM of 1.
  double delay_per_dm_s(Range rows) const;

  /// Columns outside the window count for nothing.
  NoisySum over(int row, Range columns) const;
  /// The columns of one row that line up with `columns`, if the DM is higher by `dm_offset`. The
  /// middle of `band` stays where it is.
  Range aligned(int row, Range columns, Range band, double dm_offset) const;
  /// The sum of a band's rows, aligned like that.
  Profile profile(Range band, Range columns, double dm_offset) const;

  /// How much more a boxcar over a band scatters, away from the pulse, than it would if all its
  /// samples were independent. It is 1 unless that is clear.
  double noise_excess(Range band, Index width) const;

 private:
  void sum_rows(const PulseWindow& window, const std::vector<bool>& is_quiet);
  bool exclude_bright_columns(std::vector<bool>& is_quiet) const;

  WindowGrid grid_;
  int rows_;
  std::vector<double> running_delays_s_;  // [channel + 1]
  std::vector<NoisySum> running_;         // [row][column + 1]
};

}  // namespace stretto
