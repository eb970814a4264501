#include "stretto/resample_finder.hpp"

#include "stages.hpp"

namespace stretto::gpu {

std::unique_ptr<ResampleFinder> make_resample_finder(const Queue&, const ResamplePlan&) {
  throw DeviceError("this stage is not written");
}

Index resample_finder_bytes(const Device&, const ResamplePlan&) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::gpu
