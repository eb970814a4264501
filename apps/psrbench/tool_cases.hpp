// Times Stretto's and PRESTO's tools as whole processes, on files that fakepsr makes. Every output
// must contain the injected pulsar.
#pragma once

#include "psrbench/bench.hpp"

namespace stretto {

void search_many_files(const Bench& bench);
void search_one_file(const Bench& bench);
void search_on_cpu(const Bench& bench);
void dedisperse_file_on_cpu(const Bench& bench);

}  // namespace stretto
