// Runs any library named `model` on a pool of threads. Its arguments are the files of its inputs,
// then those of its outputs, which must have their sizes already and are overwritten.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "thread_pool.h"

enum {
  kInputs = sizeof(model_inputs) / sizeof(void*),
  kTensors = kInputs + sizeof(model_outputs) / sizeof(void*)
};

static _Alignas(MODEL_RAM_ALIGN) char ram[MODEL_RAM_SIZE + 1];

int main(int argc, char** argv) {
  if (argc != kTensors + 1) abort();
  void* tensors[kTensors];
  size_t sizes[kTensors];
  for (int i = 0; i < kTensors; ++i) {
    FILE* file = fopen(argv[i + 1], "rb");
    fseek(file, 0, SEEK_END);
    sizes[i] = ftell(file);
    rewind(file);
    tensors[i] = malloc(sizes[i]);
    if (fread(tensors[i], 1, sizes[i], file) != sizes[i]) abort();
    fclose(file);
  }
  model_inputs inputs;
  model_outputs outputs;
  memcpy(&inputs, tensors, sizeof(inputs));
  memcpy(&outputs, tensors + kInputs, sizeof(outputs));

  ThreadPool* pool = StartThreads(MODEL_THREAD_COUNT, MODEL_TASK_STACK_SIZE);
  const int32_t status =
      model_run_parallel(&inputs, &outputs, &(model_pools){ram}, &(model_threads){RunTasks, pool});
  StopThreads(pool);

  for (int i = kInputs; i < kTensors; ++i) {
    FILE* file = fopen(argv[i + 1], "wb");
    fwrite(tensors[i], 1, sizes[i], file);
    fclose(file);
  }
  return status != MODEL_OK;
}
