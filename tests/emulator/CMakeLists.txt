# Compiles the sources of gpu/ for the host, against a CUDA emulator. These targets are built only
# on request, into emulator/, where the tools and bundles do not look. See scripts/emulate.sh.
pkg_check_modules(fftw3 IMPORTED_TARGET fftw3)
if(NOT fftw3_FOUND OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_files(sources *.cpp)
add_library(emulator_runtime STATIC ${sources})
target_include_directories(emulator_runtime PUBLIC include)
target_link_libraries(emulator_runtime PRIVATE fmt::fmt PkgConfig::fftw3 ${CMAKE_DL_LIBS})

# Fuse multiplications and additions, as nvcc does. Warnings are left to the real nvcc build.
set(device_flags -include emulator/device_code.hpp -w -O2 -g1 -mfma -mf16c -ffp-contract=fast
  -fno-strict-aliasing -fsanitize=alignment,bounds -fno-sanitize-recover=alignment,bounds)

# Adds to a target the copies that rewrite.cmake makes of CUDA sources and their headers.
function(add_emulated_sources target)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    set(copy ${CMAKE_CURRENT_BINARY_DIR}/rewritten/${name})
    if(name MATCHES "\\.cu$")
      string(APPEND copy .cpp)
      set_source_files_properties(${copy} PROPERTIES COMPILE_OPTIONS "${device_flags}")
    endif()
    add_custom_command(OUTPUT ${copy} DEPENDS ${source} rewrite.cmake VERBATIM
      COMMAND ${CMAKE_COMMAND} -Dname=${name} -Dsource=${source} -Dcopy=${copy}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/rewrite.cmake)
    target_sources(${target} PRIVATE ${copy})
  endforeach()
  target_link_libraries(${target} PRIVATE emulator_runtime)
endfunction()

set(gpu ${PROJECT_SOURCE_DIR}/gpu)
find_files(sources ${gpu}/*.cpp ${gpu}/*.hpp ${gpu}/*.cu ${gpu}/*.cuh)
add_library(emulator MODULE)
add_emulated_sources(emulator ${sources})
target_include_directories(emulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/rewritten/gpu)
set_target_properties(emulator PROPERTIES OUTPUT_NAME stretto_cuda)
target_link_libraries(emulator PRIVATE stretto_core ${CMAKE_DL_LIBS})
target_link_options(emulator PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

# The emulator's own test, whose kernels have planted faults.
add_executable(test_emulator)
add_emulated_sources(test_emulator ${CMAKE_CURRENT_SOURCE_DIR}/emulator_test.cu)
target_link_libraries(test_emulator PRIVATE doctest::doctest)
