// Helpers that the functions of the installed library share.
#pragma once

#include <memory>
#include <stdexcept>

#include "stretto/backend/resources.hpp"
#include "stretto/search/candidate.hpp"
#include "stretto/stretto.hpp"

namespace stretto {

/// Opens the backend that a caller's options select.
class OpenProcessor {
 public:
  /// The arguments are the options' members of the same names. Throws UsageError and DeviceError.
  OpenProcessor(Processor processor, int device, int threads, std::size_t memory_bytes);

  int threads() const { return threads_; }
  const BackendInfo& info() const { return backend_->info(); }
  Resources resources(Monitor& monitor) const;

 private:
  int threads_;
  Index memory_bytes_;
  std::unique_ptr<Backend> backend_;
};

inline Detection detection_of(const Candidate& candidate) {
  const Spin& mean = candidate.best_phase().mean;
  const FourierCandidate& fourier = candidate.fourier();
  return {mean.freq_hz,  mean.fdot_hz_s, mean.fddot_hz_s2,
          fourier.sigma, fourier.power,  fourier.harmonics};
}

/// Returns work(). Stretto's exception types are not in the installed header, so they are converted
/// to standard ones.
template <class Work>
auto with_standard_errors(const Work& work) {
  try {
    return work();
  } catch (const DeviceError& error) {
    throw std::runtime_error(error.what());
  } catch (const OutputError& error) {
    throw std::runtime_error(error.what());
  } catch (const Error& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace stretto
