// The IR: plain structs that passes edit in place. docs/ir.md describes its meaning and text form.

#ifndef CORE_IR_IR_H_
#define CORE_IR_IR_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/attributes.h"
#include "core/ir/expr.h"

namespace sluice {

// A place in Module::source: a line and column (from 1) of text, or an operator of a model.
struct Location {
  int32_t line = 0;
  int32_t column = 0;
  int32_t model_operator = -1;
};

enum class ElementType : uint8_t { kI8, kU8, kI16, kI32, kI64, kF32, kU16, kF16, kBf16 };
inline constexpr ElementType kLastElementType = ElementType::kBf16;

// What an op does to a view. kOut overwrites all of it; kScratch is undefined before and after.
enum class Mode : uint8_t { kIn, kOut, kInOut, kScratch };

inline bool Reads(Mode mode) { return mode == Mode::kIn || mode == Mode::kInOut; }
inline bool Writes(Mode mode) { return mode != Mode::kIn; }

struct ArrayType {
  ElementType element = ElementType::kI8;
  std::vector<Expr> shape;  // Row-major. Only a parameter's may depend on scalar parameters.

  bool operator==(const ArrayType&) const = default;
};

struct BufferType {
  ArrayType array;
  std::string pool;   // Empty until a pass chooses one.
  int64_t align = 1;  // The least; its pool and its kernels may ask for more.
  // Each index of the first dimension starts on a multiple of `align`, as pipeline versions must.
  bool slots = false;
  // 0, or the bytes of a row whose 16-byte pieces are permuted. Only kernels see the difference.
  int64_t swizzle = 0;
};

// A scalar (an `index`, as wide as the target's pointers) or a buffer.
struct Value {
  std::string name;  // A hint; the printer makes names valid and unique.
  std::optional<BufferType> buffer;
};

// One index, which drops the dimension, or `extent` indices `step` apart.
struct Subscript {
  Expr start;
  std::optional<Expr> extent;
  int64_t step = 1;

  bool operator==(const Subscript&) const = default;
};

// Part of a buffer. Views never alias but through `buffer`: no op makes one buffer from another.
struct View {
  ValueId buffer = -1;
  // Reads the buffer's first bytes as another array, of static shape. A buffer with slots keeps its
  // first dimension and that dimension's stride.
  std::optional<ArrayType> as;
  std::vector<Subscript> subscripts;  // One for each dimension.
  Mode mode = Mode::kIn;

