#include "tools/random_programs/generator.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "tools/random_programs/dice.h"

namespace sluice::random_programs {
namespace {

using absl::StrCat;

constexpr int64_t kMaxDepth = 5;
constexpr int64_t kMostThreads = 4;
constexpr char kAllRows[] = "4";

// kernels.c defines these.
constexpr char kExterns[] =
    R"(extern @map(in i8[?, $0] strided, out i8[?, $0] strided inplace(0), index) {cycles = $1}
extern @mix(in i8[?, $0] align $0 overread $0, in i8[?, $0], out i8[?, $0] align $0) {cycles = $2}
extern @update(in i8[?, $0] strided, inout i8[?, $0] strided) {cycles = $2}
extern @reduce(in i8[?, $0] strided, scratch i8[$0]) -> index {cycles = $1}
extern @words(inout i32[?]) {cycles = $1}
)";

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

class Generator {
 public:
  Generator(uint64_t seed, const Flavor& flavor)
      : dice_(seed),
        flavor_(flavor),
        forks_(seed % 5 < 2),
        fast_pool_(flavor.has_grids ? "shared" : "vtcm"),
        main_pool_(flavor.has_grids ? "global" : "ddr") {}

  Program Run() {
    const bool sized_at_run_time = dice_.Percent(25);
    uses_data_ = dice_.Percent(35);
    n_ = sized_at_run_time ? "%n" : StrCat(dice_.Between(0, dice_.Percent(70) ? 12 : 30));
    m_ = sized_at_run_time && dice_.Percent(60) ? "%m" : StrCat(dice_.Between(0, 7));
    const int64_t light = dice_.Between(1, 100) * flavor_.row_bytes;
    text_ = absl::Substitute(kExterns, flavor_.row_bytes, light, 4 * light);
    const std::string array =
        StrCat("i8[", n_, " + 12, ", m_, " + 3, ", flavor_.row_bytes, "] ", main_pool_);
    Line("func @random(", sized_at_run_time ? "%n: index, %m: index, " : "", "in %index: u8[", n_,
         " + 12] ", main_pool_, ", in %a: ", array, ", inout %b: ", array, ", inout %c: ", array,
         ") {");
    ++indent_;
    if (sized_at_run_time) Line("abort_if %n < 0 || %m < 0");
    Scope scope;
    if (flavor_.has_grids) {
      for (int64_t grids = dice_.Percent(75) ? 1 : 2; grids > 0; --grids) Grid(scope);
    } else {
      Sequence(scope);
    }
    Program program{text_ + "}\n", {{}}};
    if (sized_at_run_time) {
      program.runs = {{dice_.Between(0, 3), dice_.Between(0, 7)},
                      {dice_.Between(1, 2 * kMaxDepth + 2), dice_.Between(0, 3)},
                      {dice_.Between(4, 30), dice_.Between(1, 2 * kMaxDepth + 1)}};
    }
    program.threads = dice_.Between(1, kMostThreads);
    return program;
  }

 private:
  template <typename... Parts>
  void Line(const Parts&... parts) {
    absl::StrAppend(&text_, std::string(2 * indent_, ' '), parts..., "\n");
  }
  template <typename... Parts>
  void Open(const Parts&... parts) {
    Line(parts..., " {");
    ++indent_;
  }
  void Close() {
    --indent_;
    Line("}");
  }
  std::string Name(const char* stem) { return StrCat("%", stem, names_++); }

  void Sequence(Scope& scope) {
    const size_t old_tiles = scope.tiles.size();
    for (int64_t loops = dice_.Percent(90) ? 1 : 2; loops > 0; --loops) {
      LastingBuffers(scope);
      Statements(scope, dice_.Between(0, 2));
      if (forks_ && dice_.Percent(75)) {
        Parallel(scope);
      } else {
        Loop(scope);
      }
    }
    Statements(scope, dice_.Between(0, 2));
    Publish(scope, old_tiles, 0);
  }

  // Of many blocks, or of one. The host may launch it more than once.
  void Grid(Scope& scope) {
    const bool repeats = dice_.Percent(10);
    if (repeats) Open("for ", Name("round"), " = 0 to 2");
    Scope inner = scope;
    const std::string attributes = StrCat(" {threads = ", 32 * dice_.Between(1, 3), "}");
    if (dice_.Percent(60)) {
      Parallel(repeats ? inner : scope, attributes);
    } else {
      Open("parallel ", Name("only"), " = 0 to 1", attributes);
      Sequence(inner);
      Close();
    }
    if (repeats) Close();
  }

