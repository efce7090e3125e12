# Test doubles of the GPU runtimes; fake_gpu.h says what they do. Each is built against its vendor's real headers.
# Where those are absent the target builds nothing, and a test that finds no library skips itself.

function(fake_library target source header_folder folder file)
  add_library(${target} MODULE EXCLUDE_FROM_ALL ${source} fake_gpu.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${header_folder})
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} OUTPUT_NAME ${file} PREFIX "" SUFFIX "")
endfunction()

# With ROCM_PATH=<build folder>/fake_rocm, the hip executor has the real hiprtc and a fake runtime.
find_path(HIP_HEADERS hip/hip_runtime_api.h PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
find_library(HIPRTC_LIBRARY NAMES hiprtc amdhip64 HINTS ${HIP_HEADERS}/../lib)
if(HIP_HEADERS AND HIPRTC_LIBRARY)
  set(folder ${PROJECT_BINARY_DIR}/fake_rocm/lib)
  fake_library(fake_hip_runtime fake_hip.cpp ${HIP_HEADERS} ${folder} libamdhip64.so.5)
  target_compile_definitions(fake_hip_runtime PRIVATE __HIP_PLATFORM_AMD__)
  add_custom_command(TARGET fake_hip_runtime POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${HIPRTC_LIBRARY} ${folder}/libhiprtc.so.5
    VERBATIM)
else()
  add_custom_target(fake_hip_runtime)
endif()

# With LD_LIBRARY_PATH=<build folder>/fake_cuda, the cuda executor has a fake driver.
find_path(CUDA_HEADERS cuda.h PATHS ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADERS)
  fake_library(fake_cuda_driver fake_cuda.cpp ${CUDA_HEADERS} ${PROJECT_BINARY_DIR}/fake_cuda libcuda.so.1)
else()
  add_custom_target(fake_cuda_driver)
endif()
