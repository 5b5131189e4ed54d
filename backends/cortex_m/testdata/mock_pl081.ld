ENTRY(Reset)

SECTIONS {
  .text 0x10000000 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
  .bss 0x80000000 : { *(.bss*) }
  /DISCARD/ : { *(.ARM.exidx*) }
}

stack_top = 0x81000000;
