/* Runs `net` with the constants on standard input. */

#include <stdio.h>

#include "net.h"

static _Alignas(NET_RAM_CONSTANTS_ALIGN) char constants[NET_RAM_CONSTANTS_SIZE];

int main(void) {
  int8_t y[4];
  const net_pools pools = {.ram_constants = constants};
  if (fread(constants, sizeof constants, 1, stdin) != 1) return 1;
  const int32_t status = net_run(NULL, &(net_outputs){y}, &pools);
  if (status == NET_OK) printf("%d %d %d %d", y[0], y[1], y[2], y[3]);
  if (status == NET_ERROR_WRONG_CONSTANTS) printf("wrong constants");
  return 0;
}
