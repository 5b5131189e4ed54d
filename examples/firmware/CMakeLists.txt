# The Makefile's firmware, built by CMake:
#   cmake -B build [-DCORE=cortex-m55] && cmake --build build --target run

cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(firmware C)

set(MODEL "${PROJECT_SOURCE_DIR}/../digits/model.tflite")
set(SAMPLE "${PROJECT_SOURCE_DIR}/../digits/input.bin")

set(CORE cortex-m4 CACHE STRING "cortex-m4 or cortex-m55")
if(CORE STREQUAL "cortex-m4")
  set(BOARD mps2-an386)
elseif(CORE STREQUAL "cortex-m55")
  set(BOARD mps3-an547)
else()
  message(FATAL_ERROR "CORE must be cortex-m4 or cortex-m55")
endif()
set(CPU -mcpu=${CORE} -mfloat-abi=hard)

find_program(SLUICE sluice REQUIRED)
add_custom_command(
  OUTPUT libdigits.a digits.h
  COMMAND "${SLUICE}" compile "${MODEL}" --target=${CORE} --pool=sram:64K --name=digits -o .
  DEPENDS "${MODEL}" "${SLUICE}"
  VERBATIM)

# Listing the header makes the model compile first.
add_executable(firmware.elf main.c startup.c "${PROJECT_BINARY_DIR}/digits.h")
target_include_directories(firmware.elf PRIVATE "${PROJECT_BINARY_DIR}")
target_link_libraries(firmware.elf PRIVATE "${PROJECT_BINARY_DIR}/libdigits.a" gcc)
target_compile_definitions(firmware.elf PRIVATE "SAMPLE=\"${SAMPLE}\"")
target_compile_options(firmware.elf PRIVATE ${CPU} -O2 -ffreestanding)
target_link_options(firmware.elf PRIVATE ${CPU} -nostdlib -T "${PROJECT_SOURCE_DIR}/board.ld")

add_custom_target(run
  COMMAND qemu-system-arm -M ${BOARD} -display none -nic user,restrict=on -semihosting -kernel firmware.elf
  DEPENDS firmware.elf)