  std::string Scalar(const Scope& scope) {
    const std::vector<std::string>& all = scope.scalars;
    return dice_.Percent(40) ? all.back() : dice_.OneOf(all);
  }

  std::string Condition(const Scope& scope) {
    const std::string value = Scalar(scope);
    const int64_t number = dice_.Between(2, 4);
    return dice_.OneOf<std::string>(
        {StrCat(value, " mod ", number, " == 0"), StrCat(value, " mod ", number, " != 1"),
         StrCat(value, " >= ", number), StrCat(scope.row, " + 2 < ", n_)});
  }

  // Mostly near the loop's own rows, so that iterations meet at small distances.
  std::string Rows(const Scope& scope, const std::string& array, const std::string& rows) {
    std::string start = scope.row;
    if (dice_.Percent(30)) start = StrCat(start, " + ", dice_.Between(1, 4));
    if (dice_.Percent(12)) start = StrCat(Scalar(scope), " mod 5");
    const std::string column = dice_.Percent(10)
                                   ? StrCat("min(max(", Scalar(scope), ", 0), 2)")
                                   : StrCat(scope.column, " + ", dice_.Between(0, 5) / 4);
    const bool skips = dice_.Percent(8);
    const Share share = array == "%a" ? Share() : scope.share;
    return StrCat(array, "[", InShare(share, scope, start, rows), " +: ", rows,
                  (share.LimitsRows() ? share.band == 0 : skips) ? " by 2" : "", ", ",
                  share.column ? scope.column : column, "]");
  }
  // Moves the start of these rows into the share.
  static std::string InShare(const Share& share, const Scope& scope, const std::string& start,
                             const std::string& rows) {
    if (!share.parity.empty()) return StrCat("(", start, ") / 2 * 2 + ", share.parity);
    const bool stops_at_edge =
        start == scope.row && rows == scope.rows && !absl::ascii_isdigit(rows[0]);
    if (share.band == 0 || start == share.first_row || stops_at_edge) return start;
    const std::string low =
        start.ends_with("mod 5") ? StrCat(share.first_row, " + ", start) : start;
    return StrCat("min(", low, ", ", share.first_row, " + ", share.band - 4, ")");
  }
  std::string Source(const Scope& scope, const std::string& rows) {
    return Rows(scope, dice_.Percent(78) ? "%a" : dice_.Percent(80) ? "%b" : "%c", rows);
  }
  std::string Sink(const Scope& scope, const std::string& rows) {
    return Rows(scope, dice_.Percent(75) ? "%c" : "%b", rows);
  }
  static std::string Written(const Tile& tile) {
    return StrCat(tile.view, "[0 +: ", tile.rows, "]");
  }

  Tile NewTile(const std::string& rows, bool in_middle_pool = false,
               const std::string& clause = "") {
    const std::string name = Name("t");
    Line(name, " = alloc i8[4, ", flavor_.row_bytes, "] ",
         in_middle_pool ? flavor_.middle_pool : fast_pool_, clause);
    return {name, name, rows};
  }

  Tile Fetch(Scope& scope) {
    Tile tile = NewTile(scope.rows, dice_.Percent(12));
    std::string source = Source(scope, tile.rows);
    // No kernel takes a swizzled tile, so it is copied on.
    if (flavor_.has_grids && dice_.Percent(15)) {
      const Tile swizzled =
          NewTile(tile.rows, false, StrCat(" swizzle ", 32 << dice_.Between(0, 2)));
      Line("copy ", source, " -> ", Written(swizzled));
      source = Written(swizzled);
    }
    Line("copy ", source, " -> ", Written(tile));
    return scope.tiles.emplace_back(tile);
  }

  Tile AnyTile(Scope& scope) {
    if (!scope.rings.empty() && dice_.Percent(20)) {
      Tile slot = dice_.OneOf(scope.rings);
      absl::StrAppend(&slot.view, "[(", scope.row, " + ", dice_.Between(0, 2), ") mod 3]");
      return slot;
    }
    if (scope.tiles.empty()) return Fetch(scope);
    return dice_.Percent(55) ? scope.tiles.back() : dice_.OneOf(scope.tiles);
  }

  // Some of the written rows, and how many.
  Tile PartOf(const Tile& tile, const Scope& scope) {
    if (tile.rows != kAllRows || dice_.Percent(50)) return {tile.buffer, Written(tile), tile.rows};
    return dice_.OneOf<Tile>(
        {{tile.buffer, StrCat(tile.view, "[0 +: ", scope.rows, "]"), scope.rows},
         {tile.buffer, tile.view + "[0 +: 2]", "2"},
         {tile.buffer, tile.view + "[2 +: 2]", "2"},
         {tile.buffer, tile.view + "[1 +: 2 by 2]", "2"}});
  }

