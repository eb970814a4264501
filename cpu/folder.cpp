#include "stretto/folder.hpp"

#include "factories.hpp"

namespace stretto::cpu {

std::unique_ptr<Folder> make_folder(const Context&, const FoldBatch&) {
  throw DeviceError("this stage is not written");
}

Index folder_bytes(const FoldBatch&, int) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::cpu
