# An application of its own, built against the installed package:
#   cmake -S examples/opencl -B app -DCMAKE_PREFIX_PATH=PREFIX && cmake --build app
cmake_minimum_required(VERSION 3.16)
project(matvec LANGUAGES CXX)

find_package(tunefarm REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(matvec main.cpp)
target_compile_features(matvec PRIVATE cxx_std_17)
target_link_libraries(matvec PRIVATE tunefarm::tunefarm OpenCL::OpenCL)
