#pragma once

#include "stretto/fold/fold_stages.hpp"

namespace stretto {

using FoldFactory = Factory<FoldAccumulator, FoldGridSearch>;

}  // namespace stretto
