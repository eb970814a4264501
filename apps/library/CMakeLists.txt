# The installed library. It holds the static ones, and shows nothing of them.
add_library(stretto SHARED series_search.cpp)
target_include_directories(stretto PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(stretto INTERFACE cxx_std_17)
target_link_libraries(stretto PRIVATE stretto_apps ${CMAKE_DL_LIBS})
target_link_options(stretto PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
# A release may lengthen the structs, so each has a name of its own for the loader.
set_target_properties(stretto PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(tools stretto)
