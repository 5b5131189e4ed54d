#include "tools/cli/syntax.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace sluice::cli {
namespace {

std::string Spelling(const Flag& flag) {
  if (flag.value.empty()) return flag.name;
  if (!flag.NeedsValue()) return absl::StrCat(flag.name, "[=", flag.value.substr(1));
  return absl::StrCat(flag.name, flag.name.size() == 2 ? " " : "=", flag.value);
}

std::string Overview() {
  std::string text =
      "Sluice compiles a quantised model, or a hand-written loop, into a static library whose DMA\n"
      "overlaps its compute.\n\nusage: sluice COMMAND [FLAGS]\n\n";
  for (const Command& command : Commands()) {
    absl::StrAppendFormat(&text, "  %-9s %s\n", command.name, command.summary);
  }
  return absl::StrCat(text, "\nexample:\n  ", Commands().front().example, R"(

`sluice COMMAND --help` lists a command's flags, and `sluice --version` the versions.
Exit status: 0 done, 1 bad input or a failed check, 2 bad usage, 3 a bug in Sluice.
)");
}

}  // namespace

bool Flag::AppliesTo(const Command& command) const {
  return commands.empty() || absl::StrContains(" " + commands + " ", " " + command.name + " ");
}

std::span<const Command> Commands() {
  static const auto* const commands = new std::vector<Command>{
      {"compile", "INPUT", "--target=T -o DIR", "compile a model or a .sir file to a C library",
       "Writes libNAME.a and NAME.h for a .tflite or .onnx model, or a .sir program.",
       "sluice compile model.tflite --target=cortex-m33 --pool=sram:32K --name=kws -o out"},
      {"run", "INPUT", "--target=T", "compile it, then run it natively or in a simulator",
       "Tensor files are raw bytes or .npy, in the model's order. Without --input it runs on "
       "seeded\n"
       "noise and compares with the unoptimised program. Integers must match exactly, and floats\n"
       "within 1e-5 + 1e-4 * |expected|, or about a last place if they have 16 bits. Several "
       "rounds\n"
       "of files are consecutive calls, from the reset state.",
       "sluice run model.tflite --target=host --input=x.npy --expect=y.npy"},
      {"opt", "INPUT", "--target=T --passes=A,B", "print the IR after some passes",
       "Runs the passes in the order given, and prints the IR on standard output.",
       "sluice opt loop.sir --target=cortex-m33 --passes=schedule,pipeline --remarks"},
      {"check", "FILE.sir", "--target=T", "check a program for DMA races and other hazards",
       "Exits with 0 if the program is free of hazards, and with --against computes what its "
       "source\n"
       "does; or else with 1 and the reason.",
       "sluice check loop.sir --target=cortex-m33"},
      {"pack", "FILE.csv", "-o OUT.csv", "place buffers in one pool: the packer alone",
       "Reads the columns id, lower, upper (or end) and size, and optionally alignment, offset "
       "and\n"
       "gaps, and writes them again with an offset for each buffer.",
       "sluice pack buffers.csv --capacity=1M -o placed.csv"},
      {"targets", "", "", "list the targets and their pools",
       "Lists the registered targets. --target also takes a machine description file.",
       "sluice targets --plugin=my_chip.so"},
      {"passes", "", "", "list the passes in order, and the packing algorithms",
       "Lists the passes in their default order, with their options.",
       "sluice passes --plugin=my_pass.so"},
  };
  return *commands;
}

