#include "conformance/guarded_rows.hpp"

#include <algorithm>

#include "conformance/harness.hpp"

namespace stretto::test {
namespace {

constexpr std::byte kPoison{0xFF};

}  // namespace

GuardedBytes::GuardedBytes(Worker& worker, Index rows, Index columns, Placement placement)
    : worker_(worker),
      margin_(placement.margin),
      bytes_(2 * margin_ + rows * (columns + placement.gap)),
      memory_(worker.allocate(bytes_)),
      view_(memory_.get() + margin_, rows, columns, columns + placement.gap) {
  put(std::vector(rows * columns, kPoison));
}

// Both transfers copy the allocation as one row, so they rely only on the worker's simplest copy.
void GuardedBytes::put(std::span<const std::byte> values) {
  std::vector whole(bytes_, kPoison);
  for (Index row = 0; row < view_.rows(); ++row) {
    std::copy_n(values.begin() + row * view_.columns(), view_.columns(),
                whole.begin() + margin_ + row * view_.stride());
  }
  worker_.upload(one_row(std::span(whole)), {memory_.get(), 1, bytes_});
}

void GuardedBytes::get(std::span<std::byte> values) const {
  std::vector<std::byte> whole(bytes_);
  worker_.download({memory_.get(), 1, bytes_}, one_row(std::span(whole)));
  for (Index row = 0; row < view_.rows(); ++row) {
    const auto first = whole.begin() + margin_ + row * view_.stride();
    std::copy_n(first, view_.columns(), values.begin() + row * view_.columns());
    std::fill_n(first, view_.columns(), kPoison);
  }
  const auto stray = std::ranges::find_if(whole, [](std::byte byte) { return byte != kPoison; });
  if (stray != whole.end()) {
    FAIL_CHECK(fmt::format(
        "{} bytes were written outside a view of {} rows of {} bytes, {} apart; the first at {}",
        bytes_ - std::ranges::count(whole, kPoison), view_.rows(), view_.columns(), view_.stride(),
        stray - whole.begin() - margin_));
  }
}

}  // namespace stretto::test
