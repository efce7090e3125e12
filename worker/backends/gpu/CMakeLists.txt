# What the back ends of AMD and NVIDIA share.
tunefarm_part(gpu SOURCES *.cpp USES executor PACKAGES ${CMAKE_DL_LIBS})
