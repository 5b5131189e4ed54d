/* The Sluice plugin ABI, in C99. A plugin is a shared library that exports sluice_plugin_init.
 *
 * Ownership. Nothing is ever freed across the border. What the host passes is borrowed until the
 * function returns. What a plugin leaves for the host must outlive that return: it is static, was
 * passed by the host, or comes from sluice_host.allocate. The host copies and verifies it. What
 * sluice_plugin_init returns stays valid and unchanged for ever: a plugin is never unloaded.
 *
 * Errors. A function that fails reports why and returns a status other than SLUICE_OK; the host
 * then ignores all else that it wrote. No exception or longjmp may leave a plugin.
 *
 * Threads. The host calls one function at a time. A plugin may use threads of its own, but calls
 * the host only from the thread that called it, before it returns.
 *
 * Growth. A struct that starts with `struct_size` is passed by pointer, and whoever makes one sets
 * that to its sizeof. A later minor version may append fields, for which zero means what happened
 * before. Other structs never change: more is said of their rows in attributes, or in a new table
 * beside theirs. It may also add op kinds, types, attributes and constants. A host loads a plugin
 * of its own major version and the same or an older minor one, and hands it no program with an op
 * kind or a type of a later minor version than its own. New meaning never comes as an attribute
 * of an old op, so leave attributes that you do not know as they are.
 *
 * A `const char*` ends with a zero byte. From the host it is never null; from a plugin, null is "".
 */

#ifndef SLUICE_PLUGIN_H_
#define SLUICE_PLUGIN_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SLUICE_ABI_MAJOR 1
#define SLUICE_ABI_MINOR 1

/* `count` rows, one after another. */
#define SLUICE_ARRAY(row) \
  struct {                \
    row* rows;            \
    size_t count;         \
  }

typedef struct sluice_bytes {
  const char* data;
  size_t size;
} sluice_bytes;

typedef struct sluice_setting {
  const char* key;
  const char* value;
} sluice_setting;

/* ---- The host ---- */

typedef int32_t sluice_status;
enum {
  SLUICE_OK = 0,
  SLUICE_FAILED = 1,       /* The user can mend it. */
  SLUICE_DOES_NOT_FIT = 2, /* The host may try again with a smaller fast_pool_budget. */
  SLUICE_BUG = 3
};

/* A line and column of text, from 1; or, with line 0, an operator of a model, or -1 for none. */
typedef struct sluice_location {
  int32_t line;
  int32_t column;
  int32_t model_operator;
} sluice_location;

enum {
  SLUICE_REMARK = 0, /* What a pass chose, or why it declined. */
  SLUICE_ERROR = 1,
  SLUICE_NOTE = 2,        /* More about the last error. */
  SLUICE_VERBATIM = 3,    /* Lines of an error that hold their own locations. */
  SLUICE_WARNING = 4,     /* Since 1.1. A pass's remark that the user sees without asking. */
  SLUICE_LOOP_REMARK = 5, /* Since 1.1. A scheduler's verdict on a loop; inner loops go first. */
  SLUICE_FALLBACK_REMARK = 6, /* Since 1.1. No tuned kernel suits the operator, for the summary. */
  SLUICE_GROUP_REMARK = 7     /* Since 1.1. At a loop that a tiler made of several calls. */
};

typedef struct sluice_host {
  size_t struct_size;
  /* Zeroed memory for any type, which lasts until the host has read the results. Never null. */
  void* (*allocate)(struct sluice_host* host, size_t bytes);
  /* Copies `text`. `location` may be null. */
  void (*report)(struct sluice_host* host, int32_t kind, const sluice_location* location,
                 const char* text);
} sluice_host;

/* ---- Programs: docs/ir.md gives their meaning ---- */

/* Rows of one of the module's tables. Ranges may overlap, and rows that none reaches are ignored.
 */
typedef struct sluice_range {
  uint32_t first;
  uint32_t count;
} sluice_range;

enum {
  SLUICE_I8,
  SLUICE_U8,
  SLUICE_I16,
  SLUICE_I32,
  SLUICE_I64,
  SLUICE_F32,
  /* Since 1.1. */
  SLUICE_U16,
  SLUICE_F16,
  SLUICE_BF16
};
enum { SLUICE_IN, SLUICE_OUT, SLUICE_INOUT, SLUICE_SCRATCH };