  bool operator==(const View&) const = default;
};

// What each kind keeps in an Op; "->" marks results.
enum class OpKind : uint8_t {
  kLet,        // scalars {value} -> scalar
  kLoad,       // views {in, one integer element} -> scalar
  kStore,      // views {out, one integer element}, scalars {value}
  kFill,       // views {out, integers}, scalars {value}
  kAlloc,      // -> buffer, which ends at its kFree or with its region
  kFree,       // views {scratch, the whole buffer}, in the region of its kAlloc
  kConstant,   // attr::kBlob -> read-only buffer
  kCopy,       // views {in, out}, of one shape and element type
  kCopyAsync,  // views {in, out}, scalars {queue}
  kCommit,     // scalars {queue}
  kWait,       // scalars {queue, groups left in flight}; both are constants
  kCall,       // name; views and scalars, each in the extern's order -> scalar, if it returns one
  kFor,        // scalars {lower, upper, constant step, first carried values...}, regions {body}
               // -> last carried values. The body's args are the index and the carried values.
  kIf,         // scalars {condition}, regions {then, else} -> what the branch yields
  kAbortIf,    // scalars {status}: the function returns it at once unless it is 0
  kParallel,   // scalars {lower, upper, constant step}, regions {body}, whose arg is the index.
               // Once it is planned, views {scratch, a whole buffer of frames for each pool}.
  kBarrier,    // The threads of a block meet. See grid.h.
  kOther,      // name, with a dot ("tensor.add"); any views and scalars, known by their modes alone
};

struct Op;

struct Region {
  std::vector<ValueId> args;
  std::vector<Op> ops;
  std::vector<Expr> yields;
};

struct Op {
  OpKind kind = OpKind::kOther;
  std::string name;
  std::vector<Expr> scalars;
  std::vector<View> views;
  std::vector<ValueId> results;
  std::vector<Region> regions;
  Attributes attributes;
  Location location;
};

// An extent that is passed at run time: `?` in a declaration.
inline constexpr int64_t kDynamic = -1;

// The C function receives, for each parameter in order: a scalar as an intptr_t; an address as a
// pointer; an array as a pointer, then each kDynamic extent, then, if it is `strided`, the stride
// in bytes of every dimension but the last, all as intptr_t.
struct ExternParam {
  enum class Kind : uint8_t {
    kScalar,
    kArray,
    kAddress,  // The first byte of any view. For runtimes, after checking.
  };
  Kind kind = Kind::kScalar;
  Mode mode = Mode::kIn;
  ElementType element = ElementType::kI8;
  std::vector<int64_t> shape;
  int64_t align = 1;
  // Bytes before and after the view that the kernel may load. They must lie inside the pool, and
  // never affect results.
  int64_t underread = 0;
  int64_t overread = 0;
  bool strided = false;            // Otherwise the view is dense. Its last dimension always is.
  std::vector<int64_t> in_place;   // The parameters, by position, whose view this one may equal.
  std::vector<std::string> pools;  // Where the view may be; empty for anywhere.
  Attributes attributes;           // See tiling.h.
  int64_t swizzle = 0;             // That of the view's buffer.

  bool operator==(const ExternParam&) const = default;
};

// A C function: a kernel of ours or of the user's, or part of a runtime.
struct Extern {
  std::string name;
  std::vector<ExternParam> params;
  bool returns_scalar = false;
  Attributes attributes;
  Location location;
};

// A scalar, or a buffer that the caller owns and that is kIn, kOut or kInOut.
struct Param {
  ValueId value = -1;
  Mode mode = Mode::kIn;
  Attributes attributes;
  Location location;
};

struct Function {
  std::string name;
  std::vector<Param> params;
  Region body;
  std::vector<Value> values;  // May hold entries that no op defines any more.
  Attributes attributes;
  Location location;

  ValueId AddScalar(std::string hint);
  ValueId AddBuffer(std::string hint, BufferType type);
  bool IsBuffer(ValueId id) const { return values[id].buffer.has_value(); }
  const BufferType& TypeOf(ValueId buffer) const;
  BufferType& TypeOf(ValueId buffer);
};

// Immutable bytes. `owner` keeps them alive; it is null where they are borrowed from the host.
struct Blob {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

// One of the model's operators, for reports.
struct Layer {
  std::string name;
  int64_t macs = 0;
};

struct Module {
  std::string source;  // The file that locations refer to.
  std::vector<Extern> externs;
  std::vector<Blob> blobs;
  std::vector<Layer> layers;
  Function function;

  // Null if there is none.
  const Extern* FindExtern(std::string_view name) const;
  // Returns the name to call: that of an equal declaration, or `declaration.name` made unique.
  std::string AddExtern(Extern declaration);
  int64_t AddBlob(std::string bytes);
};

int64_t ElementBytes(ElementType type);
inline bool IsUnsigned(ElementType type) {
  return type == ElementType::kU8 || type == ElementType::kU16;
}
inline bool IsFloat(ElementType type) {
  return type == ElementType::kF32 || type == ElementType::kF16 || type == ElementType::kBf16;
}
std::string_view ElementName(ElementType type);
std::string_view ModeName(Mode mode);
// The op's keyword in the text form, or its name if it is kOther.
std::string_view OpName(const Op& op);

}  // namespace sluice

#endif  // CORE_IR_IR_H_
