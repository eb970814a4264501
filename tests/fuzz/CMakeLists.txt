# Each fuzz_NAME.cpp is a libFuzzer target; scripts/fuzz.sh builds and runs them. Every build compiles
# them, so that they keep up with the parsers.
include_directories(..)
find_files(targets fuzz_*.cpp)
add_library(fuzz_sources OBJECT ${targets} make_seeds.cpp mutator.cpp)
target_link_libraries(fuzz_sources PRIVATE stretto_formats fmt::fmt)
precompile_usual_headers(fuzz_sources)

if(STRETTO_FUZZ)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  # A build that tests with the sanitizers can fuzz too. Its parsers get libFuzzer's counters, but
  # not the tracing of comparisons, which would slow the tests.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
  target_compile_options(stretto_formats PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
else()
  return()
endif()

# add_fuzz_program(NAME SOURCES): links those of fuzz_sources that the regular expression names.
function(add_fuzz_program name sources)
  add_executable(${name} EXCLUDE_FROM_ALL
    "$<FILTER:$<TARGET_OBJECTS:fuzz_sources>,INCLUDE,/(${sources})[.]cpp[.]o>")
  target_link_libraries(${name} PRIVATE stretto_formats fmt::fmt)
  add_dependencies(fuzzers ${name})
endfunction()

add_custom_target(fuzzers)
add_fuzz_program(make_seeds make_seeds)
target_sources(make_seeds PRIVATE ../support/raw_writers.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_fuzz_program(${name} "${name}|mutator")
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