enum {
  SLUICE_EXPR_CONSTANT, /* `number` */
  SLUICE_EXPR_VALUE,    /* Row `number` of values. */
  SLUICE_EXPR_ADD,      /* This and those below take two operands, but for select. */
  SLUICE_EXPR_SUB,
  SLUICE_EXPR_MUL,
  SLUICE_EXPR_DIV,
  SLUICE_EXPR_MOD,
  SLUICE_EXPR_MIN,
  SLUICE_EXPR_MAX,
  SLUICE_EXPR_LESS,
  SLUICE_EXPR_LESS_EQUAL,
  SLUICE_EXPR_EQUAL,
  SLUICE_EXPR_NOT_EQUAL,
  SLUICE_EXPR_AND,
  SLUICE_EXPR_OR,
  SLUICE_EXPR_SELECT /* Condition, then, else. */
};

typedef struct sluice_expr {
  int32_t kind;
  sluice_range operands; /* exprs */
  int64_t number;
} sluice_expr;

enum { SLUICE_INTEGERS, SLUICE_FLOATS, SLUICE_STRINGS };

typedef struct sluice_attribute {
  const char* name;
  int32_t table;   /* SLUICE_INTEGERS, SLUICE_FLOATS or SLUICE_STRINGS */
  int32_t is_list; /* Otherwise it has one item. */
  sluice_range items;
} sluice_attribute;

/* A scalar, or a buffer, which alone uses the fields after `is_buffer`. Its attributes are those
 * of the param or the op that defines it. */
typedef struct sluice_value {
  const char* name;
  int32_t is_buffer;
  int32_t element;
  sluice_range shape; /* exprs */
  const char* pool;
  int64_t align;
  int32_t slots;
} sluice_value;

typedef struct sluice_subscript {
  sluice_range bounds; /* exprs: an index, or a start and an extent */
  int64_t step;
} sluice_subscript;

typedef struct sluice_view {
  int32_t buffer; /* A row of values. */
  int32_t mode;
  int32_t has_as; /* It reads the buffer as the array that the next two fields give. */
  int32_t as_element;
  sluice_range as_shape; /* exprs */
  sluice_range subscripts;
} sluice_view;

/* Operands stand in the order of the text form, with these rules. A queue is the first scalar. The
 * scalars of "for" are its bounds, its step and the first carried values; its region's args are the
 * index and the carried values. "if" has two regions. "free" has a scratch view of its buffer.
 * "parallel", since 1.1, is like a "for" that carries nothing; its views are its frames.
 * "barrier", since 1.1, has no operands. */
typedef struct sluice_op {
  const char* kind;     /* The keyword, as in "copy.async" and "for", or a name with a dot. */
  const char* callee;   /* Of a "call". */
  sluice_range scalars; /* exprs */
  sluice_range views;
  sluice_range results; /* integers, each a row of values */
  sluice_range regions;
  sluice_range attributes;
  sluice_location location;
} sluice_op;

typedef struct sluice_region {
  sluice_range args; /* integers, each a row of values */
  sluice_range ops;
  sluice_range yields; /* exprs */
} sluice_region;

enum { SLUICE_PARAM_SCALAR, SLUICE_PARAM_ARRAY, SLUICE_PARAM_ADDRESS };

typedef struct sluice_extern_param {
  int32_t kind;
  int32_t mode;
  int32_t element;
  int32_t strided;
  sluice_range shape; /* integers; -1 is `?` */
  int64_t align;
  int64_t underread;
  int64_t overread;
  sluice_range in_place; /* integers */
  sluice_range pools;    /* strings */
  sluice_range attributes;
} sluice_extern_param;

typedef struct sluice_extern {
  const char* name;
  sluice_range params; /* extern_params */
  sluice_range attributes;
  int32_t returns_scalar;
  sluice_location location;
} sluice_extern;

typedef struct sluice_param {
  int32_t value;
  int32_t mode;
  sluice_range attributes;
  sluice_location location;
} sluice_param;

typedef struct sluice_layer {
  sluice_bytes name;
  int64_t macs;
} sluice_layer;

/* A pass gets a copy of the program, and edits it in place. To add rows, it points the table at a
 * larger array. The bytes of strings and blobs are never written. */
