# Bare-metal firmware, run on one of QEMU's boards: make run [CORE=cortex-m55] [FLOAT_ABI=soft]

SLUICE ?= sluice
CORE ?= cortex-m4
OUT ?= out/$(CORE)
MODEL ?= ../digits/model.tflite
SAMPLE ?= ../digits/input.bin
FLOAT_ABI ?= hard

BOARD_cortex-m4 = mps2-an386
BOARD_cortex-m55 = mps3-an547
BOARD = $(BOARD_$(CORE))
ifeq ($(BOARD),)
$(error CORE must be cortex-m4 or cortex-m55)
endif

CC = arm-none-eabi-gcc
CFLAGS = -mcpu=$(CORE) -mfloat-abi=$(FLOAT_ABI) -O2 -Wall -Wextra -ffreestanding
LDFLAGS = -nostdlib -T board.ld -Wl,--fatal-warnings

run: $(OUT)/firmware-$(FLOAT_ABI).elf
	qemu-system-arm -M $(BOARD) -display none -nic user,restrict=on -semihosting -kernel $<

$(OUT)/firmware-$(FLOAT_ABI).elf: main.c startup.c startup.h board.ld $(OUT)/libdigits.a
	$(CC) $(CFLAGS) -I$(OUT) -DSAMPLE='"$(SAMPLE)"' main.c startup.c $(LDFLAGS) -L$(OUT) -ldigits -lgcc -o $@

# This also writes digits.h. The one library serves both float ABIs.
$(OUT)/libdigits.a: $(MODEL)
	$(SLUICE) compile $< --target=$(CORE) --pool=sram:64K --name=digits -o $(OUT)

.PHONY: run
