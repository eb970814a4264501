#include "stretto/folder.hpp"

#include "stages.hpp"

namespace stretto::gpu {

std::unique_ptr<Folder> make_folder(const Queue&, const FoldBatch&) {
  throw DeviceError("this stage is not written");
}

Index folder_bytes(const Device&, const FoldBatch&) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::gpu
