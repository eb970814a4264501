pkg_check_modules(rapidjson REQUIRED RapidJSON)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)

find_files(sources src/*.cpp)
add_library(stretto_formats STATIC ${sources})
target_include_directories(stretto_formats PUBLIC include PRIVATE src)
precompile_usual_headers(stretto_formats)
target_link_libraries(stretto_formats
  PUBLIC stretto_core
  PRIVATE fmt::fmt PkgConfig::cfitsio PkgConfig::sqlite)
# Only the tools that plot, or keep a survey, should pay for loading Cairo or SQLite.
target_link_options(stretto_formats INTERFACE LINKER:--as-needed)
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

# compile_in(HEADER SOURCE NAME FILES [NAME FILES...]): gives SOURCE a header in which each NAME is a
# string that holds its FILES, a list with commas. The tools then need no file beside them.
function(compile_in header source)
  set(content "#pragma once\n\nnamespace stretto {\n")
  while(ARGN)
    list(POP_FRONT ARGN name files)
    string(REPLACE "," ";" files ${files})
    string(APPEND content "\ninline constexpr const char* ${name} = R\"text(")
    foreach(file IN LISTS files)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${file})
      file(READ src/${file} text)
      # JavaScript modules that are joined into one have nothing to import.
      if(file MATCHES "\\.js$")
        string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
      endif()
      string(APPEND content "${text}")
    endforeach()
    string(APPEND content ")text\";\n")
  endwhile()
  file(CONFIGURE OUTPUT generated/${header} CONTENT "@content@\n}  // namespace stretto\n" @ONLY)
  set_source_files_properties(src/${source}
    PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()

compile_in(built_in_sites.hpp timing/sites.cpp kBuiltInSites timing/sites.txt)
compile_in(survey_schema.hpp survey/survey_database.cpp kSurveySchema survey/schema.sql)
set(at survey/viewer)
compile_in(viewer_assets.hpp survey/viewer_page.cpp
  kViewerHtml ${at}/viewer.html
  kViewerCss ${at}/viewer.css
  kViewerScript ${at}/text.js,${at}/labels.js,${at}/list.js,${at}/plots.js,${at}/detail.js,${at}/main.js)
