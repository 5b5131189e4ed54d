// Calls both compiled programs. They share one pool.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include "models/brighten.h"
#include "models/digits.h"

namespace {

alignas(DIGITS_RAM_ALIGN) alignas(
    BRIGHTEN_RAM_ALIGN) char ram[std::max({DIGITS_RAM_SIZE, BRIGHTEN_RAM_SIZE, 1})];

std::vector<int8_t> Read(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool DigitsMatchesTheReference() {
  const std::vector<int8_t> image = Read("models/digits.input");
  std::vector<int8_t> scores(DIGITS_OUTPUT_IDENTITY_SIZE);
  const digits_inputs inputs = {image.data()};
  const digits_outputs outputs = {scores.data()};
  const digits_pools pools = {ram};
  return digits_run(&inputs, &outputs, &pools) == DIGITS_OK &&
         scores == Read("models/digits.expected");
}

bool BrightenCallsOurKernel() {
  const std::vector<uint8_t> dark(3 * 8, 21);
  std::vector<uint8_t> bright(dark.size());
  const brighten_inputs inputs = {3, dark.data()};
  const brighten_outputs outputs = {bright.data()};
  const brighten_pools pools = {ram};
  return brighten_run(&inputs, &outputs, &pools) == BRIGHTEN_OK &&
         bright == std::vector<uint8_t>(dark.size(), 42);
}

}  // namespace

int main() {
  const bool digits = DigitsMatchesTheReference();
  const bool brighten = BrightenCallsOurKernel();
  std::printf("digits: %s\nbrighten: %s\n", digits ? "ok" : "wrong", brighten ? "ok" : "wrong");
  return digits && brighten ? 0 : 1;
}
