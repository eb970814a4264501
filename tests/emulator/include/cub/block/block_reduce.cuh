// As in CUB, only the first thread gets the result, and the storage needs a barrier before reuse.
#pragma once

#include "emulator/device_code.hpp"

namespace cub {

template <class T, int Threads>
class BlockReduce {
 public:
  struct TempStorage {
    T of_warp[(Threads + warpSize - 1) / warpSize];
  };

  explicit BlockReduce(TempStorage& storage) : storage_(storage) {}

  template <class Combine>
  T Reduce(T value, Combine combine) {
    const int rank = emulator::thread_rank();
    for (int distance = 1; distance < warpSize; distance *= 2) {
      const T above = shuffle_down(value, distance);
      if (emulator::lane() + distance < warpSize && rank + distance < Threads) {
        value = combine(value, above);
      }
    }
    if (emulator::lane() == 0) {
      storage_.of_warp[rank / warpSize] = value;
    }
    __syncthreads();
    for (int warp = 1; rank == 0 && warp * warpSize < Threads; ++warp) {
      value = combine(value, storage_.of_warp[warp]);
    }
    return value;
  }

  T Sum(T value) {
    return Reduce(value, [](const T& a, const T& b) { return a + b; });
  }

 private:
  static T shuffle_down(T value, int distance) {
    std::uint64_t words[(sizeof(T) + 7) / 8] = {};
    std::memcpy(words, &value, sizeof(T));
    for (std::uint64_t& word : words) {
      word = __shfl_down_sync(~0U, word, distance);
    }
    std::memcpy(&value, words, sizeof(T));
    return value;
  }

  TempStorage& storage_;
};

}  // namespace cub
