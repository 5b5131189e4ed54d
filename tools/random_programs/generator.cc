#include "tools/random_programs/generator.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "tools/random_programs/dice.h"
#include "tools/random_programs/program_text.h"
#include "tools/random_programs/statements.h"

namespace sluice::random_programs {
namespace {

using absl::StrCat;

constexpr int64_t kMaxDepth = 5;
constexpr int64_t kMostThreads = 4;

// kernels.c defines these.
constexpr char kExterns[] =
    R"(extern @map(in i8[?, $0] strided, out i8[?, $0] strided inplace(0), index) {cycles = $1}
extern @mix(in i8[?, $0] align $0 overread $0, in i8[?, $0], out i8[?, $0] align $0) {cycles = $2}
extern @update(in i8[?, $0] strided, inout i8[?, $0] strided) {cycles = $2}
extern @reduce(in i8[?, $0] strided, scratch i8[$0]) -> index {cycles = $1}
extern @words(inout i32[?]) {cycles = $1}
)";

Setting RandomSetting(const Flavor& flavor, Dice& dice) {
  Setting setting = {.fast_pool = flavor.has_grids ? "shared" : "vtcm",
                     .main_pool = flavor.has_grids ? "global" : "ddr",
                     .sized_at_run_time = dice.Percent(25),
                     .uses_data = dice.Percent(35)};
  setting.n =
      setting.sized_at_run_time ? "%n" : StrCat(dice.Between(0, dice.Percent(70) ? 12 : 30));
  setting.m = setting.sized_at_run_time && dice.Percent(60) ? "%m" : StrCat(dice.Between(0, 7));
  return setting;
}

// Writes the function and its loops.
class Generator {
 public:
  Generator(uint64_t seed, const Flavor& flavor)
      : dice_(seed),
        flavor_(flavor),
        forks_(seed % 5 < 2),
        setting_(RandomSetting(flavor, dice_)),
        writer_(flavor, setting_, dice_, text_) {}

  Program Run() {
    const int64_t light = dice_.Between(1, 100) * flavor_.row_bytes;
    const std::string externs = absl::Substitute(kExterns, flavor_.row_bytes, light, 4 * light);
    const std::string array = StrCat("i8[", setting_.n, " + 12, ", setting_.m, " + 3, ",
                                     flavor_.row_bytes, "] ", setting_.main_pool);
    text_.Open("func @random(", setting_.sized_at_run_time ? "%n: index, %m: index, " : "",
               "in %index: u8[", setting_.n, " + 12] ", setting_.main_pool, ", in %a: ", array,
               ", inout %b: ", array, ", inout %c: ", array, ")");
    if (setting_.sized_at_run_time) text_.Line("abort_if %n < 0 || %m < 0");
    Scope scope;
    if (flavor_.has_grids) {
      for (int64_t grids = dice_.Percent(75) ? 1 : 2; grids > 0; --grids) Grid(scope);
    } else {
      Sequence(scope);
    }
    text_.Close();
    Program program{externs + text_.str(), {{}}};
    if (setting_.sized_at_run_time) {
      program.runs = {{dice_.Between(0, 3), dice_.Between(0, 7)},
                      {dice_.Between(1, 2 * kMaxDepth + 2), dice_.Between(0, 3)},
                      {dice_.Between(4, 30), dice_.Between(1, 2 * kMaxDepth + 1)}};
    }
    program.threads = dice_.Between(1, kMostThreads);
    return program;
  }

 private:
  void Sequence(Scope& scope) {
    const size_t old_tiles = scope.tiles.size();
    for (int64_t loops = dice_.Percent(90) ? 1 : 2; loops > 0; --loops) {
      writer_.LastingBuffers(scope);
      writer_.Statements(scope, dice_.Between(0, 2));
      if (forks_ && dice_.Percent(75)) {
        Parallel(scope);
      } else {
        Loop(scope);
      }
    }
    writer_.Statements(scope, dice_.Between(0, 2));
    writer_.Publish(scope, old_tiles, 0);
  }

  // Of many blocks, or of one. The host may launch it more than once.
  void Grid(Scope& scope) {
    const bool repeats = dice_.Percent(10);
    if (repeats) text_.Open("for ", text_.NewName("round"), " = 0 to 2");
    Scope inner = scope;
    const std::string attributes = StrCat(" {threads = ", 32 * dice_.Between(1, 3), "}");
    if (dice_.Percent(60)) {
      Parallel(repeats ? inner : scope, attributes);
    } else {
      text_.Open("parallel ", text_.NewName("only"), " = 0 to 1", attributes);
      Sequence(inner);
      text_.Close();
    }
    if (repeats) text_.Close();
  }

  // Sets the inner scope's rows or column, and gives the loop's range.
  std::string Range(const std::string& index, Scope& inner) {
    if (inner.has_row_loop) {
      return inner.has_column_loop ? StrCat("0 to ", dice_.Between(1, 3)) : Columns(index, inner);
    }
    const Share& share = inner.share;
    const std::string& first = share.first_row;
    const std::string end = share.band == 0
                                ? setting_.n
                                : StrCat("min(", first, " + ", share.band, ", ", setting_.n, ")");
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
    return dice_.OneOf<std::string>({"0 to " + setting_.m, "0 to " + setting_.m, "0 to 2",
                                     setting_.m + " to 0 step -1",
                                     StrCat("0 to min(", inner.row, ", ", setting_.m, ")")});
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
    inner.rows =
        dice_.Percent(50) ? kAllRows : StrCat("min(4, ", setting_.n, " - ", inner.row, ")");
    if (counts_bands)
      return StrCat("0 to (", setting_.n, " + ", share.band - 1, ") / ", share.band);
    return dice_.Percent(20) ? StrCat(setting_.n, " - 1 to -1 step ", -share.band)
                             : StrCat("0 to ", setting_.n, " step ", share.band);
  }

