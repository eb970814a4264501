pkg_check_modules(fftw3f REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(stretto_cpu STATIC ${sources})
target_include_directories(stretto_cpu PUBLIC include PRIVATE .)
target_link_libraries(stretto_cpu
  PUBLIC stretto_core
  PRIVATE fmt::fmt OpenMP::OpenMP_CXX PkgConfig::fftw3f PkgConfig::highway)
# No stage needs the care that C99 takes over infinite parts, which makes each product a call.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(stretto_cpu PRIVATE -fcx-limited-range)
endif()
