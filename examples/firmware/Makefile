# Bare-metal firmware for a Cortex-M4, run on QEMU's MPS2 AN386 board: make run [FLOAT_ABI=soft]

SLUICE ?= sluice
OUT ?= out
MODEL ?= ../digits/model.tflite
SAMPLE ?= ../digits/input.bin
FLOAT_ABI ?= hard

CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m4 -mfloat-abi=$(FLOAT_ABI) -O2 -Wall -Wextra -ffreestanding
LDFLAGS = -nostdlib -T board.ld -Wl,--fatal-warnings

run: $(OUT)/firmware-$(FLOAT_ABI).elf
	qemu-system-arm -M mps2-an386 -display none -nic user,restrict=on -semihosting -kernel $<

$(OUT)/firmware-$(FLOAT_ABI).elf: main.c startup.c startup.h board.ld $(OUT)/libdigits.a
	$(CC) $(CFLAGS) -I$(OUT) -DSAMPLE='"$(SAMPLE)"' main.c startup.c $(LDFLAGS) -L$(OUT) -ldigits -lgcc -o $@

# This also writes digits.h. The one library serves both float ABIs.
$(OUT)/libdigits.a: $(MODEL)
	$(SLUICE) compile $< --target=cortex-m4 --pool=sram:64K --name=digits -o $(OUT)

.PHONY: run
