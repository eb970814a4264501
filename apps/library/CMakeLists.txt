# The code that the tools and the installed library share: opening a backend, and searching a beam
# into a directory. It does not depend on the command line.
find_files(sources beam/*.cpp results/*.cpp host/*.cpp preparation/*.cpp)
add_library(stretto_library STATIC ${sources})
target_include_directories(stretto_library PUBLIC ${PROJECT_SOURCE_DIR}/apps)
precompile_usual_headers(stretto_library)
target_link_libraries(stretto_library
  PUBLIC stretto_core stretto_formats fmt::fmt
  PRIVATE stretto_cpu OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})

# The installed library. It contains the static libraries, and exports none of their symbols.
add_library(stretto SHARED embedding.cpp raw_search.cpp series_search.cpp)
target_include_directories(stretto PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(stretto INTERFACE cxx_std_17)
target_link_libraries(stretto PRIVATE stretto_library)
target_link_options(stretto PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
# A release may add members to the public structs, so each release has its own soname.
set_target_properties(stretto PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