  void Parallel(Scope& scope, const std::string& grid_attributes = "") {
    Scope inner = scope;
    ++inner.loops;
    for (Tile& tile : inner.tiles) tile.shared = true;
    for (Tile& ring : inner.rings) ring.shared = true;
    inner.task = text_.NewName("p");
    inner.scalars.push_back(inner.task);
    const std::string range = Divide(inner.task, inner);
    // Each iteration may have a tile of a buffer that outlasts the loop.
    const std::string pair = range == "0 to 2" && dice_.Percent(60) ? text_.NewName("pair") : "";
    const bool is_guarded = pair.empty() && dice_.Percent(12);
    if (!pair.empty())
      text_.Line(pair, " = alloc i8[2, 4, ", flavor_.row_bytes, "] ",
                 grid_attributes.empty() ? setting_.fast_pool : setting_.main_pool);
    if (is_guarded) text_.Open("if ", writer_.Condition(scope));
    text_.Open("parallel ", inner.task, " = ", range, grid_attributes);
    if (!pair.empty()) {
      inner.tiles.push_back({pair, StrCat(pair, "[", inner.task, "]"), kAllRows});
      text_.Line("copy ", writer_.Source(inner, kAllRows), " -> ", inner.tiles.back().view);
    }
    writer_.LastingBuffers(inner);
    if (inner.loops < 3 && dice_.Percent(inner.loops == 1 ? 65 : 35)) {
      writer_.Statements(inner, dice_.Between(0, 1));
      InnerLoop(inner);
      writer_.Statements(inner, dice_.Between(0, 1));
    } else {
      Body(inner);
    }
    writer_.Publish(inner, scope.tiles.size(), scope.scalars.size() + 1);
    text_.Close();
    if (is_guarded) text_.Close();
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
    const std::string index = text_.NewName("i");
    const std::string range = Range(index, inner);
    std::vector<std::string> results, carried, firsts;
    while (carried.size() < 3 && dice_.Percent(30)) {
      results.push_back(text_.NewName("v"));
      carried.push_back(text_.NewName("s"));
      firsts.push_back(StrCat(carried.back(), " = ", writer_.Scalar(scope)));
    }
    text_.Open(
        absl::StrJoin(results, ", "), results.empty() ? "for " : " = for ", index, " = ", range,
        carried.empty() ? "" : StrCat(" carry(", absl::StrJoin(firsts, ", "), ")"),
        dice_.Percent(75) ? StrCat(" {num_stages = ", dice_.Between(2, kMaxDepth), "}") : "");
    if (inner.rows.starts_with("min") && dice_.Percent(50)) {
      const std::string rows = text_.NewName("rows");
      text_.Line(rows, " = let ", inner.rows);
      inner.rows = rows;
    }
    inner.scalars.insert(inner.scalars.end(), carried.begin(), carried.end());
    inner.scalars.push_back(index);
    Body(inner);
    writer_.Publish(inner, scope.tiles.size(), scope.scalars.size() + carried.size() + 1);
    if (inner.tiles.size() > scope.tiles.size() && dice_.Percent(15)) {
      text_.Line("free ", inner.tiles.back().buffer);
    }
    std::vector<std::string> yields;
    for (const std::string& value : carried) {
      yields.push_back(
          dice_.OneOf<std::string>({StrCat("(", value, " + ", writer_.Scalar(inner), ") mod 7"),
                                    StrCat("(", value, " + 1) mod 3"), value + " + 1",
                                    writer_.Scalar(inner), dice_.OneOf(carried)}));
    }
    if (!yields.empty()) text_.Line("yield ", absl::StrJoin(yields, ", "));
    text_.Close();
    scope.scalars.insert(scope.scalars.end(), results.begin(), results.end());
  }

  void Body(Scope& scope) {
    if (dice_.Percent(25)) writer_.ScalarOp(scope);
    if (dice_.Percent(85)) writer_.Fetch(scope);
    writer_.Statements(scope, dice_.Between(0, 2));
    const bool owes_fork = forks_ && scope.task.empty();
    if (scope.loops < 3 && dice_.Percent(owes_fork ? 85 : scope.loops == 1 ? 20 : 6)) {
      InnerLoop(scope);
    }
    if (dice_.Percent(85)) writer_.Compute(scope);
    writer_.Statements(scope, dice_.Between(0, 2));
    if (dice_.Percent(3) && !flavor_.has_grids)
      text_.Line("abort_if ", writer_.Scalar(scope), " == 1000");
    if (!scope.task.empty() && flavor_.may_abort && dice_.Percent(10)) {
      text_.Line("abort_if (", writer_.Scalar(scope), " mod 5 == 2) * (", scope.task, " + 1)");
    }
  }

  Dice dice_;
  const Flavor& flavor_;
  const bool forks_;
  const Setting setting_;
  ProgramText text_;
  StatementWriter writer_;
};

}  // namespace

Program Generate(uint64_t seed, const Flavor& flavor) { return Generator(seed, flavor).Run(); }

}  // namespace sluice::random_programs
