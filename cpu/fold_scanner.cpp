#include "stretto/folder.hpp"

#include "factories.hpp"

namespace stretto::cpu {

std::unique_ptr<FoldScanner> make_fold_scanner(const Context&) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::cpu
