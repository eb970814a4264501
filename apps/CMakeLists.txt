find_package(CLI11 REQUIRED)

add_subdirectory(library)

find_files(sources common/*.cpp)
add_library(stretto_apps STATIC ${sources})
precompile_usual_headers(stretto_apps)
target_link_libraries(stretto_apps
  PUBLIC stretto_library
  PRIVATE CLI11::CLI11 OpenMP::OpenMP_CXX Threads::Threads)

# Most tools are one file, so they share precompiled headers, built with the tools' own flags.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(tool_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
set_target_properties(tool_headers PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(tool_headers PRIVATE ${CMAKE_CXX_COMPILE_OPTIONS_PIE})
target_link_libraries(tool_headers PRIVATE stretto_apps)
precompile_usual_headers(tool_headers)

# Each NAME.cpp here holds the main() of the tool NAME. Its other sources, if any, are in NAME/.
add_custom_target(tools)
add_dependencies(tools stretto)
file(GLOB mains CONFIGURE_DEPENDS *.cpp)
foreach(main IN LISTS mains)
  cmake_path(GET main STEM tool)
  file(GLOB parts CONFIGURE_DEPENDS ${tool}/*.cpp)
  add_executable(${tool} ${main} ${parts})
  target_link_libraries(${tool} PRIVATE stretto_apps)
  target_precompile_headers(${tool} REUSE_FROM tool_headers)
  add_dependencies(tools ${tool})
  set_property(TARGET tools APPEND PROPERTY TOOLS ${tool})
endforeach()
# realfft's transform on disk always runs on the CPU.
target_link_libraries(realfft PRIVATE stretto_cpu)
# PRESTO's scripts call these two tools by their .py names.
add_custom_command(TARGET ddplan POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink ddplan $<TARGET_FILE_DIR:ddplan>/DDplan.py)
add_custom_command(TARGET single_pulse_search POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink single_pulse_search
    $<TARGET_FILE_DIR:single_pulse_search>/single_pulse_search.py)
