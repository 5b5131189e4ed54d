# Builds and runs each way to use pools, on this machine: make run

SLUICE ?= sluice
OUT ?= out
MODEL ?= ../digits/model.tflite
SAMPLE ?= ../digits/input.bin
CFLAGS = -std=c11 -O2 -Wall -Wextra

PROGRAMS = static_pools shared_pools split_constants external_constants io_in_pools
COMPILE = $(SLUICE) compile $(MODEL) -o $(@D)
LINK = $(CC) $(CFLAGS) -I$(@D) $< -L$(@D) -o $@

run: $(PROGRAMS:%=$(OUT)/%/main)
	for program in $(PROGRAMS); do \
	  (cd $(OUT)/$$program && printf '%s: ' $$program && ./main $(abspath $(SAMPLE))) || exit 1; \
	done

$(OUT)/static_pools/main: static_pools.c example.h $(MODEL)
	$(COMPILE) --target=host --name=digits --static-pools
	$(LINK) -ldigits

$(OUT)/shared_pools/main: shared_pools.c example.h $(MODEL)
	$(COMPILE) --target=host --name=quick
	$(COMPILE) --target=host --name=small --optimize=memory
	$(LINK) -lquick -lsmall

$(OUT)/split_constants/main: split_constants.c example.h two_roms.textproto $(MODEL)
	$(COMPILE) --target=two_roms.textproto --name=digits
	$(LINK) -ldigits

$(OUT)/external_constants/main: external_constants.c example.h $(MODEL)
	$(COMPILE) --target=host --name=digits --external-constants
	$(LINK) -ldigits

$(OUT)/io_in_pools/main: io_in_pools.c example.h $(MODEL)
	$(COMPILE) --target=host --name=digits --io-in-pools
	$(LINK) -ldigits

.PHONY: run
