#pragma once

#include <cufft.h>

#include <memory>

#include "backend/stream.hpp"

namespace stretto::gpu {

/// cuFFT's unscaled transform of `batch` contiguous rows of `length` values. Threads must not share
/// an object: cuFFT is thread-safe only across different plans.
class ComplexFft {
 public:
  ComplexFft(const Stream& stream, Index length, Index batch);

  /// The device memory that such a transform holds.
  static Index workspace_bytes(const Device& device, Index length, Index batch);

  // These only queue the work.
  void forward(Complex* rows) const { execute(rows, rows, CUFFT_FORWARD); }
  void inverse(Complex* rows) const { inverse(rows, rows); }
  void inverse(const Complex* from, Complex* to) const { execute(from, to, CUFFT_INVERSE); }

 private:
  /// A cuFFT plan whose workspace we allocate, so that it counts against the memory budget.
  class Handle {
   public:
    explicit Handle(const Device& device);
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle();

    /// Returns the bytes of workspace that the plan needs.
    Index plan(Index length, Index batch) const;
    cufftHandle get() const { return handle_; }

   private:
    const Device& device_;
    cufftHandle handle_ = 0;
  };

  void execute(const Complex* from, Complex* to, int direction) const;

  const Stream& stream_;
  Array<std::byte> workspace_;
  std::unique_ptr<Handle> handle_;  // Null for a length of 1, which needs no work.
};

}  // namespace stretto::gpu
