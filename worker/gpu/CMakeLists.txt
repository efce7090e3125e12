file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tunefarm_gpu STATIC ${sources})
target_link_libraries(tunefarm_gpu PUBLIC tunefarm_executor ${CMAKE_DL_LIBS})