  void LastingBuffers(Scope& scope) {
    while (dice_.Percent(35)) {
      scope.tiles.push_back(NewTile(kAllRows));
      Line("fill ", dice_.Between(0, 99), " -> ", scope.tiles.back().view);
    }
    if (dice_.Percent(12)) {
      const std::string ring = Name("ring");
      Line(ring, " = alloc i8[3, 4, ", flavor_.row_bytes, "] ", fast_pool_);
      Line("fill 1 -> ", ring);
      scope.rings.push_back({ring, ring, kAllRows});
    }
  }

  void Compute(Scope& scope) {
    const Tile first = AnyTile(scope);
    const Tile second = AnyTile(scope);
    const int64_t kind = dice_.Between(0, 9);
    if (kind < 2 && first.buffer != second.buffer && !second.shared) {
      Line("call @update(", PartOf(first, scope).view, ", ", PartOf(second, scope).view, ")");
    } else if (kind == 2 && !first.shared) {
      const Tile part = PartOf(first, scope);
      Line("call @map(", part.view, ", ", part.view, ", ", Scalar(scope), ")");
    } else if (kind == 3 && first.view == first.buffer && !first.shared) {
      Line("call @words((", first.buffer, " as i32[", flavor_.row_bytes, "])[0 +: (", first.rows,
           ") * ", flavor_.row_bytes / 4, "])");
    } else {
      const Tile result = NewTile(scope.rows);
      if (kind < 7) {
        Line("call @mix(", Written(first), ", ", Written(second), ", ", Written(result), ")");
      } else {
        Line("call @map(", dice_.Percent(15) ? Source(scope, "2") : PartOf(first, scope).view, ", ",
             Written(result), ", ", Scalar(scope), ")");
      }
      scope.tiles.push_back(result);
    }
  }

  void Move(Scope& scope) {
    const int64_t kind = dice_.Between(0, 9);
    if (kind == 0) return Line("copy ", Rows(scope, "%a", "2"), " -> ", Sink(scope, "2"));
    if (kind == 1) {
      const Tile tile = scope.tiles.emplace_back(NewTile(kAllRows));
      Line("fill ", Scalar(scope), " -> ", tile.view);
      Line("if ", Condition(scope), " {");
      Line("  copy ", Source(scope, "2"), " -> ", tile.view, "[1 +: 2]");
      return Line("}");
    }
    const Tile tile = AnyTile(scope);
    const Tile part = PartOf(tile, scope);
    if (kind < 5 && !tile.shared) return Line("copy ", Source(scope, part.rows), " -> ", part.view);
    if (kind < 8) return Line("copy ", part.view, " -> ", Sink(scope, part.rows));
    const Tile copy = NewTile(part.rows, dice_.Percent(25));
    Line("copy ", part.view, " -> ", Written(copy));
    scope.tiles.push_back(copy);
  }

  void ScalarOp(Scope& scope) {
    const int64_t kind = dice_.Between(0, uses_data_ ? 9 : 3);
    if (kind == 0) {
      const std::string value = Scalar(scope);
      const Tile tile = AnyTile(scope);
      return Line("store ", value, " -> ", tile.shared ? Fetch(scope).view : tile.view, "[0, 1]");
    }
    if (kind == 1) return Line("store ", Scalar(scope), " -> ", Sink(scope, "1"), "[0, 2]");
    const std::string name = Name("v");
    if (kind < 4) {
      Line(name, " = let (", Scalar(scope), " * 3 + ", Scalar(scope), ") mod 11");
    } else if (kind < 7) {
      Line(name, " = load %index[", scope.row, "]");
    } else if (kind < 9) {
      Line(name, " = load ", kind == 7 ? AnyTile(scope).view : Source(scope, "1"), "[0, 2]");
    } else {
      const Tile part = PartOf(AnyTile(scope), scope);
      const Tile scratch = NewTile("0");
      Line(name, " = call @reduce(", part.view, ", ", scratch.view, "[0])");
    }
    scope.scalars.push_back(name);
  }

  void Branch(Scope& scope) {
    const std::string result = dice_.Percent(30) ? Name("v") : "";
    Line(result, result.empty() ? "if " : " = if ", Condition(scope), " {");
    for (int64_t left = !result.empty() || dice_.Percent(30) ? 2 : 1; left > 0; --left) {
      Scope inner = scope;
      ++inner.branches;
      ++indent_;
      Statements(inner, dice_.Between(1, 2));
      Publish(inner, scope.tiles.size(), scope.scalars.size());
      if (!result.empty()) Line("yield ", Scalar(inner));
      --indent_;
      Line(left == 2 ? "} else {" : "}");
    }
    if (!result.empty()) scope.scalars.push_back(result);
  }

