/* A plugin that does what the environment variable SCRIPT says, right or wrong. */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sluice_plugin.h"

static int is(const char* script) { return strcmp(getenv("SCRIPT"), script) == 0; }

/* The last row of the output is then never written. */
static void drop_an_iteration(sluice_module* module) {
  for (size_t i = 0; i < module->ops.count; ++i) {
    const sluice_op* op = &module->ops.rows[i];
    if (strcmp(op->kind, "for") == 0) module->exprs.rows[op->scalars.first + 1].number -= 1;
  }
}

static sluice_status run_pass(void* user, sluice_pass_call* call) {
  (void)user;
  char text[100];
  snprintf(text, sizeof text, "budget %d, memory %d", (int)call->fast_pool_budget,
           (int)call->optimize_memory);
  call->host->report(call->host, SLUICE_REMARK, NULL, text);
  if (is("bad-range")) call->module->ops.rows[0].views.count = 1000000;
  if (is("bad-op")) call->module->ops.rows[0].kind = "wait";
  if (is("miscompile") || is("miscompile-instead")) {
    call->module->regions.rows[call->module->body].ops.count = 0;
  }
  if (getenv("DROP") != NULL) drop_an_iteration(call->module);
  if (is("crash")) raise(SIGSEGV);
  if (is("exit")) exit(0);
#if SLUICE_ABI_MINOR >= 1
  snprintf(text, sizeof text, "it may use version %d", (int)call->ir_version);
  if (is("version")) call->host->report(call->host, SLUICE_WARNING, NULL, text);
  call->overflowed_pool = getenv("POOL");
#endif
  if (is("silent")) return SLUICE_FAILED;
  if (is("never-fits") || (is("fits-with-memory") && !call->optimize_memory) ||
      (is("fits-in-800") && (call->fast_pool_budget == 0 || call->fast_pool_budget > 800))) {
    call->host->report(call->host, SLUICE_ERROR, NULL, "there is no room");
    return SLUICE_DOES_NOT_FIT;
  }
  return SLUICE_OK;
}

/* Runs nothing: its outputs are zeros, and its timing is made up. */
static sluice_status run_program(void* user, sluice_run_call* call) {
  (void)user;
  static const sluice_trace_event trace[] = {{SLUICE_TRACE_DMA, -1, 0, 30, 64},
                                             {SLUICE_TRACE_STALL, -1, 10, 20, 0},
                                             {SLUICE_TRACE_COMPUTE, 0, 30, 70, 0}};
  /* From a plugin that knows fewer counters: the last is not read. */
  static const sluice_run_counters total = {.struct_size = offsetof(sluice_run_counters, dma_bytes),
                                            .cycles = 5000000000,
                                            .dma_bytes = 1};
  static const sluice_run_counters layer = {.struct_size = sizeof layer, .cycles = 70};
  static const sluice_run_counters* const layers[] = {&layer};
  static sluice_bytes result;
  result.size = is("short-output") ? 1 : (size_t)call->outputs.rows[0]->bytes;
  result.data = call->host->allocate(call->host, result.size);
  call->results.rows = &result;
  call->results.count = 1;
  call->total = &total;
  call->layers.rows = layers;
  call->layers.count = 1;
  call->trace.rows = trace;
  call->trace.count = 3;
  return SLUICE_OK;
}

static sluice_status run_packer(void* user, sluice_pack_call* call) {
  (void)user;
  char text[100];
  snprintf(text, sizeof text, "%d bytes are too many", (int)call->buffers.rows[0]->size);
  call->host->report(call->host, SLUICE_ERROR, NULL, text);
  return SLUICE_FAILED;
}

static const sluice_packer packer = {
    .struct_size = sizeof packer, .name = "refusing", .run = run_packer};
static const sluice_setting backend_option = {"clock_hertz", "Nothing reads it."};
static sluice_pass pass = {.struct_size = sizeof pass, .name = "scripted", .run = run_pass};
static const sluice_backend backend = {.struct_size = sizeof backend,
                                       .name = "scripted",
                                       .run = run_program,
                                       .backend_options = {&backend_option, 1}};
static const sluice_setting target = {"scripted",
                                      "backend: 'scripted' pool { name: 'fast' size: 1000 }"
                                      "pool { name: 'ram' size: 100000 holds_constants: true }"};
static const sluice_pass* const passes[] = {&pass};
static const sluice_packer* const packers[] = {&packer};
static const sluice_backend* const backends[] = {&backend};
static sluice_plugin plugin = {.struct_size = sizeof plugin,
                               .abi_major = SLUICE_ABI_MAJOR,
                               .abi_minor = SLUICE_ABI_MINOR,
                               .passes = {passes, 1},
                               .packers = {packers, 1},
                               .backends = {backends, 1},
                               .targets = {&target, 1}};

const sluice_plugin* sluice_plugin_init(void) {
  if (is("newer-minor")) plugin.abi_minor = 99;
  if (is("newer-major")) plugin.abi_major = 2;
  if (is("exit-early")) exit(0);
#if SLUICE_ABI_MINOR >= 1
  if (is("keeps")) pass.values = SLUICE_VALUES_KEPT;
  if (is("changes")) pass.values = SLUICE_VALUES_CHANGED;
#endif
  if (is("taken")) pass.name = "schedule";
  if (is("short-struct")) plugin.struct_size = offsetof(sluice_plugin, packers);
  if (is("replace")) {
    pass.replaces = "schedule";
  } else if (is("replace-check")) {
    pass.replaces = "check";
  } else if (is("miscompile")) {
    pass.after = "check";
  } else if (is("miscompile-instead")) {
    pass.replaces = "lower-dma";
  } else {
    pass.after = is("nowhere") ? "shedule" : "plan-memory";
  }
  return is("null") ? NULL : &plugin;
}