std::span<const Flag> Flags() {
  constexpr char kTargeted[] = "compile run opt check";
  constexpr char kLowering[] = "compile run opt";
  static const auto* const flags = new std::vector<Flag>{
      {"--target", "T", kTargeted, "a name from `sluice targets`, or a machine description file"},
      {"--pool", "NAME:SIZE", kTargeted, "a pool's capacity: 65536, 64K, 4MiB; repeatable"},
      {"--define", "NAME=N", kTargeted, "the value of a `const` in a .sir file; repeatable"},
      {"--shape", "INPUT:1x3x224x224", kLowering,
       "fix an ONNX input's symbolic extents; repeatable"},
      {"--expose", "TENSOR", kLowering,
       "also output this inner tensor: a name, layer:N, or *; repeatable"},
      {"-o", "PATH", "compile pack", "where to write"},
      {"--name", "N", "compile run",
       "the prefix of files and symbols; by default the input's name"},
      {"--passes", "A,B", "opt", "names from `sluice passes`"},
      {"--against", "SOURCE.sir", "check",
       "also prove that it computes the values of this program"},
      {"--capacity", "SIZE", "pack", "stop at a packing this high; by default it minimises"},
      {"--algorithm", "A", "pack", "a packing algorithm from `sluice passes`"},
      {"--input", "FILE", "run", "the next input tensor; repeatable"},
      {"--output", "FILE", "run", "where to write the next output tensor; repeatable"},
      {"--expect", "FILE", "run", "what the next output tensor must be; repeatable"},
      {"--tolerance", "MAX[,MEAN]", "run",
       "the absolute errors allowed in all outputs, or if repeated, in each"},
      {"--arg", "NAME=N", "run", "a scalar parameter; repeatable"},
      {"--state", "FILE", "run",
       "go on from the state in this file, if it exists, and save it there"},
      {"--dma", "MODE", "run", "when copies finish: timed (the default), late, eager or random"},
      {"--seed", "N", "run", "for the noise and for --dma=random; by default 0"},
      {"--real-threads", "", "run", "a simulator runs the tasks at once, and counts no cycles"},
      {"--trace", "FILE.json", "run", "write a timeline that Perfetto opens"},
      {"--measured", "FILE", "run", "a board's cycles by layer, to show beside the modelled ones"},
      {"--no-check", "", "run", "run a program that the checker would reject"},
      {"--optimize", "GOAL", kLowering, "speed (the default) or memory"},
      {"--threads", "N", kLowering, "share the work among N threads, which the application lends"},
      {"--no-pipeline", "", kLowering, "do not overlap copies with compute"},
      {"--static-pools", "", kLowering, "the library owns its pools"},
      {"--io-in-pools", "", kLowering, "inputs and outputs live in the pools"},
      {"--external-constants", "", kLowering, "weights go to a file that the application loads"},
      {"--profile", "", "compile run", "call the application's NAME_profile between layers"},
      {"--sanitize-threads", "", "compile", "instrument the library for ThreadSanitizer"},
      {"--link", "FILE", "compile run",
       "externs: .c, .bc, .o, .a or .cu; .sir declares custom operators; repeatable"},
      {"--copt", "FLAG", "compile run", "a flag for clang, on linked sources; repeatable"},
      {"--report", "FILE", "compile run pack", "write a .json or .html report; repeatable"},
      {"--option", "PASS.KEY=VALUE", kLowering, "an option from `sluice passes`; repeatable"},
      {"--remarks", "[REGEX]", kLowering, "say what the matching passes chose, and why"},
      {"--print-after", "REGEX", kLowering, "dump the IR after the matching passes"},
      {"--time-passes", "", kLowering, "say how long each pass took"},
      {"--stop-after", "PASS", "compile", "print the IR there, and write nothing"},
      {"--plugin", "FILE.so", "", "load a plugin; repeatable"},
      {"--json-errors", "", "", "print an error and its notes as one line of JSON"},
      {"--prefix", "", "", "show the folder that Sluice is installed in"},
      {"--help", "", "", "show this"},
      {"--version", "", "", "show the versions of Sluice, its plugin ABI and LLVM"},
  };
  return *flags;
}

std::string Help(const Command* command) {
  if (command == nullptr) return Overview();
  std::string text = "usage: sluice " + command->name;
  if (!command->operand.empty()) absl::StrAppend(&text, " ", command->operand, " ", command->usage);
  absl::StrAppend(&text, " [FLAGS]\n\n", command->details, "\n\n");
  for (const Flag& flag : Flags()) {
    if (!flag.AppliesTo(*command)) continue;
    absl::StrAppendFormat(&text, "  %-24s %s\n", Spelling(flag), flag.help);
  }
  return absl::StrCat(text, "\nexample:\n  ", command->example, "\n");
}

}  // namespace sluice::cli
