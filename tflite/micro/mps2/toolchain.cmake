# For QEMU's mps2-an386: a Cortex-M4 with an FPU, whose files and console are the host's.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "--specs=rdimon.specs -Wl,--gc-sections -T \"${CMAKE_CURRENT_LIST_DIR}/memory.ld\"")
set(BOARD_SOURCES "${CMAKE_CURRENT_LIST_DIR}/startup.c" CACHE STRING "The board's start-up code")
