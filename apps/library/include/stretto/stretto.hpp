// Stretto's installed library: the search of a time series in memory, and of a whole observation.
//
// A program written against this header keeps compiling, and keeps its meaning, in later releases.
// Those may add members at the end of each struct, so build it again with each. It needs C++17.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#define STRETTO_API __attribute__((visibility("default")))

namespace stretto {

enum class Processor { automatic, cpu, cuda };

/// The first six are accelsearch's options, with its defaults.
struct SeriesSearchOptions {
  int zmax = 200;
  int wmax = 0;
  int harmonics = 8;
  double sigma = 2.0;
  double low_hz = 1.0;  ///< The range is that of the highest harmonic summed.
  double high_hz = 10000.0;

  Processor processor = Processor::automatic;  ///< `cuda` never falls back to the CPU.
  int device = 0;                              ///< Which of the visible GPUs.
  int threads = 0;                             ///< 0 stands for all that the process may use.
  std::size_t memory_bytes = 0;                ///< 0 stands for most of what is free.
};

/// A periodic signal. The frequency and its derivatives are means over the series.
struct Detection {
  double frequency_hz = 0.0;
  double fdot_hz_s = 0.0;
  double fddot_hz_s2 = 0.0;
  double sigma = 0.0;  ///< As in an ACCEL file.
  double power = 0.0;  ///< Summed over harmonics.
  int harmonics = 0;
};

/// Opens a processor and makes the templates once, for any number of series. One thread at a time
/// may use it. Impossible options or samples throw std::invalid_argument; a GPU that is missing or
/// fails, or too little memory, throws std::runtime_error.
///
/// On the CPU it shares FFTW's single-precision planner with the program. So no other thread may
/// make or destroy a plan of its own during a call, and wisdom can change a result's last bits.
class STRETTO_API SeriesSearch {
 public:
  explicit SeriesSearch(const SeriesSearchOptions& options = {});
  SeriesSearch(SeriesSearch&& other) noexcept;
  SeriesSearch& operator=(SeriesSearch&& other) noexcept;
  ~SeriesSearch();

  /// The model of the processor that was opened.
  std::string device() const;

  /// What accelsearch finds in a .dat of these samples, from the highest sigma down. They must be
  /// finite. The last of an odd number is left out.
  std::vector<Detection> run(const float* samples, std::size_t count, double sample_time_s);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The defaults are psrsearch's.
struct RawSearchOptions {
  /// Where the lists, the folds and the report go (required). A search that it holds is resumed.
  std::string directory;

  double low_dm = 0.0;
  std::optional<double> high_dm;      ///< By default 1000, or less if the data are too short.
  std::optional<double> coherent_dm;  ///< What the instrument removed within each channel.
  int zmax = 200;
  int wmax = 0;
  int harmonics = 8;
  bool mask = true;  ///< Find interference and mask it.
  bool barycentre = true;
  bool single_pulses = false;
  int folds = 50;  ///< How many of the best candidates to fold.

  // As in SeriesSearchOptions.
  Processor processor = Processor::automatic;
  int device = 0;
  int threads = 0;
  std::size_t memory_bytes = 0;

  /// Receives each note and warning as one line, from any thread but from one at a time.
  std::function<void(const std::string&)> on_message;
};

/// What folding the raw data measured.
struct FoldedPulsar {
  double period_s = 0.0;  ///< At the start of the observation.
  double dm = 0.0;
  double dm_error = 0.0;
  double sigma = 0.0;  ///< In a single trial.
  std::string plot;    ///< The path of its page; empty if none was drawn.
};

/// A row of candidates.csv.
struct PulsarCandidate {
  /// At the trial DM where it is strongest. If it was folded, the frequency and `dm` are the
  /// fold's.
  Detection detection;
  double dm = 0.0;
  double expected_noise = 0.0;  ///< How many as strong the whole search would find in noise.
  bool near_dm_zero = false;    ///< It was not folded, and is probably interference.
  std::optional<FoldedPulsar> fold;
};

/// A row of pulses.txt.
struct SinglePulse {
  double time_s = 0.0;  ///< From the start, at the highest frequency.
  double width_s = 0.0;
  double dm = 0.0;
  double snr = 0.0;
  bool interference = false;
};

/// Both lists have the best first.
struct RawSearchResult {
  std::vector<PulsarCandidate> candidates;
  std::vector<SinglePulse> pulses;
  std::string report;  ///< The path of report.html.
};

/// Does what psrsearch does with the SIGPROC or PSRFITS files of one observation. Impossible
/// options and unusable files throw std::invalid_argument. A GPU that is missing or fails, too
/// little memory and an output that cannot be written throw std::runtime_error. A fold that fails
/// is only a message. It shares FFTW's planner as SeriesSearch does.
STRETTO_API RawSearchResult search_raw_data(const std::vector<std::string>& files,
                                            const RawSearchOptions& options);

}  // namespace stretto
