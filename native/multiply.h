// The register-tile product that every kernel is made of, and its blocking for the caches.
//
// The left operand is read through offsets, one element at a time, so it may be an image's
// windows or a transpose without any copy. The right operand and the result lie along the lanes.
#pragma once

#include "matrix.h"

constexpr int kTileRows = 6;
#if LANES == 16 || defined(__aarch64__)
constexpr int kTileVectors = 4;  // of 32 registers
#else
constexpr int kTileVectors = 2;  // of 16
#endif
constexpr Index kPanel = kTileVectors * kLanes;
// A block of the right operand stays in the second cache while strips of the left one pass it.
constexpr Index kBlockDepth = 256, kBlockWidth = 256;

// A few rows of the left operand and of the result, and a block of the right operand.
struct Strip {
  const float* a[kTileRows];
  float* c[kTileRows];
  const Index* steps;  // of a's columns
  const float* b;
  Index b_row, b_panel, c_column, depth, width;
  bool add;
};

__attribute__((noinline)) inline void store_elements(const Strip& s, const float* sums, Index rows,
                                                     Index first) {
  const Index count = std::min(kPanel, s.width - first), step = s.c_column;
  for (Index i = 0; i < rows; i++) {
    float* c = s.c[i] + first * step;
    const float* row = sums + i * kPanel;
    if (step == 1 && !s.add) {
      copy_run(c, row, count);
    } else {
      for (Index j = 0; j < count; j++) c[j * step] = s.add ? c[j * step] + row[j] : row[j];
    }
  }
}

template <int kRows, int kVectors>
INLINE void multiply_tile(const Strip& s, const float* b, Index first) {
  Vector sums[kRows][kVectors] = {};
  const float* a[kRows];
  UNROLL
  for (int i = 0; i < kRows; i++) {
    a[i] = s.a[i];
    __builtin_prefetch(s.c[i] + first, 1);
  }
  const Index b_row = s.b_row;
  UNROLL_TWICE
  for (const Index *k = s.steps, *end = k + s.depth; k < end; k++) {
    Vector right[kVectors];
    UNROLL
    for (int j = 0; j < kVectors; j++) right[j] = load(b + j * kLanes);
    UNROLL
    for (int i = 0; i < kRows; i++) {
      const float left = a[i][*k];
      UNROLL
      for (int j = 0; j < kVectors; j++) sums[i][j] += left * right[j];
    }
    b += b_row;
  }
  if (s.c_column != 1 || first + kVectors * kLanes > s.width) {
    float spilled[kRows * kPanel];
    UNROLL
    for (int i = 0; i < kRows; i++) {
      UNROLL
      for (int j = 0; j < kVectors; j++) store(spilled + i * kPanel + j * kLanes, sums[i][j]);
    }
    return store_elements(s, spilled, kRows, first);
  }
  const bool add = s.add;
  UNROLL
  for (int i = 0; i < kRows; i++) {
    float* c = s.c[i] + first;
    UNROLL
    for (int j = 0; j < kVectors; j++) {
      store(c + j * kLanes, add ? load(c + j * kLanes) + sums[i][j] : sums[i][j]);
    }
  }
}

template <int kRows, int kVectors = kTileVectors>
void multiply_strip(const Strip& s, Index first) {
  for (; s.width - first > (kVectors - 1) * kLanes; first += kPanel) {
    multiply_tile<kRows, kVectors>(s, s.b + first / kPanel * s.b_panel, first);
  }
  if constexpr (kVectors > 1) {
    if (first < s.width) multiply_strip<kRows, kVectors - 1>(s, first);
  }
}

// Lays a block out as panels, each as wide as a tile.
inline void pack_panels(float* to, Matrix b, Index depth, Index width) {
  const Index whole = width / kPanel * kPanel;
  if (b.columns.stride == 1) {
    for (Index k = 0; k < depth; k++) {
      const float *row = b.row(k), *ahead = b.row(std::min(k + 4, depth - 1));
      for (Index j = 0; j < whole; j += kPanel) {
        __builtin_prefetch(ahead + j);
        std::memcpy(to + j * depth + k * kPanel, row + j, sizeof(float) * kPanel);
      }
    }
  } else {
    for (Index j = 0; j < whole; j += kPanel) {
      copy(to + j * depth, kPanel, b.from(0, j), depth, kPanel);
    }
  }
  if (whole < width) {
    std::fill_n(to + whole * depth, depth * kPanel, 0.f);
    copy(to + whole * depth, kPanel, b.from(0, whole), depth, width - whole);
  }
}

