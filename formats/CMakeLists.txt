find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)

find_files(sources src/*.cpp)
add_library(stretto_formats STATIC ${sources})
target_include_directories(stretto_formats PUBLIC include PRIVATE src)
precompile_usual_headers(stretto_formats)
target_link_libraries(stretto_formats
  PUBLIC stretto_core
  PRIVATE fmt::fmt PkgConfig::cfitsio)
target_include_directories(stretto_formats SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

# Without giza the tools write their results, and warn that they cannot plot them.
option(STRETTO_PLOTS "Draw plots, if giza is found" ON)
if(STRETTO_PLOTS)
  pkg_check_modules(giza IMPORTED_TARGET giza)
endif()
if(STRETTO_PLOTS AND giza_FOUND)
  # Only the tools that plot should pay for loading it.
  target_link_options(stretto_formats INTERFACE LINKER:--as-needed)
  target_link_libraries(stretto_formats PRIVATE PkgConfig::giza)
  set_source_files_properties(src/plot/figure.cpp PROPERTIES COMPILE_DEFINITIONS STRETTO_HAS_GIZA)
endif()

# The list of sites is compiled in, so that the tools need no file beside them.
set(sites_file ${CMAKE_CURRENT_SOURCE_DIR}/src/timing/sites.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sites_file})
file(READ ${sites_file} sites)
file(CONFIGURE OUTPUT generated/built_in_sites.hpp CONTENT [[
#pragma once

namespace stretto {

inline constexpr const char* kBuiltInSites = R"sites(@sites@)sites";

}  // namespace stretto
]] @ONLY)
set_source_files_properties(src/timing/sites.cpp
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
