#pragma once

#include <memory>

#include "stretto/backend/backend.hpp"

namespace stretto::cpu {

/// Makes the CPU backend, which uses OpenMP, FFTW and the host's widest vector instructions.
std::unique_ptr<Backend> make_backend();

}  // namespace stretto::cpu
