// Plants faults in small kernels, each in a process of its own, and checks that they are caught.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS
#include <cuda_pipeline_primitives.h>
#include <cufft.h>
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace {

constexpr int kThreads = 64;
constexpr unsigned kAll = ~0U;

/// Runs `body` with a new stream and kThreads ints on the device, and returns all that is printed.
template <class Body>
std::string output_of(bool reverse, const Body& body) {
  const int file = ::memfd_create("output", 0);
  if (const pid_t child = ::fork(); child != 0) {
    ::waitpid(child, nullptr, 0);
    std::string text(1000, '\0');
    text.resize(::pread(file, text.data(), text.size(), 0));
    ::close(file);
    return text;
  }
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::dup2(file, STDERR_FILENO);
  ::setenv("STRETTO_EMULATOR_REVERSE", reverse ? "1" : "0", 1);
  cudaStream_t stream;
  void* data;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&data, kThreads * sizeof(int));
  body(stream, static_cast<int*>(data));
  ::_exit(0);
}

struct Shape {
  dim3 grid = 1;
  dim3 block = kThreads;
  std::size_t shared_bytes = 0;
  bool reverse = false;
};

/// Returns the launch error, the emulator's fault report, or the kernel's results as "[first
/// last]".
std::string run(void (*kernel)(int*), Shape shape = {}) {
  return output_of(shape.reverse, [&](cudaStream_t stream, int* data) {
    kernel<<<shape.grid, shape.block, shape.shared_bytes, stream>>>(data);
    const cudaError_t error = cudaGetLastError();
    int results[kThreads];
    cudaMemcpyAsync(results, data, sizeof results, cudaMemcpyDefault, stream);
    std::fprintf(stderr, "%s [%d %d]", cudaGetErrorString(error), results[0],
                 results[kThreads - 1]);
  });
}

#define CHECK_SAYS(output, words) \
  CHECK(doctest::String(std::string(output).c_str()) == doctest::Contains(words))

template <bool Waits>
__global__ void __launch_bounds__(kThreads) broadcast(int* data) {
  __shared__ int word;
  if (threadIdx.x == 0) {
    word = 7;
  }
  if (Waits) {
    __syncthreads();
  }
  data[threadIdx.x] = word;
}

TEST_CASE("launch limits") {
  CHECK_SAYS(run(broadcast<true>, {.grid = dim3(1, 65536)}), "invalid configuration");
  CHECK_SAYS(run(broadcast<true>, {.grid = 0}), "invalid configuration");
  CHECK_SAYS(run(broadcast<true>, {.block = dim3(64, 17)}), "invalid configuration");
  CHECK_SAYS(run(broadcast<true>, {.block = 65}), "exceed the kernel's launch bounds");
  CHECK_SAYS(run(broadcast<true>, {.shared_bytes = 49153}), "invalid argument");
  CHECK_SAYS(run(broadcast<true>, {.shared_bytes = 49152}), "too much shared memory");
}

__global__ void part_ways(int* /*data*/) {
  if (threadIdx.x < 40) {
    __syncthreads();
  }
  __syncthreads();
}

TEST_CASE("barriers") {
  CHECK_SAYS(run(broadcast<true>, {.reverse = true}), "[7 7]");
  CHECK_SAYS(run(broadcast<false>, {.reverse = true}), "[7 -1]");
  CHECK_SAYS(run(part_ways), "different barriers");
  CHECK_SAYS(run([](int*) {
               if (threadIdx.x != 5) {
                 __ballot_sync(kAll, 1);
               }
               __syncthreads();
             }),
             "not all the lanes");
  CHECK_SAYS(run([](int*) { __syncwarp(1); }), "not in its own mask");
}

TEST_CASE("addresses") {
  CHECK_SAYS(run([](int* data) { data[threadIdx.x + 1] = 0; }),
             "byte 256 of 256 bytes of device memory, in thread (63, 0, 0)");
  CHECK_SAYS(run([](int* data) { data[-1] = 0; }, {.reverse = true}), "byte -4 of 256");
  CHECK_SAYS(run([](int* data) { *reinterpret_cast<int4*>(data + 2) = {}; }), "misaligned");
  CHECK_SAYS(run([](int* data) {
               __shared__ int tile[2][32];
               data[0] = tile[0][threadIdx.x];
             }),
             "an array's index");
  CHECK_SAYS(run(
                 [](int* data) {
                   extern __shared__ int words[];
                   data[0] = words[threadIdx.x];
                 },
                 {.shared_bytes = 128}),
             "byte 128 of 128 bytes of shared memory");
  CHECK_SAYS(output_of(false,
                       [](cudaStream_t stream, int*) {
                         void* small;
                         cudaMalloc(&small, 4);
                         void (*kernel)(int*) = [](int* data) { data[1] = 0; };
                         kernel<<<1, 1, 0, stream>>>(static_cast<int*>(small));
                         cudaStreamSynchronize(stream);
                       }),
             "byte 4 of 4 bytes has been written");
}

