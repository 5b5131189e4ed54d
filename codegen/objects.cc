#include "codegen/objects.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "codegen/llvm_status.h"
#include "core/ir/status_macros.h"
#include "llvm/ObjCopy/CommonConfig.h"
#include "llvm/ObjCopy/ELF/ELFConfig.h"
#include "llvm/ObjCopy/ELF/ELFObjcopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/LEB128.h"

namespace sluice::codegen {
namespace {

using llvm::object::ELFObjectFileBase;
using llvm::object::SectionRef;
using llvm::object::SymbolRef;

constexpr const char* kStackSizes = ".stack_sizes";
// Position-independent code refers to it, and the linker defines it.
constexpr const char* kGlobalOffsetTable = "_GLOBAL_OFFSET_TABLE_";

absl::StatusOr<std::unique_ptr<ELFObjectFileBase>> Open(const Object& object) {
  SLUICE_ASSIGN_OR_RETURN(auto file,
                          ToStatus(object.name, llvm::object::ObjectFile::createELFObjectFile(
                                                    {object.bytes, object.name})));
  return llvm::cast<ELFObjectFileBase>(std::move(file));
}

// The sections of some objects, and which refers to which. As each function has its own section,
// that is the call graph, with the calls that the code generator added and functions whose address
// is taken.
class CallGraph {
 public:
  // The objects are our own, so reading them cannot fail.
  void Add(const ELFObjectFileBase& file) {
    const int64_t first = nodes_.size();
    nodes_.resize(first + std::distance(file.section_begin(), file.section_end()));
    const auto node_of = [&](const SymbolRef& symbol) -> std::optional<int64_t> {
      const auto section = llvm::cantFail(symbol.getSection());
      if (section == file.section_end()) return std::nullopt;
      return first + section->getIndex();
    };
    for (const SymbolRef symbol : file.symbols()) {
      if (llvm::cantFail(symbol.getType()) != SymbolRef::ST_Function || !node_of(symbol)) continue;
      const std::string name = llvm::cantFail(symbol.getName()).str();
      nodes_[*node_of(symbol)].function = name;
      if (llvm::cantFail(symbol.getFlags()) & SymbolRef::SF_Global)
        globals_[name] = *node_of(symbol);
    }
    for (const SectionRef table : file.sections()) {
      const auto section = llvm::cantFail(table.getRelocatedSection());
      if (section == file.section_end()) continue;
      Node& from = nodes_[first + section->getIndex()];
      for (const llvm::object::RelocationRef relocation : table.relocations()) {
        if (relocation.getSymbol() == file.symbol_end()) continue;
        const std::optional<int64_t> to = node_of(*relocation.getSymbol());
        if (!to) {
          from.external.insert(llvm::cantFail(relocation.getSymbol()->getName()).str());
        } else if (llvm::cantFail(section->getName()) == kStackSizes) {
          // An entry is a function's address, then the size of its frame.
          const uint8_t* entry = llvm::cantFail(section->getContents()).bytes_begin();
          entry += relocation.getOffset() + file.getBytesInAddress();
          nodes_[*to].frame = nodes_[*to].frame.value_or(0) + llvm::decodeULEB128(entry);
        } else {
          from.local.insert(*to);
        }
      }
    }
  }

  StackUse Measure(const std::set<std::string>& roots, const std::set<std::string>& tasks,
                   int64_t frame_overhead) {
    frame_overhead_ = frame_overhead;
    for (const std::string& root : roots) use_.bytes = std::max(use_.bytes, DepthOf(root));
    for (Node& node : nodes_) {
      if (!tasks.contains(node.function)) continue;
      use_.task_bytes = std::max(use_.task_bytes, DepthOf(node, nullptr));
    }
    return use_;
  }

 private:
  struct Node {
    std::string function;  // Empty for data.
    std::optional<int64_t> frame;
    std::set<int64_t> local;
    std::set<std::string> external;
    bool started = false;
    std::optional<int64_t> depth;
  };

  int64_t DepthOf(const std::string& name) {
    const auto found = globals_.find(name);
    if (found != globals_.end()) return DepthOf(nodes_[found->second], nullptr);
    if (name != kGlobalOffsetTable) use_.unmeasured.insert(name);
    return 0;
  }

  int64_t DepthOf(Node& node, const Node* referrer) {
    if (node.depth) return *node.depth;
    const bool is_function = !node.function.empty();
    if (std::exchange(node.started, true)) {
      // A jump table or a literal pool refers back to its function without calling it.
      const bool calls = referrer == nullptr || (referrer != &node && !referrer->function.empty());
      if (is_function && calls) use_.unmeasured.insert(node.function);
      return 0;
    }
    if (is_function && !node.frame) use_.unmeasured.insert(node.function);
    int64_t below = 0;
    for (const int64_t next : node.local) below = std::max(below, DepthOf(nodes_[next], &node));
    for (const std::string& name : node.external) below = std::max(below, DepthOf(name));
    node.depth = below + (is_function ? node.frame.value_or(0) + frame_overhead_ : 0);
    return *node.depth;
  }

