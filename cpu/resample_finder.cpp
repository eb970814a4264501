#include "stretto/resample_finder.hpp"

#include "factories.hpp"

namespace stretto::cpu {

std::unique_ptr<ResampleFinder> make_resample_finder(const Context&, const ResamplePlan&) {
  throw DeviceError("this stage is not written");
}

Index resample_finder_bytes(const ResamplePlan&, int) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::cpu