  // Sets the inner scope's rows or column, and gives the loop's range.
  std::string Range(const std::string& index, Scope& inner) {
    if (inner.has_row_loop) {
      return inner.has_column_loop ? StrCat("0 to ", dice_.Between(1, 3)) : Columns(index, inner);
    }
    const Share& share = inner.share;
    const std::string& first = share.first_row;
    const std::string end =
        share.band == 0 ? n_ : StrCat("min(", first, " + ", share.band, ", ", n_, ")");
    const int64_t step = dice_.Percent(45) ? 1 : dice_.Between(2, 4);
    inner.has_row_loop = true;
    inner.row = index;
    inner.rows = StrCat(dice_.Percent(70) ? step : dice_.Between(1, 4));
    if (dice_.Percent(15)) return StrCat(end, " - 1 to ", first, " - 1 step ", -step);
    if (step > 1 && dice_.Percent(60)) {
      inner.rows = StrCat("min(", step, ", ", end, " - ", index, ")");
    }
    return StrCat(first, " + ", dice_.Percent(75) ? 0 : dice_.Between(1, 2), " to ", end, " step ",
                  step);
  }

  std::string Columns(const std::string& index, Scope& inner) {
    inner.has_column_loop = true;
    inner.column = index;
    return dice_.OneOf<std::string>({"0 to " + m_, "0 to " + m_, "0 to 2", m_ + " to 0 step -1",
                                     StrCat("0 to min(", inner.row, ", ", m_, ")")});
  }

  static bool CanFork(const Scope& scope) {
    return !scope.has_column_loop || !scope.share.LimitsRows();
  }

  // Divides the inner scope's share among the iterations, and gives their range.
  std::string Divide(const std::string& index, Scope& inner) {
    Share& share = inner.share;
    if (share.LimitsRows() || (!inner.has_column_loop && dice_.Percent(35))) {
      share.column = true;
      return Columns(index, inner);
    }
    if (inner.has_row_loop || dice_.Percent(25)) {
      share.parity = index;
      return "0 to 2";
    }
    const bool counts_bands = dice_.Percent(40);
    share.band = dice_.Between(4, 8);
    inner.row = share.first_row = counts_bands ? StrCat(index, " * ", share.band) : index;
    inner.rows = dice_.Percent(50) ? kAllRows : StrCat("min(4, ", n_, " - ", inner.row, ")");
    if (counts_bands) return StrCat("0 to (", n_, " + ", share.band - 1, ") / ", share.band);
    return dice_.Percent(20) ? StrCat(n_, " - 1 to -1 step ", -share.band)
                             : StrCat("0 to ", n_, " step ", share.band);
  }

  void Parallel(Scope& scope, const std::string& grid_attributes = "") {
    Scope inner = scope;
    ++inner.loops;
    for (Tile& tile : inner.tiles) tile.shared = true;
    for (Tile& ring : inner.rings) ring.shared = true;
    inner.task = Name("p");
    inner.scalars.push_back(inner.task);
    const std::string range = Divide(inner.task, inner);
    // Each iteration may have a tile of a buffer that outlasts the loop.
    const std::string pair = range == "0 to 2" && dice_.Percent(60) ? Name("pair") : "";
    const bool is_guarded = pair.empty() && dice_.Percent(12);
    if (!pair.empty())
      Line(pair, " = alloc i8[2, 4, ", flavor_.row_bytes, "] ",
           grid_attributes.empty() ? fast_pool_ : main_pool_);
    if (is_guarded) Open("if ", Condition(scope));
    Open("parallel ", inner.task, " = ", range, grid_attributes);
    if (!pair.empty()) {
      inner.tiles.push_back({pair, StrCat(pair, "[", inner.task, "]"), kAllRows});
      Line("copy ", Source(inner, kAllRows), " -> ", inner.tiles.back().view);
    }
    LastingBuffers(inner);
    if (inner.loops < 3 && dice_.Percent(inner.loops == 1 ? 65 : 35)) {
      Statements(inner, dice_.Between(0, 1));
      InnerLoop(inner);
      Statements(inner, dice_.Between(0, 1));
    } else {
      Body(inner);
    }
    Publish(inner, scope.tiles.size(), scope.scalars.size() + 1);
    Close();
    if (is_guarded) Close();
    if (!pair.empty()) {
      scope.tiles.push_back({pair, StrCat(pair, "[", dice_.Between(0, 1), "]"), kAllRows});
    }
  }

