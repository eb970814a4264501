# The CUDA backend is a module that the tools load at run time, so that they start without CUDA.
if(NOT STRETTO_CUDA)
  return()
endif()
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(nvcc nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin NO_CACHE)
  # Before CUDA 12 there is no C++20, and each nvcc refuses host compilers newer than itself.
  execute_process(COMMAND ${nvcc} -std=c++20 -x cu -E /dev/null RESULT_VARIABLE failure
    OUTPUT_QUIET ERROR_VARIABLE reason)
  if(NOT failure OR (nvcc AND NOT STRETTO_CUDA STREQUAL "AUTO"))
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler")
  elseif(STRETTO_CUDA STREQUAL "AUTO")
    message(STATUS "No CUDA compiler for C++20, so building for the CPU only. ${reason}")
    return()
  endif()
endif()

# Machine code for Turing to Hopper (8.6 also runs on 8.9), and PTX for later cards.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 90 CACHE STRING "GPUs to compile for")
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # It does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

find_files(sources *.cpp *.cu)
add_library(stretto_cuda MODULE ${sources})
target_include_directories(stretto_cuda PRIVATE .)
target_link_libraries(stretto_cuda PRIVATE stretto_core CUDA::cudart_static CUDA::cufft ${CMAKE_DL_LIBS})
target_link_options(stretto_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(stretto_cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/stretto
  CUDA_STANDARD 20
  CXX_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden)

# Relaxed constexpr lets kernels call libcore's constexpr formulas, which then exist only once.
set(cuda_flags --expt-relaxed-constexpr -lineinfo -Xcompiler=-Wall,-Wextra)
if(STRETTO_WERROR)
  list(APPEND cuda_flags -Werror=all-warnings -Xcompiler=-Werror)
endif()
target_compile_options(stretto_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
