// Writes the random statements between loops: copies, calls, scalars and branches.

#ifndef TOOLS_RANDOM_PROGRAMS_STATEMENTS_H_
#define TOOLS_RANDOM_PROGRAMS_STATEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/random_programs/dice.h"
#include "tools/random_programs/generator.h"
#include "tools/random_programs/program_text.h"

namespace sluice::random_programs {

inline constexpr char kAllRows[] = "4";

// What holds for a whole program.
struct Setting {
  std::string fast_pool;
  std::string main_pool;
  bool sized_at_run_time = false;
  bool uses_data = false;  // Scalars may come from loads and calls.
  std::string n;           // The arrays' rows, without the spare ones.
  std::string m;           // Likewise their columns.
};

// Four rows, of which the first `rows` have been written.
struct Tile {
  std::string buffer;
  std::string view;
  std::string rows;
  bool shared = false;  // By the iterations of a parallel loop, which then only read it.
};

// The part of %b and %c that an iteration of the parallel loops around has to itself.
struct Share {
  int64_t band = 0;  // Unless it is 0, this many rows from `first_row`.
  std::string first_row = "0";
  std::string parity;   // Unless it is empty, the even rows or the odd.
  bool column = false;  // The scope's column.

  bool LimitsRows() const { return band > 0 || !parity.empty(); }
};

// What an op may use. The arrays have spare rows and columns, for small offsets from these.
struct Scope {
  std::string row = "0";
  std::string rows = kAllRows;
  std::string column = "0";
  std::vector<Tile> tiles;
  std::vector<Tile> rings;  // Buffers of three whole tiles.
  std::vector<std::string> scalars = {"3"};
  Share share;
  bool has_row_loop = false;
  bool has_column_loop = false;
  std::string task;  // The index of the innermost parallel loop, if any.
  int loops = 0;
  int branches = 0;
};

class StatementWriter {
 public:
  StatementWriter(const Flavor& flavor, const Setting& setting, Dice& dice, ProgramText& text)
      : flavor_(flavor), setting_(setting), dice_(dice), text_(text) {}

  // These give an operand, and write nothing.
  std::string Scalar(const Scope& scope);
  std::string Condition(const Scope& scope);
  std::string Source(const Scope& scope, const std::string& rows);

  // These write statements, and add what those define to the scope.
  void Statements(Scope& scope, int64_t count);
  void LastingBuffers(Scope& scope);
  Tile Fetch(Scope& scope);
  void Compute(Scope& scope);
  void ScalarOp(Scope& scope);

  // Lets the newest tile and scalar of a block reach the outputs, so that a fault shows.
  void Publish(const Scope& scope, size_t old_tiles, size_t old_scalars);

 private:
  std::string Rows(const Scope& scope, const std::string& array, const std::string& rows);
  std::string Sink(const Scope& scope, const std::string& rows);
  Tile NewTile(const std::string& rows, bool in_middle_pool = false,
               const std::string& clause = "");
  Tile AnyTile(Scope& scope);
  Tile PartOf(const Tile& tile, const Scope& scope);
  void Move(Scope& scope);
  void Branch(Scope& scope);

  const Flavor& flavor_;
  const Setting& setting_;
  Dice& dice_;
  ProgramText& text_;
};

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_STATEMENTS_H_
