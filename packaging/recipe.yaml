# The conda package, for rattler-build. `./dev package` gives it the version of CMakeLists.txt.
package:
  name: tracery
  version: ${{ env.get("TRACERY_VERSION") }}

source:
  path: ..

build:
  # The Python package has no extension module, so one build serves every Python.
  python:
    version_independent: true
  dynamic_linking:
    overlinking_behavior: error
  script:
    - >-
      cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
      -DTRACERY_BUILD_TESTS=OFF -DTRACERY_BUILD_EXAMPLES=OFF
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build --component shared --strip
    - mkdir -p $SP_DIR
    - echo ../../../share/tracery/python > $SP_DIR/tracery.pth

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - bison
    - cmake
    - ninja
  host:
    - cli11
    - eigen
    - fmt
    # Only so that Abseil and Protobuf are the releases that the newest JAX can be installed with.
    - jaxlib
    - libabseil
    - libboost-headers
    - libnetcdf
    - libprotobuf
    - libutf8proc
    - llvm
    - llvmdev >=19
    - nlohmann_json
    - openmpi
    - python
    - xtensor
    - yaml-cpp
    - zlib
  run:
    - numpy
    - protobuf >=4.22
    - python >=3.11
    - sleef >=3.5,<4
    - tqdm
    - xarray >=2024.10
  run_constraints:
    - jax >=0.9
    - numpyro >=0.20
    - openmpi >=4
  ignore_run_exports:
    from_package: [eigen, fmt, jaxlib, openmpi, python, xtensor, yaml-cpp]

about:
  license: Apache-2.0
  license_file: LICENSE
  summary: Probabilistic programming for C++20, with interfaces for C and Python
