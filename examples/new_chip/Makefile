# Freestanding RISC-V firmware, run under QEMU: make run
# For another core: make run TARGET=rv64.textproto BITS=64 ARCH=rv64gc ABI=lp64d

SLUICE ?= sluice
TARGET ?= chip.textproto
BITS ?= 32
ARCH ?= rv32imc
ABI ?= ilp32
DMA ?= dma.c
SAMPLES ?= ../digits
OUT ?= out/$(ARCH)-$(ABI)

CC = clang-22
CFLAGS = --target=riscv$(BITS)-unknown-elf -march=$(ARCH) -mabi=$(ABI) -mcmodel=medany -O2 \
  -Wall -Wextra -ffreestanding
# Neither a C library nor libgcc is needed. RAM starts where it does on many boards.
LDFLAGS = -nostdlib --ld-path=ld.lld-22 -Wl,--fatal-warnings,--image-base=0x80000000

run: $(OUT)/firmware.elf
	qemu-riscv$(BITS) $<

# With the header included, the compiler checks the types of the two functions.
$(OUT)/firmware.elf: main.c $(DMA) $(OUT)/libdigits.a
	$(CC) $(CFLAGS) -I$(OUT) -include digits.h -DSAMPLES='"$(SAMPLES)"' $^ $(LDFLAGS) -o $@

# This also writes digits.h.
$(OUT)/libdigits.a: $(SAMPLES)/model.tflite $(TARGET)
	$(SLUICE) compile $< --target=$(TARGET) --name=digits -o $(OUT)

.PHONY: run
