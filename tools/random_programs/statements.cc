#include "tools/random_programs/statements.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace sluice::random_programs {
namespace {

using absl::StrCat;

// Moves the start of these rows into the share.
std::string InShare(const Share& share, const Scope& scope, const std::string& start,
                    const std::string& rows) {
  if (!share.parity.empty()) return StrCat("(", start, ") / 2 * 2 + ", share.parity);
  const bool stops_at_edge =
      start == scope.row && rows == scope.rows && !absl::ascii_isdigit(rows[0]);
  if (share.band == 0 || start == share.first_row || stops_at_edge) return start;
  const std::string low = start.ends_with("mod 5") ? StrCat(share.first_row, " + ", start) : start;
  return StrCat("min(", low, ", ", share.first_row, " + ", share.band - 4, ")");
}

std::string Written(const Tile& tile) { return StrCat(tile.view, "[0 +: ", tile.rows, "]"); }

}  // namespace

std::string StatementWriter::Scalar(const Scope& scope) {
  const std::vector<std::string>& all = scope.scalars;
  return dice_.Percent(40) ? all.back() : dice_.OneOf(all);
}

std::string StatementWriter::Condition(const Scope& scope) {
  const std::string value = Scalar(scope);
  const int64_t number = dice_.Between(2, 4);
  return dice_.OneOf<std::string>(
      {StrCat(value, " mod ", number, " == 0"), StrCat(value, " mod ", number, " != 1"),
       StrCat(value, " >= ", number), StrCat(scope.row, " + 2 < ", setting_.n)});
}