typedef struct sluice_module {
  size_t struct_size;
  const char* source; /* The file that locations refer to. */

  const char* function_name;
  sluice_range function_attributes;
  sluice_location function_location;
  uint32_t body; /* A row of regions. */

  SLUICE_ARRAY(sluice_param) params;
  SLUICE_ARRAY(sluice_value) values;
  SLUICE_ARRAY(sluice_extern) externs;
  SLUICE_ARRAY(sluice_bytes) blobs;
  SLUICE_ARRAY(sluice_layer) layers;

  SLUICE_ARRAY(sluice_op) ops;
  SLUICE_ARRAY(sluice_region) regions;
  SLUICE_ARRAY(sluice_view) views;
  SLUICE_ARRAY(sluice_subscript) subscripts;
  SLUICE_ARRAY(sluice_expr) exprs;
  SLUICE_ARRAY(sluice_extern_param) extern_params;
  SLUICE_ARRAY(sluice_attribute) attributes;
  SLUICE_ARRAY(int64_t) integers;
  SLUICE_ARRAY(double) floats;
  SLUICE_ARRAY(sluice_bytes) strings;

  /* Since 1.1. The swizzle of each row of `values` and of `extern_params`; 0 past their ends. */
  SLUICE_ARRAY(int64_t) value_swizzles;
  SLUICE_ARRAY(int64_t) extern_param_swizzles;
} sluice_module;

/* ---- Targets: docs/targets.md explains each field ---- */

enum { SLUICE_READ = 1, SLUICE_WRITE = 2 };
enum { SLUICE_SCOPE_PROGRAM, SLUICE_SCOPE_BLOCK, SLUICE_SCOPE_THREAD };

typedef struct sluice_pool {
  size_t struct_size;
  const char* name;
  const char* section;
  int64_t size;
  int64_t align;
  int32_t core; /* SLUICE_READ | SLUICE_WRITE */
  int32_t dma;
  int32_t holds_constants;
  int32_t application_only;
  int64_t cycles_per_kib;
  int64_t scalar_access_cycles;
  int64_t constants_apart;
  int64_t scope; /* Since 1.1. */
} sluice_pool;

typedef struct sluice_dma_engine {
  size_t struct_size;
  const char* name;
  const char* state_pool;
  int64_t state_bytes;
  int64_t state_align;
  int64_t ring_descriptors;
  int64_t max_length;
  int64_t max_width;
  int64_t max_rows;
  int64_t max_stride;
  int64_t descriptor_cycles;
  int64_t row_cycles;
  int64_t bytes_per_cycle;
  int64_t issue_cycles;
  int64_t base_address;
  int64_t channel;
  int64_t queues; /* Since 1.1. */
} sluice_dma_engine;

typedef struct sluice_target {
  size_t struct_size;
  const char* name;
  const char* backend;
  const char* triple;
  const char* cpu;
  const char* features;
  const char* float_abi;
  int32_t position_independent;
  int64_t macs_per_cycle;
  SLUICE_ARRAY(const sluice_pool* const) pools; /* Fastest first. */
  SLUICE_ARRAY(const sluice_dma_engine* const) dma_engines;
  SLUICE_ARRAY(const sluice_setting) backend_options;
  /* Since 1.1. */
  int64_t threads;
  int64_t fork_cycles;
  const char* device_triple;
  const char* device_cpu;
  const char* device_features;
} sluice_target;

/* ---- Packing algorithms ---- */

/* During [lower, upper) its buffer needs only its bytes [window_lower, window_upper). */
typedef struct sluice_pack_gap {
  int64_t lower;
  int64_t upper;
  int64_t window_lower;
  int64_t window_upper;
} sluice_pack_gap;

typedef struct sluice_pack_buffer {
  size_t struct_size;
  int64_t lower; /* Live on [lower, upper). */
  int64_t upper;
  int64_t size;
  int64_t alignment;
  int64_t slack;  /* Bytes past its end that count towards the height, but may be another's. */
  int64_t lowest; /* The least offset it may have. */
  int64_t pin;    /* The offset it must have, or -1. */
  SLUICE_ARRAY(const sluice_pack_gap) gaps; /* Ignoring them is safe. */
} sluice_pack_buffer;

/* Sizes, alignments and pins add up to at most 2^60. The caller validates the answer. */
typedef struct sluice_pack_call {
  size_t struct_size;
  sluice_host* host; /* A pass that calls a packer hands on its own. */
  SLUICE_ARRAY(const sluice_pack_buffer* const) buffers;
  int64_t good_enough; /* It may stop at the first packing that is no higher. */
  int64_t capacity;    /* A higher packing serves only to say how much would do. */
  int64_t steps;       /* The work allowed, at a few nanoseconds a step. */
  int64_t* offsets;    /* To fill in: one for each buffer. */
  int64_t lower_bound; /* To fill in, if it is known: no packing is lower. */
} sluice_pack_call;

typedef struct sluice_packer {
  size_t struct_size;
  const char* name;
  const char* help;
  sluice_status (*run)(void* user, sluice_pack_call* call);
  void* user;
} sluice_packer;

/* ---- Passes ---- */

