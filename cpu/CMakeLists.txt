pkg_check_modules(fftw3f REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)

find_files(sources *.cpp)
add_library(stretto_cpu STATIC ${sources})
target_include_directories(stretto_cpu PUBLIC include PRIVATE .)
target_link_libraries(stretto_cpu
  PUBLIC stretto_core
  PRIVATE fmt::fmt OpenMP::OpenMP_CXX PkgConfig::fftw3f PkgConfig::highway)

# Cleaning gives the same bits whether or not the processor can fuse a multiply and an add. GCC
# vectorises the leveller's comparisons only if they cannot trap.
set_source_files_properties(rfi/cleaner.cpp rfi/leveller.cpp
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math")