// Mostly near the loop's own rows, so that iterations meet at small distances.
std::string StatementWriter::Rows(const Scope& scope, const std::string& array,
                                  const std::string& rows) {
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

std::string StatementWriter::Source(const Scope& scope, const std::string& rows) {
  return Rows(scope, dice_.Percent(78) ? "%a" : dice_.Percent(80) ? "%b" : "%c", rows);
}

std::string StatementWriter::Sink(const Scope& scope, const std::string& rows) {
  return Rows(scope, dice_.Percent(75) ? "%c" : "%b", rows);
}

Tile StatementWriter::NewTile(const std::string& rows, bool in_middle_pool,
                              const std::string& clause) {
  const std::string name = text_.NewName("t");
  text_.Line(name, " = alloc i8[4, ", flavor_.row_bytes, "] ",
             in_middle_pool ? flavor_.middle_pool : setting_.fast_pool, clause);
  return {name, name, rows};
}

Tile StatementWriter::Fetch(Scope& scope) {
  Tile tile = NewTile(scope.rows, dice_.Percent(12));
  std::string source = Source(scope, tile.rows);
  // No kernel takes a swizzled tile, so it is copied on.
  if (flavor_.has_grids && dice_.Percent(15)) {
    const Tile swizzled = NewTile(tile.rows, false, StrCat(" swizzle ", 32 << dice_.Between(0, 2)));
    text_.Line("copy ", source, " -> ", Written(swizzled));
    source = Written(swizzled);
  }
  text_.Line("copy ", source, " -> ", Written(tile));
  return scope.tiles.emplace_back(tile);
}

Tile StatementWriter::AnyTile(Scope& scope) {
  if (!scope.rings.empty() && dice_.Percent(20)) {
    Tile slot = dice_.OneOf(scope.rings);
    absl::StrAppend(&slot.view, "[(", scope.row, " + ", dice_.Between(0, 2), ") mod 3]");
    return slot;
  }
  if (scope.tiles.empty()) return Fetch(scope);
  return dice_.Percent(55) ? scope.tiles.back() : dice_.OneOf(scope.tiles);
}

// Some of the written rows, and how many.
Tile StatementWriter::PartOf(const Tile& tile, const Scope& scope) {
  if (tile.rows != kAllRows || dice_.Percent(50)) return {tile.buffer, Written(tile), tile.rows};
  return dice_.OneOf<Tile>({{tile.buffer, StrCat(tile.view, "[0 +: ", scope.rows, "]"), scope.rows},
                            {tile.buffer, tile.view + "[0 +: 2]", "2"},
                            {tile.buffer, tile.view + "[2 +: 2]", "2"},
                            {tile.buffer, tile.view + "[1 +: 2 by 2]", "2"}});
}

void StatementWriter::LastingBuffers(Scope& scope) {
  while (dice_.Percent(35)) {
    scope.tiles.push_back(NewTile(kAllRows));
    text_.Line("fill ", dice_.Between(0, 99), " -> ", scope.tiles.back().view);
  }
  if (dice_.Percent(12)) {
    const std::string ring = text_.NewName("ring");
    text_.Line(ring, " = alloc i8[3, 4, ", flavor_.row_bytes, "] ", setting_.fast_pool);
    text_.Line("fill 1 -> ", ring);
    scope.rings.push_back({ring, ring, kAllRows});
  }
}

void StatementWriter::Compute(Scope& scope) {
  const Tile first = AnyTile(scope);
  const Tile second = AnyTile(scope);
  const int64_t kind = dice_.Between(0, 9);
  if (kind < 2 && first.buffer != second.buffer && !second.shared) {
    text_.Line("call @update(", PartOf(first, scope).view, ", ", PartOf(second, scope).view, ")");
  } else if (kind == 2 && !first.shared) {
    const Tile part = PartOf(first, scope);
    text_.Line("call @map(", part.view, ", ", part.view, ", ", Scalar(scope), ")");
  } else if (kind == 3 && first.view == first.buffer && !first.shared) {
    text_.Line("call @words((", first.buffer, " as i32[", flavor_.row_bytes, "])[0 +: (",
               first.rows, ") * ", flavor_.row_bytes / 4, "])");
  } else {
    const Tile result = NewTile(scope.rows);
    if (kind < 7) {
      text_.Line("call @mix(", Written(first), ", ", Written(second), ", ", Written(result), ")");
    } else {
      text_.Line("call @map(", dice_.Percent(15) ? Source(scope, "2") : PartOf(first, scope).view,
                 ", ", Written(result), ", ", Scalar(scope), ")");
    }
    scope.tiles.push_back(result);
  }
}

void StatementWriter::Move(Scope& scope) {
  const int64_t kind = dice_.Between(0, 9);
  if (kind == 0) return text_.Line("copy ", Rows(scope, "%a", "2"), " -> ", Sink(scope, "2"));
  if (kind == 1) {
    const Tile tile = scope.tiles.emplace_back(NewTile(kAllRows));
    text_.Line("fill ", Scalar(scope), " -> ", tile.view);
    text_.Open("if ", Condition(scope));
    text_.Line("copy ", Source(scope, "2"), " -> ", tile.view, "[1 +: 2]");
    return text_.Close();
  }
  const Tile tile = AnyTile(scope);
  const Tile part = PartOf(tile, scope);
  if (kind < 5 && !tile.shared)
    return text_.Line("copy ", Source(scope, part.rows), " -> ", part.view);
  if (kind < 8) return text_.Line("copy ", part.view, " -> ", Sink(scope, part.rows));
  const Tile copy = NewTile(part.rows, dice_.Percent(25));
  text_.Line("copy ", part.view, " -> ", Written(copy));
  scope.tiles.push_back(copy);
}

void StatementWriter::ScalarOp(Scope& scope) {
  const int64_t kind = dice_.Between(0, setting_.uses_data ? 9 : 3);
  if (kind == 0) {
    const std::string value = Scalar(scope);
    const Tile tile = AnyTile(scope);
    return text_.Line("store ", value, " -> ", tile.shared ? Fetch(scope).view : tile.view,
                      "[0, 1]");
  }
  if (kind == 1) return text_.Line("store ", Scalar(scope), " -> ", Sink(scope, "1"), "[0, 2]");
  const std::string name = text_.NewName("v");
  if (kind < 4) {
    text_.Line(name, " = let (", Scalar(scope), " * 3 + ", Scalar(scope), ") mod 11");
  } else if (kind < 7) {
    text_.Line(name, " = load %index[", scope.row, "]");
  } else if (kind < 9) {
    text_.Line(name, " = load ", kind == 7 ? AnyTile(scope).view : Source(scope, "1"), "[0, 2]");
  } else {
    const Tile part = PartOf(AnyTile(scope), scope);
    const Tile scratch = NewTile("0");
    text_.Line(name, " = call @reduce(", part.view, ", ", scratch.view, "[0])");
  }
  scope.scalars.push_back(name);
}

void StatementWriter::Branch(Scope& scope) {
  const std::string result = dice_.Percent(30) ? text_.NewName("v") : "";
  text_.Open(result, result.empty() ? "if " : " = if ", Condition(scope));
  for (int64_t left = !result.empty() || dice_.Percent(30) ? 2 : 1; left > 0; --left) {
    Scope inner = scope;
    ++inner.branches;
    Statements(inner, dice_.Between(1, 2));
    Publish(inner, scope.tiles.size(), scope.scalars.size());
    if (!result.empty()) text_.Line("yield ", Scalar(inner));
    if (left == 2) text_.Else();
  }
  text_.Close();
  if (!result.empty()) scope.scalars.push_back(result);
}

void StatementWriter::Statements(Scope& scope, int64_t count) {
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

void StatementWriter::Publish(const Scope& scope, size_t old_tiles, size_t old_scalars) {
  if (scope.tiles.size() > old_tiles && dice_.Percent(90)) {
    text_.Line("copy ", Written(scope.tiles.back()), " -> ", Sink(scope, scope.tiles.back().rows));
  }
  if (scope.scalars.size() > std::max<size_t>(old_scalars, 1) && dice_.Percent(50)) {
    text_.Line("store ", scope.scalars.back(), " -> %c[",
               InShare(scope.share, scope, scope.row, "1"), ", ",
               scope.share.column ? scope.column : setting_.m + " + 2", ", 0]");
  }
}

}  // namespace sluice::random_programs