typedef struct sluice_pass_call {
  size_t struct_size;
  sluice_host* host;
  sluice_module* module;
  const sluice_target* target;
  SLUICE_ARRAY(const sluice_setting) options;       /* This pass's, from --option. */
  SLUICE_ARRAY(const sluice_packer* const) packers; /* Those of all plugins. */
  int64_t fast_pool_budget; /* The bytes of the fast pool to plan for; 0 for all. */
  int32_t optimize_memory;
  int32_t pipeline;
  int32_t static_pools;
  int32_t io_in_pools;
  int32_t external_constants;

  /* Since 1.1. */
  int64_t ir_version; /* The newest that the result may need, so that every plugin can take it. */
  const char* overflowed_pool; /* To fill in with SLUICE_DOES_NOT_FIT, if it is known. */
  int64_t threads;             /* From --threads, or 0. */
} sluice_pass_call;

typedef sluice_status (*sluice_pass_function)(void* user, sluice_pass_call* call);

/* What a pass does to the values that kernels get and outputs hold. If the host finds them changed,
 * that is in turn a warning, an error, or as it should be. */
enum { SLUICE_VALUES_UNSTATED, SLUICE_VALUES_KEPT, SLUICE_VALUES_CHANGED };

typedef struct sluice_pass {
  size_t struct_size;
  const char* name;
  const char* help;
  sluice_pass_function run;
  void* user;
  SLUICE_ARRAY(const sluice_setting) options; /* Each key that it takes, with a line of help. */
  /* At most one of these names a step of the default order, which `sluice passes` lists. */
  const char* before;
  const char* after;
  const char* replaces;
  int64_t values; /* Since 1.1. */
} sluice_pass;

/* ---- Backends ---- */

/* What a runtime's wait, and so the library, returns after an error of the DMA engine. */
enum { SLUICE_RUNTIME_DMA_ERROR = -1 };

/* Since 1.1. For a target with a device, the backend's bitcode defines these for the host:
 *
 *   int32_t sluice_launch(void** loaded, const char* image, const char* entry, intptr_t blocks,
 *                         intptr_t threads, intptr_t block_bytes, void** arguments, void* stream);
 *   int32_t sluice_finish(void* stream);
 *
 * The first starts a grid, after all that was started on the stream before. `image` is the device's
 * code, with a zero byte after it: assembly for NVPTX, and otherwise an object. `*loaded` starts as
 * null, and is the runtime's for that image. `arguments` points at each of the entry's
 * pointer-sized parameters. The second waits for the stream. Both return 0, or this minus the
 * driver's error code.
 *
 * For the device, and for the host if the backend emulates it, the bitcode defines:
 *
 *   intptr_t sluice_block_index(void);
 *   void* sluice_block_memory(void);    The block's `block_bytes` of the pool of scope BLOCK.
 *
 * Only to emulate it, one more gives the calling thread its part of a buffer of scope THREAD. The
 * address of `name` is that buffer's alone:
 *
 *   void* sluice_thread_memory(const char* name, intptr_t bytes, intptr_t align);
 *
 * Every thread runs all ops of its block, so `lower_dma` must leave no op but calls to touch
 * memory. */
enum { SLUICE_RUNTIME_DEVICE_ERROR = -1000 };

enum {
  SLUICE_FIELD_SCALAR, /* Holds `value`. */
  SLUICE_FIELD_MEMORY, /* Points at `bytes` bytes from the harness, which start with `data`. */
  SLUICE_FIELD_MAPPED  /* sluice_map sets it; the harness then copies `data` there. */
};

/* A field of the generated inputs, outputs or pools struct. Each is as wide as a pointer. */
typedef struct sluice_run_field {
  size_t struct_size;
  int32_t kind;
  const char* name;
  const char* pool;
  int64_t value;
  int64_t bytes;
  int64_t align;
  sluice_bytes data; /* Empty for what the library must not count on. */
} sluice_run_field;

typedef struct sluice_run_counters {
  size_t struct_size;
  int64_t packets;
  int64_t cycles;
  int64_t dma_stall_cycles;
  int64_t cache_miss_cycles;
  int64_t scalar_access_cycles;
  int64_t dma_busy_cycles;
  int64_t dma_bytes;
  /* Since 1.1. */
  int64_t interlock_cycles;
  int64_t unaligned_cycles;
  int64_t slow_instruction_cycles;
  int64_t reload_cycles;
  int64_t l1_miss_cycles;
  int64_t fork_cycles;
  int64_t nanoseconds; /* Measured, where the others are modelled. */
} sluice_run_counters;

