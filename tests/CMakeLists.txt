find_package(doctest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The float64 reference links nothing of the product, so it cannot share code with it.
find_files(sources reference/*.cpp)
add_library(test_reference STATIC ${sources})
target_include_directories(test_reference PUBLIC .)
target_link_libraries(test_reference PRIVATE OpenMP::OpenMP_CXX)

find_files(sources support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC doctest::doctest stretto_apps test_reference)
# Test bodies are mostly assertions, which are slow to optimise and gain nothing from it.
target_compile_options(test_support PUBLIC -O1)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# Each folder is one executable, test_FOLDER. Exit status 77 means "skipped".
foreach(suite unit conformance cli)
  find_files(sources ${suite}/*.cpp)
  add_executable(test_${suite} ${sources})
  target_link_libraries(test_${suite} PRIVATE test_support)
  precompile_usual_headers(test_${suite} <random> <doctest/doctest.h>)
  add_test(NAME ${suite} COMMAND test_${suite})
  set_tests_properties(${suite} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
add_dependencies(test_unit fakepsr)
add_dependencies(test_cli tools)

# The conformance suite steers the CPU backend through each instruction set.
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
target_link_libraries(test_conformance PRIVATE PkgConfig::highway)

# It runs once for each backend and method.
set_tests_properties(conformance PROPERTIES ENVIRONMENT STRETTO_BACKEND=cpu)
foreach(method fused cufft tensor)
  add_test(NAME conformance_cuda_${method} COMMAND test_conformance)
  set_tests_properties(conformance_cuda_${method} PROPERTIES
    ENVIRONMENT "STRETTO_BACKEND=cuda;STRETTO_TEST_METHOD=${method}" SKIP_RETURN_CODE 77
    RESOURCE_LOCK gpu)
endforeach()

# When tests run side by side, the longest start first, and those that fill a GPU take turns.
set_tests_properties(cli PROPERTIES COST 100)
set_tests_properties(conformance PROPERTIES COST 50)
set_tests_properties(cli PROPERTIES RESOURCE_LOCK gpu)

foreach(setting OMP_PROC_BIND=true OMP_PROC_BIND=master OMP_PLACES=cores "OMP_PLACES=threads(1)")
  string(MAKE_C_IDENTIFIER ${setting} name)
  add_test(NAME affinity_${name} COMMAND test_unit -tc=affinity:*)
  set_tests_properties(affinity_${name} PROPERTIES ENVIRONMENT ${setting})
endforeach()

if(TARGET stretto_cuda)
  add_test(NAME configure COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/configure.sh
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}"
    -DSTRETTO_ERFA_ARCHIVE=${STRETTO_ERFA_ARCHIVE})
  set_tests_properties(configure PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh)
add_test(NAME man_pages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/man_pages.sh ${PROJECT_BINARY_DIR}/bin)
# Their jerk searches are slow under a sanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/examples.sh ${PROJECT_BINARY_DIR}/bin)
endif()

# tests/install/check.sh builds it again, against an installation.
add_executable(library_consumer install/consumer/consumer.cpp)
target_link_libraries(library_consumer PRIVATE stretto)
add_test(NAME library COMMAND library_consumer)
add_executable(search_raw install/consumer/search_raw.cpp)
target_link_libraries(search_raw PRIVATE stretto)
add_dependencies(test_cli search_raw)

add_subdirectory(fuzz)
add_subdirectory(emulator EXCLUDE_FROM_ALL)
