#include "series/series_groups.hpp"

#include <algorithm>

namespace stretto {

std::vector<SeriesGroup> group_by_shape(const SeriesSource& source, FailureSink& sink) {
  std::vector<SeriesGroup> groups;
  for (Index item = 0; item < source.items(); ++item) {
    SeriesShape shape;
    if (!attempt(item, sink, [&] { shape = source.shape(item); })) {
      continue;
    }
    require(shape.values > 0 && shape.values % 2 == 0, "an item must have an even length");
    const auto group = std::find_if(groups.rbegin(), groups.rend(),
                                    [&](const SeriesGroup& known) { return known.shape == shape; });
    if (group == groups.rend()) {
      groups.push_back({shape, {item}});
    } else {
      group->items.push_back(item);
    }
  }
  return groups;
}

Index transfer_bytes(const SeriesShape& shape) {
  return std::min(shape.values * kBytes<float>, TransferBuffer::kDefaultBytes);
}

void read_item(const SeriesSource& source, Index item, TransferBuffer& transfers,
               DeviceRows<float> row) {
  if (const auto resident = source.resident(item)) {
    transfers.copy(*resident, row);
    return;
  }
  transfers.read(row.as<std::byte>(), [&](Index first_byte, std::span<std::byte> bytes) {
    source.read(item, first_byte / kBytes<float>, one_row(bytes).as<float>()[0]);
  });
}

}  // namespace stretto
