find_package(nlohmann_json REQUIRED)
pkg_check_modules(cfitsio REQUIRED IMPORTED_TARGET cfitsio)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(stretto_formats STATIC ${sources})
target_include_directories(stretto_formats PUBLIC include)
target_link_libraries(stretto_formats
  PUBLIC stretto_core
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::cfitsio)
