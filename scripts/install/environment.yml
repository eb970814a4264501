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
  - cfitsio
  - cli11
  - doctest
  - fftw
  - fmt
  - giza
  - libhwy
  - rapidjson
