cmake_minimum_required(VERSION 3.16)
project(ssd7_ffam_micro C CXX)

set(MODEL_DIR "" CACHE PATH "The folder that `ssd7-ffam convert --target micro` wrote")
set(TFLM_DIR "" CACHE PATH "The checkout of tflite-micro that the library was built in")
set(TFLM_LIBRARY "" CACHE FILEPATH "libtensorflow-microlite.a, built for the same processor")
set(BOARD_SOURCES "" CACHE STRING "The board's start-up code")
foreach(needed MODEL_DIR TFLM_DIR TFLM_LIBRARY)
  if(NOT EXISTS "${${needed}}")
    get_property(meaning CACHE ${needed} PROPERTY HELPSTRING)
    message(FATAL_ERROR "Set -D${needed}=PATH: ${meaning}")
  endif()
endforeach()

add_executable(detect main.cpp "${MODEL_DIR}/ssd7_ffam.c" "${MODEL_DIR}/ssd7_model.cpp" ${BOARD_SOURCES})
target_compile_features(detect PRIVATE c_std_99 cxx_std_17)
target_compile_options(detect PRIVATE -ffunction-sections -fdata-sections
                       "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti;-fno-exceptions;-fno-threadsafe-statics>")
# The library is built with this, and it changes the layout of a tensor.
target_compile_definitions(detect PRIVATE TF_LITE_STATIC_MEMORY)

set(downloads "${TFLM_DIR}/tensorflow/lite/micro/tools/make/downloads")
target_include_directories(detect PRIVATE "${MODEL_DIR}")
target_include_directories(detect SYSTEM PRIVATE "${TFLM_DIR}" "${downloads}/flatbuffers/include"
                           "${downloads}/gemmlowp")
target_link_libraries(detect PRIVATE "${TFLM_LIBRARY}" m)

# A library that was built with optimized kernels registers some of them differently.
option(TFLM_CMSIS_NN "The library was built with OPTIMIZED_KERNEL_DIR=cmsis_nn" OFF)
if(TFLM_CMSIS_NN)
  target_compile_definitions(detect PRIVATE CMSIS_NN)
endif()