TEST_CASE("the host's part") {
  const auto kernel = broadcast<true>;
  CHECK_SAYS(output_of(false,
                       [&](cudaStream_t stream, int*) {
                         int results[kThreads];
                         kernel<<<1, kThreads, 0, stream>>>(results);
                       }),
             "neither device nor pinned");
  CHECK_SAYS(output_of(false,
                       [&](cudaStream_t stream, int*) {
                         int* pinned;
                         cudaMallocHost(reinterpret_cast<void**>(&pinned), kThreads * sizeof(int));
                         kernel<<<1, kThreads, 0, stream>>>(pinned);
                         const int early = pinned[0];
                         cudaStreamSynchronize(stream);
                         std::fprintf(stderr, "%d then %d", early, pinned[0]);
                       }),
             "-1 then 7");
  if (::pkey_alloc(0, 0) >= 0) {
    CHECK_SAYS(output_of(false, [](cudaStream_t, int* data) { data[0] = 0; }),
               "the host touched device memory");
  }
}

TEST_CASE("a cuFFT plan is ready once the default stream is waited for") {
  const auto transform = [](bool waits) {
    return output_of(false, [=](cudaStream_t stream, int* data) {
      auto* values = reinterpret_cast<cufftComplex*>(data);
      long long length = 4;
      std::size_t bytes;
      cufftHandle plan;
      cufftCreate(&plan);
      cufftMakePlanMany64(plan, 1, &length, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1, &bytes);
      cufftSetWorkArea(plan, values + length);
      cufftSetStream(plan, stream);
      if (waits) {
        cudaStreamSynchronize(cudaStreamLegacy);
      }
      cufftExecC2C(plan, values, values, CUFFT_FORWARD);
      std::fprintf(stderr, "%s", cudaGetErrorString(cudaStreamSynchronize(stream)));
    });
  };
  CHECK_SAYS(transform(false), "before its plan's tables arrived");
  CHECK_SAYS(transform(true), "no error");
}

TEST_CASE("an asynchronous copy arrives when it is waited for") {
  CHECK_SAYS(run(
                 [](int* data) {
                   __shared__ int word;
                   word = data[1] = 7;
                   __pipeline_memcpy_async(&word, data + 1, 4);
                   __pipeline_commit();
                   __pipeline_wait_prior(1);
                   data[0] = word;
                   __pipeline_wait_prior(0);
                   data[kThreads - 1] = word;
                 },
                 {.block = 1}),
             "[-1 7]");
}

#define OF_EACH_THREAD(value)  \
  run([](int* data) {          \
    const int i = threadIdx.x; \
    data[i] = (value);         \
  })

TEST_CASE("collective operations") {
  CHECK_SAYS(OF_EACH_THREAD(__shfl_sync(kAll, i, 10, 8)), "[2 58]");
  CHECK_SAYS(OF_EACH_THREAD(__shfl_up_sync(kAll, i, 3)), "[0 60]");
  CHECK_SAYS(OF_EACH_THREAD(__shfl_down_sync(kAll, i, 3, 16)), "[3 63]");
  CHECK_SAYS(OF_EACH_THREAD(__shfl_xor_sync(kAll, i, 8, 8)), "[0 55]");
  CHECK_SAYS(OF_EACH_THREAD(__ballot_sync(kAll, i == 2 || i == 33)), "[4 2]");
  CHECK_SAYS(OF_EACH_THREAD(__all_sync(kAll, i < 63)), "[1 0]");
  CHECK_SAYS(OF_EACH_THREAD(__match_any_sync(kAll, i / 2) >> (i & 28)), "[3 12]");
  CHECK_SAYS(OF_EACH_THREAD(__reduce_add_sync(0xFU << (i & 28), i)), "[6 246]");
  CHECK_SAYS(OF_EACH_THREAD(__syncthreads_count(i % 4 == 0)), "[16 16]");
  CHECK_SAYS(OF_EACH_THREAD(i < 9 ? __syncthreads_and(1) : 0), "[1 0]");
}

TEST_CASE("arithmetic") {
  CHECK(__byte_perm(0x33221100, 0x77665544, 0x7531) == 0x77553311);
  CHECK(__funnelshift_l(0x12345678, 0x9ABCDEF0, 40) == 0xBCDEF012);
  CHECK(__funnelshift_r(0x12345678, 0x9ABCDEF0, 8) == 0xF0123456);
  CHECK(__brev(0x12345678) == 0x1E6A2C48);
  CHECK(__dp4a(0xFF010203U, 0x02020202U, 1U) == 523);
  CHECK(__dp4a(-1, 0x02020202, 1) == -7);
  CHECK(__dp2a_hi(0x00030100U, 0x05020000U, 0U) == 527);
  CHECK(__vadd2(0x0001FFFF, 0x00010001) == 0x00020000);
  CHECK(__vaddus4(0x01FF80FF, 0x01018000) == 0x02FFFFFF);
  CHECK(__vmaxs4(0x80017F00, 0x01800001) == 0x01017F01);
  CHECK(__vsadu4(0x0A000A00, 0x00050101) == 25);
  CHECK(__float2int_rn(2.5F) == 2);
  CHECK(__float2uint_rd(-0.5F) == 0);
  CHECK(sinpif(1001.0F) == 0.0F);
  CHECK(cospi(-1.0 / 3) == doctest::Approx(0.5));
  volatile float near_one = 1.0F + 0x1p-13F;
  CHECK(__fmul_rn(near_one, near_one) - 1.0F == 0x1p-12F);
}

}  // namespace
