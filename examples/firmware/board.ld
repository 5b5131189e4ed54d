/* Both boards have this much. On the M55 these are its tightly coupled memories. */
MEMORY {
  flash (rx) : ORIGIN = 0x00000000, LENGTH = 512K
  sram (rw) : ORIGIN = 0x20000000, LENGTH = 512K
}

ENTRY(Reset)

SECTIONS {
  /* The model's weights are in .rodata.digits.flash_constants. */
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
  .ARM.exidx : { *(.ARM.exidx*) } > flash
  /* Pools need not be cleared, and this firmware has no other data. */
  .bss (NOLOAD) : { *(.bss*) } > sram
}

stack_top = ORIGIN(sram) + LENGTH(sram);
