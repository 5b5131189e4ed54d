/* A pass in plain C. It gives every buffer of integers defined contents:
 *
 *   %x = alloc i8[64] ram      =>      %x = alloc i8[64] ram
 *                                      fill 0 -> %x
 *
 *   cc -shared -fPIC -I PREFIX/include prefill.c -o prefill.so
 */

#include <stdlib.h>
#include <string.h>

#include "sluice_plugin.h"

/* Moves a table to a larger array, which the host frees when it has read the module. */
#define RESERVE(host, table, more) \
  ((table).rows = grow(host, (table).rows, sizeof *(table).rows, (table).count, more))

static void* grow(sluice_host* host, const void* rows, size_t size, size_t count, size_t more) {
  return memcpy(host->allocate(host, (count + more) * size), rows, count * size);
}

static sluice_range range(size_t first, size_t count) {
  const sluice_range rows = {(uint32_t)first, (uint32_t)count};
  return rows;
}

static size_t add_constant(sluice_module* module, int64_t number) {
  const sluice_expr constant = {.kind = SLUICE_EXPR_CONSTANT, .number = number};
  module->exprs.rows[module->exprs.count] = constant;
  return module->exprs.count++;
}

static void add_fill(sluice_module* module, int32_t buffer, int64_t value, sluice_location at) {
  const sluice_range shape = module->values.rows[buffer].shape;
  const sluice_view whole = {.buffer = buffer,
                             .mode = SLUICE_OUT,
                             .subscripts = range(module->subscripts.count, shape.count)};
  const sluice_op fill = {.kind = "fill",
                          .scalars = range(add_constant(module, value), 1),
                          .views = range(module->views.count, 1),
                          .location = at};
  for (uint32_t d = 0; d < shape.count; ++d) {
    const sluice_subscript all = {.bounds = range(add_constant(module, 0), 2), .step = 1};
    add_constant(module, module->exprs.rows[shape.first + d].number);
    module->subscripts.rows[module->subscripts.count++] = all;
  }
  module->views.rows[module->views.count++] = whole;
  module->ops.rows[module->ops.count++] = fill;
}

/* A region's ops are adjacent rows, so it gets new ones at the end of the table. */
static void rewrite(sluice_pass_call* call, sluice_region* region, int64_t value) {
  sluice_module* module = call->module;
  const size_t first = module->ops.count;
  for (uint32_t i = 0; i < region->ops.count; ++i) {
    const sluice_op op = module->ops.rows[region->ops.first + i];
    module->ops.rows[module->ops.count++] = op;
    if (strcmp(op.kind, "alloc") != 0) continue;
    const int32_t buffer = (int32_t)module->integers.rows[op.results.first];
    if (module->values.rows[buffer].element == SLUICE_F32) {
      call->host->report(call->host, SLUICE_REMARK, &op.location, "left alone: it holds floats");
    } else {
      add_fill(module, buffer, value, op.location);
    }
  }
  region->ops = range(first, module->ops.count - first);
}

static sluice_status prefill(void* user, sluice_pass_call* call) {
  (void)user;
  int64_t value = 0;
  for (size_t i = 0; i < call->options.count; ++i) {
    const char* text = call->options.rows[i].value;
    char* end = NULL;
    value = strtoll(text, &end, 0);
    if (end == text || *end != '\0') {
      call->host->report(call->host, SLUICE_ERROR, NULL, "prefill.value must be an integer");
      return SLUICE_FAILED;
    }
  }

  sluice_module* module = call->module;
  const size_t buffers = module->values.count;
  size_t dimensions = 0;
  for (size_t i = 0; i < buffers; ++i) dimensions += module->values.rows[i].shape.count;
  RESERVE(call->host, module->ops, module->ops.count + buffers);
  RESERVE(call->host, module->views, buffers);
  RESERVE(call->host, module->subscripts, dimensions);
  RESERVE(call->host, module->exprs, buffers + 2 * dimensions);
  for (size_t i = 0; i < module->regions.count; ++i) rewrite(call, &module->regions.rows[i], value);
  return SLUICE_OK;
}

static const sluice_setting options[] = {{"value", "what every element starts as; by default 0"}};

static const sluice_pass pass = {.struct_size = sizeof(sluice_pass),
                                 .name = "prefill",
                                 .help = "Fills each buffer as it is allocated.",
                                 .run = prefill,
                                 .options = {options, 1},
                                 .before = "fuse"};

static const sluice_pass* const passes[] = {&pass};

static const sluice_plugin plugin = {.struct_size = sizeof(sluice_plugin),
                                     .abi_major = SLUICE_ABI_MAJOR,
                                     .abi_minor = SLUICE_ABI_MINOR,
                                     .passes = {passes, 1}};

const sluice_plugin* sluice_plugin_init(void) { return &plugin; }
