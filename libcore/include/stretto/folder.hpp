#pragma once

#include "stretto/rows.hpp"

namespace stretto {

class Folder {
 public:
  virtual ~Folder() = default;
};

class FoldScanner {
 public:
  virtual ~FoldScanner() = default;
};

}  // namespace stretto