  void InnerLoop(Scope& scope) {
    if (forks_ && CanFork(scope) && (scope.task.empty() || dice_.Percent(20))) {
      return Parallel(scope);
    }
    Loop(scope);
  }

  void Loop(Scope& scope) {
    Scope inner = scope;
    ++inner.loops;
    const std::string index = Name("i");
    const std::string range = Range(index, inner);
    std::vector<std::string> results, carried, firsts;
    while (carried.size() < 3 && dice_.Percent(30)) {
      results.push_back(Name("v"));
      carried.push_back(Name("s"));
      firsts.push_back(StrCat(carried.back(), " = ", Scalar(scope)));
    }
    Open(absl::StrJoin(results, ", "), results.empty() ? "for " : " = for ", index, " = ", range,
         carried.empty() ? "" : StrCat(" carry(", absl::StrJoin(firsts, ", "), ")"),
         dice_.Percent(75) ? StrCat(" {num_stages = ", dice_.Between(2, kMaxDepth), "}") : "");
    if (inner.rows.starts_with("min") && dice_.Percent(50)) {
      const std::string rows = Name("rows");
      Line(rows, " = let ", inner.rows);
      inner.rows = rows;
    }
    inner.scalars.insert(inner.scalars.end(), carried.begin(), carried.end());
    inner.scalars.push_back(index);
    Body(inner);
    Publish(inner, scope.tiles.size(), scope.scalars.size() + carried.size() + 1);
    if (inner.tiles.size() > scope.tiles.size() && dice_.Percent(15)) {
      Line("free ", inner.tiles.back().buffer);
    }
    std::vector<std::string> yields;
    for (const std::string& value : carried) {
      yields.push_back(dice_.OneOf<std::string>(
          {StrCat("(", value, " + ", Scalar(inner), ") mod 7"), StrCat("(", value, " + 1) mod 3"),
           value + " + 1", Scalar(inner), dice_.OneOf(carried)}));
    }
    if (!yields.empty()) Line("yield ", absl::StrJoin(yields, ", "));
    Close();
    scope.scalars.insert(scope.scalars.end(), results.begin(), results.end());
  }

  void Body(Scope& scope) {
    if (dice_.Percent(25)) ScalarOp(scope);
    if (dice_.Percent(85)) Fetch(scope);
    Statements(scope, dice_.Between(0, 2));
    const bool owes_fork = forks_ && scope.task.empty();
    if (scope.loops < 3 && dice_.Percent(owes_fork ? 85 : scope.loops == 1 ? 20 : 6)) {
      InnerLoop(scope);
    }
    if (dice_.Percent(85)) Compute(scope);
    Statements(scope, dice_.Between(0, 2));
    if (dice_.Percent(3) && !flavor_.has_grids) Line("abort_if ", Scalar(scope), " == 1000");
    if (!scope.task.empty() && flavor_.may_abort && dice_.Percent(10)) {
      Line("abort_if (", Scalar(scope), " mod 5 == 2) * (", scope.task, " + 1)");
    }
  }

  void Statements(Scope& scope, int64_t count) {
    for (; count > 0; --count) {
      const int64_t kind = dice_.Between(0, scope.branches < 2 ? 11 : 9);
      if (kind < 1) {
        Fetch(scope);
      } else if (kind < 4) {
        Compute(scope);
      } else if (kind < 7) {
        Move(scope);
      } else if (kind < 10) {
        ScalarOp(scope);
      } else {
        Branch(scope);
      }
    }
  }

  // Lets the newest tile and scalar of a block reach the outputs, so that a fault shows.
  void Publish(const Scope& scope, size_t old_tiles, size_t old_scalars) {
    if (scope.tiles.size() > old_tiles && dice_.Percent(90)) {
      Line("copy ", Written(scope.tiles.back()), " -> ", Sink(scope, scope.tiles.back().rows));
    }
    if (scope.scalars.size() > std::max<size_t>(old_scalars, 1) && dice_.Percent(50)) {
      Line("store ", scope.scalars.back(), " -> %c[", InShare(scope.share, scope, scope.row, "1"),
           ", ", scope.share.column ? scope.column : m_ + " + 2", ", 0]");
    }
  }

  Dice dice_;
  const Flavor& flavor_;
  const bool forks_;
  const std::string fast_pool_;
  const std::string main_pool_;
  bool uses_data_ = false;
  std::string n_;
  std::string m_;
  std::string text_;
  int indent_ = 0;
  int names_ = 0;
};

}  // namespace

Program Generate(uint64_t seed, const Flavor& flavor) { return Generator(seed, flavor).Run(); }

}  // namespace sluice::random_programs
