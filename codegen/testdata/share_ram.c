// Two models share a pool of exactly the larger size, between guard pages and full of garbage.
// It reads their two inputs from the standard input, and writes their two outputs.

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "keyword.h"
#include "resnet8.h"

#define SIZE (KEYWORD_RAM_SIZE > RESNET8_RAM_SIZE ? KEYWORD_RAM_SIZE : RESNET8_RAM_SIZE)
#define ALIGN (KEYWORD_RAM_ALIGN > RESNET8_RAM_ALIGN ? KEYWORD_RAM_ALIGN : RESNET8_RAM_ALIGN)

int main(void) {
  static int8_t audio[KEYWORD_INPUT_INPUT_1_SIZE];
  static int8_t image[RESNET8_INPUT_INPUT_1_INT8_SIZE];
  assert(fread(audio, sizeof(audio), 1, stdin) == 1 && fread(image, sizeof(image), 1, stdin) == 1);

  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t pages = (SIZE + page - 1) / page * page;
  char* start = (char*)mmap(NULL, pages + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(start != MAP_FAILED && mprotect(start + page, pages, PROT_READ | PROT_WRITE) == 0);

  // Against the first guard, then against the second.
  char* const places[] = {start + page, start + page + (pages - SIZE) / ALIGN * ALIGN};
  for (int i = 0; i < 2; ++i) {
    int8_t words[KEYWORD_OUTPUT_IDENTITY_SIZE];
    int8_t classes[RESNET8_OUTPUT_IDENTITY_INT8_SIZE];
    for (size_t k = 0; k < pages; ++k) start[page + k] = (char)rand();
    assert(keyword_run(&(keyword_inputs){audio}, &(keyword_outputs){words},
                       &(keyword_pools){places[i]}) == 0);
    assert(resnet8_run(&(resnet8_inputs){image}, &(resnet8_outputs){classes},
                       &(resnet8_pools){places[i]}) == 0);
    fwrite(words, sizeof(words), 1, stdout);
    fwrite(classes, sizeof(classes), 1, stdout);
  }
  return 0;
}
