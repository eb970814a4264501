#pragma once

#include <memory>

#include "stretto/backend/backend.hpp"

namespace stretto::cpu {

/// The backend of OpenMP threads, FFTW and the widest vector instructions that the host has.
std::unique_ptr<Backend> make_backend();

}  // namespace stretto::cpu
