pkg_check_modules(rapidjson REQUIRED RapidJSON)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)

find_files(sources src/*.cpp)
add_library(stretto_formats STATIC ${sources})
target_include_directories(stretto_formats PUBLIC include PRIVATE src)
precompile_usual_headers(stretto_formats)
target_link_libraries(stretto_formats
  PUBLIC stretto_core
  PRIVATE fmt::fmt PkgConfig::cfitsio)
target_include_directories(stretto_formats SYSTEM PRIVATE ${rapidjson_INCLUDE_DIRS})

# Without Cairo and the font, the tools write their results and warn that they cannot plot them.
option(STRETTO_PLOTS "Draw plots, if Cairo and the font DejaVu Sans are found" ON)
if(STRETTO_PLOTS)
  pkg_check_modules(cairo IMPORTED_TARGET cairo-ft)
  find_file(STRETTO_FONT_FILE DejaVuSans.ttf DOC "The font that is compiled in, for plots"
    HINTS ${cairo_PREFIX}/fonts PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES truetype/dejavu truetype dejavu dejavu-sans-fonts TTF)
endif()
if(STRETTO_PLOTS AND cairo_FOUND AND STRETTO_FONT_FILE)
  # Only the tools that plot should pay for loading Cairo.
  target_link_options(stretto_formats INTERFACE LINKER:--as-needed)
  target_link_libraries(stretto_formats INTERFACE $<LINK_ONLY:PkgConfig::cairo>)
  set_source_files_properties(src/plot/figure_files.cpp PROPERTIES
    COMPILE_DEFINITIONS STRETTO_HAS_CAIRO)
  set_source_files_properties(src/plot/figure_canvas.cpp PROPERTIES
    COMPILE_DEFINITIONS STRETTO_FONT_FILE="${STRETTO_FONT_FILE}"
    INCLUDE_DIRECTORIES "${cairo_INCLUDE_DIRS}"
    OBJECT_DEPENDS ${STRETTO_FONT_FILE})
else()
  set_source_files_properties(src/plot/figure_canvas.cpp src/plot/figure_page.cpp PROPERTIES
    HEADER_FILE_ONLY ON)
  if(STRETTO_PLOTS)
    message(STATUS "No plots: they need Cairo and DejaVuSans.ttf, which STRETTO_FONT_FILE can name")
  endif()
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
