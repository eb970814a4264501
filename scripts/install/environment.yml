# All that building Stretto needs, without root. docs/installing.md has the commands.
name: stretto
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - git
  - ninja
  - pip
  - pkg-config
  - cairo
  - cfitsio
  - cli11
  - doctest
  - fftw
  - fmt
  - freetype
  - libhwy
  - libsqlite
  - rapidjson
  # Cairo's pkg-config file names these.
  - expat
  - xorg-xorgproto
  - zlib
