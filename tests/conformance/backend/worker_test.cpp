#include <algorithm>
#include <cstdint>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "stretto/backend/buffer.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

struct Shape {
  Index rows;
  Index columns;
  Placement placement;
};

// 70001 rows are more than the second dimension of a CUDA grid holds.
const std::vector<Shape> kShapes = {{1, 1, {}},         {1, 300007, {3, 0}}, {5, 1031, {}},
                                    {7, 4099, {1, 13}}, {70001, 3, {5, 2}},  {33, 1, {0, 1}}};

void for_each_shape(const std::function<void(Worker&, const Shape&)>& body) {
  for (const Shape& shape : kShapes) {
    example(fmt::format("{} rows of {}, {} apart", shape.rows, shape.columns, shape.placement.gap),
            [&] { body(*backend().make_worker(2), shape); });
  }
}

std::vector<float> random_floats(Index count, double mean) {
  Random random(count);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(mean + random.uniform(-1, 1)); });
  return values;
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("worker: allocations are aligned, counted while they last, and shared between workers") {
  if (!backend_or_skip()) {
    return;
  }
  const auto worker = backend().make_worker(1);
  const auto other_worker = backend().make_worker(1);
  backend().take_peak_bytes();
  const Index held = backend().take_peak_bytes();
  for (const Index bytes : {Index{1}, Index{1001}, 3 * kMebibyte}) {
    const Allocation memory = worker->allocate(bytes);
    const Allocation transfers = worker->allocate_pinned(bytes);
    CHECK(reinterpret_cast<std::uintptr_t>(memory.get()) % 64 == 0);
    CHECK(reinterpret_cast<std::uintptr_t>(transfers.get()) % 64 == 0);

    std::fill_n(transfers.get(), bytes, std::byte{42});
    worker->upload({transfers.get(), 1, bytes}, {memory.get(), 1, bytes});
    std::vector<std::byte> copy(bytes);
    other_worker->download({memory.get(), 1, bytes}, one_row(std::span(copy)));
    CHECK(std::ranges::count(copy, std::byte{42}) == bytes);
  }
  CHECK(backend().take_peak_bytes() >= held + 3 * kMebibyte);
  CHECK(backend().take_peak_bytes() == held);
}

TEST_CASE("worker: transfers keep to their views") {
  if (!backend_or_skip()) {
    return;
  }
  for_each_shape([](Worker& worker, const Shape& shape) {
    const Index stride = shape.columns + 3;
    std::vector<float> host = random_floats(shape.rows * stride, 0.0);
    const HostRows<float> host_view(host.data(), shape.rows, shape.columns, stride);
    std::vector<float> expected;
    for (Index row = 0; row < shape.rows; ++row) {
      expected.insert(expected.end(), host_view[row].begin(), host_view[row].end());
    }
    const GuardedRows<float> device(worker, shape.rows, shape.columns, shape.placement);
    upload(worker, host_view, device.view());
    check_identical("uploaded rows", device.get(), expected, shape.columns);

    const GuardedRows<float> duplicate(worker, shape.rows, shape.columns, {2, 1});
    copy(worker, device.view(), duplicate.view());
    check_identical("copied rows", duplicate.get(), expected, shape.columns);

    const std::vector<float> before = host;
    for (Index row = 0; row < shape.rows; ++row) {
      std::ranges::fill(host_view[row], 7.0F);
    }
    download(worker, device.view(), host_view);
    check_identical("downloaded rows", host, before, stride);

    if (backend().info().is_host) {
      const DeviceRows<float> same(host.data(), shape.rows, shape.columns, stride);
      upload(worker, host_view, same);
      download(worker, same, host_view);
      check_identical("rows copied onto themselves", host, before, stride);
    }
  });
}

TEST_CASE("worker: fill_rows") {
  if (!backend_or_skip()) {
    return;
  }
  for_each_shape([](Worker& worker, const Shape& shape) {
    const std::vector<float> values = random_floats(shape.rows, 0.0);
    std::vector<float> expected;
    for (const float value : values) {
      expected.insert(expected.end(), shape.columns, value);
    }
    const GuardedRows<float> device(worker, shape.rows, shape.columns, shape.placement);
    worker.fill_rows(device.view(), values);
    check_identical("filled rows", device.get(), expected, shape.columns);
  });
}

TEST_CASE("worker: sum_rows adds in double, in an order that no batch or thread count changes") {
  if (!backend_or_skip()) {
    return;
  }
  for_each_shape([](Worker& worker, const Shape& shape) {
    const std::vector<float> values = random_floats(shape.rows * shape.columns, 1000.0);
    const GuardedRows<float> device(worker, shape.rows, values, shape.placement);
    const std::vector<double> sums = worker.sum_rows(device.view());
    require(std::ssize(sums) == shape.rows, "sum_rows gave the wrong number of sums");
    Comparison comparison("sums", "row", "column");
    for (Index row = 0; row < shape.rows; ++row) {
      double sum = 0.0;
      for (Index column = 0; column < shape.columns; ++column) {
        sum += values[row * shape.columns + column];
      }
      comparison.add(row, 0, sums[row], sum, 1e-12 * sum);
    }
    comparison.check();
    const DeviceRows<float> last = device.view().take_row(shape.rows - 1);
    CHECK(backend().make_worker(1)->sum_rows(last).at(0) == sums.back());
  });
}

TEST_CASE("worker: empty views are no work") {
  if (!backend_or_skip()) {
    return;
  }
  const auto worker = backend().make_worker(1);
  std::vector<float> values = {1, 2, 3, 4, 5, 6};
  const GuardedRows<float> device(*worker, 2, values);
  const DeviceRows<float> no_columns = device.view().take_columns({3, 3});
  worker->fill_rows(no_columns, std::vector{8.0F, 9.0F});
  worker->fill_rows(device.view().take_rows({0, 0}), {});
  upload(*worker, HostRows<float>(values.data(), 2, 0, 3), no_columns);
  download(*worker, no_columns, HostRows<float>(values.data(), 2, 0, 3));
  CHECK(worker->sum_rows(no_columns) == std::vector{0.0, 0.0});
  CHECK(worker->sum_rows(device.view().take_rows({0, 0})).empty());
  check_identical("untouched rows", device.get(), values, 3);
}

TEST_SUITE_END();

}  // namespace
}  // namespace stretto::test