  std::vector<Node> nodes_;
  std::map<std::string, int64_t> globals_;
  int64_t frame_overhead_ = 0;
  StackUse use_;
};

void Match(llvm::objcopy::NameMatcher& matcher, llvm::StringRef name) {
  llvm::cantFail(matcher.addMatcher(llvm::objcopy::NameOrPattern::create(
      name, llvm::objcopy::MatchStyle::Literal, [](llvm::Error error) { return error; })));
}

}  // namespace

absl::StatusOr<Symbols> ReadSymbols(std::span<const Object> objects) {
  Symbols symbols;
  for (const Object& object : objects) {
    SLUICE_ASSIGN_OR_RETURN(const auto file, Open(object));
    for (const SymbolRef symbol : file->symbols()) {
      SLUICE_ASSIGN_OR_RETURN(const uint32_t flags, ToStatus(object.name, symbol.getFlags()));
      SLUICE_ASSIGN_OR_RETURN(const llvm::StringRef name, ToStatus(object.name, symbol.getName()));
      if (!(flags & SymbolRef::SF_Global) || name == kGlobalOffsetTable) continue;
      if (!(flags & SymbolRef::SF_Undefined)) {
        symbols.defined.insert(name.str());
      } else if (!(flags & SymbolRef::SF_Weak)) {
        symbols.undefined.insert(name.str());
      }
    }
  }
  std::erase_if(symbols.undefined,
                [&](const auto& name) { return symbols.defined.contains(name); });
  return symbols;
}

absl::StatusOr<SectionSizes> MeasureSections(std::span<const Object> objects) {
  SectionSizes sizes;
  for (const Object& object : objects) {
    SLUICE_ASSIGN_OR_RETURN(const auto file, Open(object));
    for (const SectionRef section : file->sections()) {
      if (section.isText()) {
        sizes.code += section.getSize();
      } else if (section.isBerkeleyText()) {
        sizes.read_only += section.getSize();
      } else if (section.isBerkeleyData()) {
        sizes.initialised += section.getSize();
      } else if (section.isBSS()) {
        sizes.zeroed += section.getSize();
      }
    }
  }
  return sizes;
}

absl::StatusOr<StackUse> MeasureStack(std::span<const Object> objects,
                                      const std::set<std::string>& roots,
                                      const std::set<std::string>& tasks, int64_t frame_overhead) {
  CallGraph graph;
  for (const Object& object : objects) {
    SLUICE_ASSIGN_OR_RETURN(const auto file, Open(object));
    graph.Add(*file);
  }
  return graph.Measure(roots, tasks, frame_overhead);
}

absl::Status FinishObject(Object& object, const std::map<std::string, std::string>& hidden,
                          bool bare_metal) {
  llvm::objcopy::CommonConfig config;
  llvm::objcopy::ELFConfig elf_config;
  Match(config.ToRemove, kStackSizes);
  // If one object of a firmware has this note, GNU ld warns of all the others.
  if (bare_metal) Match(config.ToRemove, ".note.GNU-stack");
  llvm::objcopy::NameMatcher to_hide;
  for (const auto& [name, new_name] : hidden) {
    config.SymbolsToRename[name] = new_name;
    Match(to_hide, name);
  }
  elf_config.SymbolsToSetVisibility.emplace_back(to_hide, llvm::ELF::STV_HIDDEN);

  SLUICE_ASSIGN_OR_RETURN(const auto file, Open(object));
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  SLUICE_RETURN_IF_ERROR(ToStatus(
      object.name, llvm::objcopy::elf::executeObjcopyOnBinary(config, elf_config, *file, stream)));
  object.bytes = std::move(bytes);
  return absl::OkStatus();
}

absl::StatusOr<std::string> WriteArchive(std::span<const Object> objects) {
  std::vector<llvm::NewArchiveMember> members;
  for (const Object& object : objects) {
    members.emplace_back(llvm::MemoryBufferRef(object.bytes, object.name));
  }
  SLUICE_ASSIGN_OR_RETURN(
      const auto archive,
      ToStatus("the archive",
               llvm::writeArchiveToBuffer(members, llvm::SymtabWritingMode::NormalSymtab,
                                          llvm::object::Archive::K_GNU, /*Deterministic=*/true,
                                          /*Thin=*/false)));
  return archive->getBuffer().str();
}

}  // namespace sluice::codegen
