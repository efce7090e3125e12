# An application of its own, built against the installed package:
#   cmake -S examples/application -B app -DCMAKE_PREFIX_PATH=PREFIX && cmake --build app
cmake_minimum_required(VERSION 3.16)
project(gemm LANGUAGES CXX)

find_package(tunefarm REQUIRED)

add_executable(gemm main.cpp cpu.cpp)
target_compile_features(gemm PRIVATE cxx_std_17)
target_link_libraries(gemm PRIVATE tunefarm::tunefarm tunefarm::tunefarm-host)

# The kernels come from the system DB, so HIP's runtime is enough, without its compiler.
find_path(HIP_HEADERS hip/hip_runtime_api.h PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
find_library(HIP_LIBRARY amdhip64 PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
if(HIP_HEADERS AND HIP_LIBRARY)
  target_sources(gemm PRIVATE gpu.cpp)
  target_compile_definitions(gemm PRIVATE WITH_HIP __HIP_PLATFORM_AMD__)
  target_include_directories(gemm SYSTEM PRIVATE ${HIP_HEADERS})
  target_link_libraries(gemm PRIVATE ${HIP_LIBRARY})
endif()