enum {
  SLUICE_TRACE_COMPUTE,
  SLUICE_TRACE_STALL,
  SLUICE_TRACE_DMA,
  SLUICE_TRACE_FORK /* Since 1.1. */
};

typedef struct sluice_trace_event {
  int32_t kind;
  int64_t layer; /* -1 for none. */
  int64_t start;
  int64_t cycles;
  int64_t bytes;
} sluice_trace_event;

enum { SLUICE_DMA_TIMED, SLUICE_DMA_LATE, SLUICE_DMA_EAGER, SLUICE_DMA_RANDOM };

/* A harness links `objects`, which define
 *   void sluice_map(intptr_t* inputs, intptr_t* outputs, intptr_t* pools);
 *   int32_t sluice_entry(intptr_t* inputs, intptr_t* outputs, intptr_t* pools);
 * It fills the three arrays, calls the first, copies in the mapped inputs, and calls the second.
 * Since 1.1, with `threads` above 1 they also define sluice_entry_parallel, which a harness may
 * call instead. Its fourth argument points at the generated header's NAME_threads. */
typedef struct sluice_run_call {
  size_t struct_size;
  sluice_host* host;
  const sluice_target* target;
  SLUICE_ARRAY(const char* const) objects; /* Paths. */
  const char* work_directory;              /* The host removes it afterwards. */
  SLUICE_ARRAY(const sluice_run_field* const) inputs;
  SLUICE_ARRAY(const sluice_run_field* const) outputs;
  SLUICE_ARRAY(const sluice_run_field* const) pools;
  int64_t seed;
  int32_t dma;
  int32_t wants_trace;

  /* To fill in. All but the first two may stay zero. */
  int32_t returned;                         /* What sluice_entry did. */
  SLUICE_ARRAY(const sluice_bytes) results; /* The bytes of each output. */
  int64_t stack_bytes;
  const sluice_run_counters* total;
  SLUICE_ARRAY(const sluice_run_counters* const) layers;
  SLUICE_ARRAY(const sluice_trace_event) trace;

  /* Since 1.1. */
  int64_t threads;      /* From --threads, or 0: how many to lend. */
  int64_t real_threads; /* Whether a simulator is to run tasks at once, and count nothing. */
  SLUICE_ARRAY(const int64_t) trace_threads; /* To fill in: each event's thread, or none for 0. */
  /* If it is set, `objects` also define each entry of the image for the host, under its name, as
   * void entry(void** arguments), which runs one thread. */
  int64_t emulate_device;
  /* If it is set, the harness is to measure `nanoseconds`, and may repeat the call for that. Unless
   * linked code takes the calls of --profile, `objects` also define
   * void (*sluice_on_layer)(int32_t), which gets them while it is not null. */
  int64_t timed;
} sluice_run_call;

typedef struct sluice_backend {
  size_t struct_size;
  const char* name;
  sluice_pass_function select;    /* Null borrows it, and its kernels, from "portable". */
  sluice_pass_function lower_dma; /* Null where the core does every copy. */
  sluice_status (*run)(void* user, sluice_run_call* call); /* Null if it only compiles. */
  void* user;
  /* Kernels and runtime, from the LLVM release that `sluice --version` names, or an older one. */
  SLUICE_ARRAY(const sluice_bytes) bitcode;
  SLUICE_ARRAY(const sluice_setting) options; /* Of select and lower-dma, as a pass's. */
  /* Each backend_option that a machine description may set, with a line of help. */
  SLUICE_ARRAY(const sluice_setting) backend_options;

  /* Since 1.1, for targets with a device. */
  const char* prelude; /* Text that goes before each linked source file. */
  /* Whether `run` would find a device on this machine. If not, or if this is null, it emulates one.
   */
  int32_t (*has_device)(void* user);

  int64_t times_runs; /* Since 1.1. Whether `run` is to be given `timed`. */
} sluice_backend;

/* ---- The plugin ---- */

typedef struct sluice_plugin {
  size_t struct_size;
  uint32_t abi_major; /* SLUICE_ABI_MAJOR. These three fields stay first in every version. */
  uint32_t abi_minor; /* SLUICE_ABI_MINOR */
  SLUICE_ARRAY(const sluice_pass* const) passes;
  SLUICE_ARRAY(const sluice_packer* const) packers;
  SLUICE_ARRAY(const sluice_backend* const) backends;
  SLUICE_ARRAY(const sluice_setting) targets; /* Each a name and a machine description. */
} sluice_plugin;

/* Called once. Null means that the plugin cannot start. */
#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const sluice_plugin* sluice_plugin_init(void);

#ifdef __cplusplus
}
#endif

#endif /* SLUICE_PLUGIN_H_ */