// Lays out rows of a transposed left operand as strips. In place, each of their columns would be
// a cache line of its own, and those lines would compete for the same few sets.
constexpr Index kPackedRows = 16 * kTileRows;
inline void pack_strips(float* to, Matrix a, Index rows, Index depth) {
  const Index whole = rows / kTileRows * kTileRows;
  for (Index k = 0; k < depth; k++) {
    const float *column = a.data + a.columns[k],
                *ahead = a.data + a.columns[std::min(k + 8, depth - 1)];
    for (Index i = 0; i < rows; i += 16) __builtin_prefetch(ahead + i);
    for (Index i = 0; i < whole; i += kTileRows) {
      std::memcpy(to + i * depth + k * kTileRows, column + i, sizeof(float) * kTileRows);
    }
    for (Index i = whole; i < rows; i++) to[whole * depth + k * kTileRows + i - whole] = column[i];
  }
}

// c = a b, or c += a b, on this thread. The columns of b and of c are at even steps.
inline void multiply(Matrix a, Matrix b, Target c, Index rows, Index columns, Index inner,
                     bool add = false) {
  static constexpr void (*kStrips[])(const Strip&, Index) = {multiply_strip<1>, multiply_strip<2>,
                                                             multiply_strip<3>, multiply_strip<4>,
                                                             multiply_strip<5>, multiply_strip<6>};
  const bool is_near = b.rows.stride <= 128 || rows <= kTileRows;
  const bool packs_b = b.columns.stride != 1 || b.rows.offsets || columns % kLanes || !is_near;
  const bool packs_a = a.rows.stride == 1 && a.columns.stride > 96;
  const Split depths = Split::of_about(kBlockDepth, inner, 16);
  const Split widths = Split::of_about(kBlockWidth, columns, kPanel);
  for (Index block = 0; block < widths.count * depths.count; block++) {
    const Range n = widths[block / depths.count], k = depths[block % depths.count];
    const Matrix left = a.from(0, k.start), right = b.from(k.start, n.start);
    Scratch scratch;
    Strip s{{},
            {},
            left.columns.offsets,
            right.data,
            right.rows.stride,
            kPanel,
            c.columns.stride,
            k.size,
            n.size,
            add || k.start > 0};
    if (packs_b) {
      float* panels = scratch.take(k.size * round_up(n.size, kPanel));
      pack_panels(panels, right, k.size, n.size);
      s.b = panels, s.b_row = kPanel, s.b_panel = k.size * kPanel;
    }
    if (!s.steps) {
      Index *steps = scratch.take<Index>(k.size), step = packs_a ? kTileRows : a.columns.stride;
      for (Index i = 0; i < k.size; i++) steps[i] = i * step;
      s.steps = steps;
    }
    float* strips = packs_a ? scratch.take(kPackedRows * k.size) : nullptr;
    for (Index m = 0, count; m < rows; m += count) {
      count = std::min<Index>(kTileRows, rows - m);
      if (packs_a && m % kPackedRows == 0) {
        pack_strips(strips, left.from(m, 0), std::min(kPackedRows, rows - m), k.size);
      }
      // A tile of one or two rows would wait for its own sums.
      if (!packs_a && rows - m > kTileRows && rows - m <= kTileRows + 2) count = 4;
      for (Index i = 0; i < count; i++) {
        s.a[i] = packs_a ? strips + m % kPackedRows * k.size + i : left.row(m + i);
        s.c[i] = c.row(m + i) + n.start * s.c_column;
      }
      kStrips[count - 1](s, 0);
    }
  }
}

// The same for each lane apart: c[i, j] = the sum over k of a[i, k][j] * b[k, j]. The elements of
// a and the rows of b are runs that can be read up to a whole vector, and c's columns are adjacent.
inline void multiply_lanes(Matrix a, Matrix b, Target c, Index rows, Index columns, Index inner,
                           bool add = false) {
  constexpr int kRows = 9;  // the taps of the commonest kernel
  for (Index m = 0; m < rows; m += kRows) {
    const float* left[kRows];
    UNROLL
    for (int i = 0; i < kRows; i++) left[i] = a.row(std::min(m + i, rows - 1));
    for (Index j = 0; j < columns; j += kLanes) {
      Vector sums[kRows] = {};
      for (Index k = 0; k < inner; k++) {
        const Vector right = load(b.data + k * b.rows.stride + j);
        Index at = a.columns.offsets[k] + j;
        asm("" : "+r"(at));  // or the compiler keeps a second set of pointers, and spills them
        UNROLL
        for (int i = 0; i < kRows; i++) sums[i] += load(left[i] + at) * right;
      }
      UNROLL
      for (int i = 0; i < kRows; i++) {
        if (m + i >= rows) break;
        float* to = c.row(m + i) + j;
        if (j + kLanes <= columns) {
          store(to, add ? load(to) + sums[i] : sums[i]);
        } else {
          float last[kLanes];
          store(last, sums[i]);
          for (Index l = 0; l < columns - j; l++) to[l] = add ? to[l] + last[l] : last[l];
        }
      }
    }
  }
}
