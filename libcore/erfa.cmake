# Defines the target erfa: the system's library or, on request, one built here from a fixed commit.
option(STRETTO_BUILD_ERFA "Download ERFA 2.0.1 and build it in, for systems that lack it" OFF)
if(NOT STRETTO_BUILD_ERFA)
  pkg_check_modules(erfa REQUIRED IMPORTED_TARGET erfa)
  add_library(erfa ALIAS PkgConfig::erfa)
  return()
endif()

enable_language(C)
include(FetchContent)
FetchContent_Declare(erfa
  GIT_REPOSITORY https://github.com/liberfa/erfa.git
  GIT_TAG 9915ba38c9365f8b0738269b8c2ac1fdd5f8dee3)
FetchContent_MakeAvailable(erfa)
file(GLOB erfa_sources ${erfa_SOURCE_DIR}/src/*.c)
# Its tests, and the one file that needs its own build system.
list(FILTER erfa_sources EXCLUDE REGEX "/(t_erfa[a-z_]*|erfaversion)\\.c$")
add_library(erfa STATIC ${erfa_sources})
target_include_directories(erfa SYSTEM PUBLIC ${erfa_SOURCE_DIR}/src)
