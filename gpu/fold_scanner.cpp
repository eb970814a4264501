#include "stretto/folder.hpp"

#include "stages.hpp"

namespace stretto::gpu {

std::unique_ptr<FoldScanner> make_fold_scanner(const Queue&) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::gpu
