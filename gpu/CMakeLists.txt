# The CUDA backend is a module that the tools load at run time, so that they start without CUDA.
# `cuda_summary` tells the top folder whether it is built.
if(NOT STRETTO_CUDA)
  set(cuda_summary "no (STRETTO_CUDA is off)" PARENT_SCOPE)
  return()
endif()

# Sets CMAKE_CUDA_COMPILER to an nvcc that works, or else `fault` to the reason. Before CUDA 12 there
# is no C++20, and each nvcc refuses host compilers newer than itself.
function(find_nvcc fault)
  find_program(nvcc nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin NO_CACHE)
  if(NOT nvcc)
    set(${fault} "nvcc is not on PATH, in CUDA_HOME or in /usr/local/cuda" PARENT_SCOPE)
    return()
  endif()
  # The trial uses the flags and the host compiler that CMake will use.
  if(NOT DEFINED CMAKE_CUDA_FLAGS)
    set(CMAKE_CUDA_FLAGS "$ENV{CUDAFLAGS}")
  endif()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  if(NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
    get_filename_component(CMAKE_CUDA_HOST_COMPILER "$ENV{CUDAHOSTCXX}" PROGRAM)
    if(NOT CMAKE_CUDA_HOST_COMPILER)
      message(FATAL_ERROR "CUDAHOSTCXX is $ENV{CUDAHOSTCXX}, which was not found.")
    endif()
  endif()
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND flags -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  execute_process(COMMAND ${nvcc} ${flags} -std=c++20 -x cu -E /dev/null
    RESULT_VARIABLE failure OUTPUT_QUIET ERROR_VARIABLE reason ERROR_STRIP_TRAILING_WHITESPACE)
  if(failure)
    set(${fault} "${nvcc} cannot compile C++20. It needs CUDA 12, and a host compiler that it \
supports, which CUDAHOSTCXX can name. It says:\n     ${reason}" PARENT_SCOPE)
  else()
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler" FORCE)
  endif()
endfunction()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_nvcc(nvcc_fault)
  if(DEFINED nvcc_fault AND STRETTO_CUDA STREQUAL "AUTO")
    set(cuda_summary "no (${nvcc_fault})" PARENT_SCOPE)
    return()
  elseif(DEFINED nvcc_fault)
    message(FATAL_ERROR "STRETTO_CUDA is on, but ${nvcc_fault}")
  endif()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(has_default_architectures TRUE)
endif()
enable_language(CUDA)
# Machine code for Volta to Hopper (8.6 also runs on 8.9), and PTX for later cards. CUDA 13 has
# dropped Volta.
if(has_default_architectures)
  set(architectures 75-real 80-real 86-real 90)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    list(PREPEND architectures 70-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPUs to compile for" FORCE)
endif()
find_package(CUDAToolkit REQUIRED)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # It does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
set(cuda_summary "yes (CUDA ${CUDAToolkit_VERSION}, for ${architectures})" PARENT_SCOPE)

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
set(cuda_flags --expt-relaxed-constexpr -lineinfo -Wno-deprecated-gpu-targets
  -Xcompiler=-Wall,-Wextra)
if(STRETTO_WERROR)
  list(APPEND cuda_flags -Werror=all-warnings -Xcompiler=-Werror)
endif()
target_compile_options(stretto_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
