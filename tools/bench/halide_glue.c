// Calls a Halide pipeline as an extern. Its shapes are fixed, so it reads only the pointers.

#include <stdint.h>

typedef struct {
  uint64_t device;
  const void* device_interface;
  const void* host;
  uint64_t flags;
  uint32_t type;
  int32_t dimensions;
  const void* shape;
  void* padding;
} HalideBuffer;

int halide_layer(HalideBuffer* image, HalideBuffer* weights, HalideBuffer* table,
                 HalideBuffer* output);

// The caller has HVX locked.
int halide_qurt_hvx_lock(void* context) { return 0; }
int halide_qurt_hvx_unlock(void* context) { return 0; }
void halide_qurt_hvx_unlock_as_destructor(void* context, void* object) {}

void layer(const int8_t* image, const int8_t* weights, const int32_t* table, int8_t* output) {
  halide_layer(&(HalideBuffer){.host = image}, &(HalideBuffer){.host = weights},
               &(HalideBuffer){.host = table}, &(HalideBuffer){.host = output});
}
