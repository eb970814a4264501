// Times Stretto's and PRESTO's tools as whole processes, on files that fakepsr makes. Every output
// must contain the injected pulsar.
#pragma once

#include "psrbench/bench.hpp"

namespace stretto {

void search_many_files(const Bench& bench);
void search_one_file(const Bench& bench);
void search_on_cpu(const Bench& bench);
void dedisperse_file_on_cpu(const Bench& bench);

/// Times psrsearch three ways: the periodicity search alone; with single pulses; and with a mask,
/// clipping, barycentring and 100 folds. The input takes 32 GiB in the scratch folder.
void search_whole_beam(const Bench& bench);

}  // namespace stretto
