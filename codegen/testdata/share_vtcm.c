// An extern that runs two models in the same pools, so that the simulator can run them together.

#include "keyword.h"
#include "resnet8.h"

intptr_t both(const int8_t* audio, const int8_t* image, int8_t* words, int8_t* classes,
              int8_t* vtcm, int8_t* ddr) {
  const int32_t status =
      keyword_run(&(keyword_inputs){audio}, &(keyword_outputs){words}, &(keyword_pools){vtcm, ddr});
  if (status != 0) return status;
  return resnet8_run(&(resnet8_inputs){image}, &(resnet8_outputs){classes},
                     &(resnet8_pools){vtcm, ddr});
}
