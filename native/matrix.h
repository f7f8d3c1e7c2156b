// Matrices that are read in place, wherever their elements lie.
#pragma once

#include <array>

#include "runtime.h"

// Where the rows or the columns of a matrix begin: at even steps, or as listed.
struct Axis {
  Index stride = 0;
  const Index* offsets = nullptr;

  Axis(Index stride) : stride(stride) {}
  Axis(const Index* offsets) : offsets(offsets) {}
  Index operator[](Index i) const { return offsets ? offsets[i] : i * stride; }

  bool is_run(Index first, Index count) const {
    if (!offsets) return stride == 1;
    for (Index i = 1; i < count; i++) {
      if (offsets[first + i] != offsets[first] + i) return false;
    }
    return true;
  }
};

template <class T>
struct View {
  T* data;
  Axis rows, columns = Index{1};

  T* row(Index i) const { return data + rows[i]; }
  View transposed() const { return {data, columns, rows}; }
  operator View<const T>() const { return {data, rows, columns}; }

  View from(Index row, Index column) const {
    View part = *this;
    part.skip(part.rows, row), part.skip(part.columns, column);
    return part;
  }

 private:
  void skip(Axis& axis, Index count) {
    if (axis.offsets) axis.offsets += count;
    data += count * axis.stride;
  }
};
using Matrix = View<const float>;
using Target = View<float>;

// Copies a matrix whose columns are at even steps into rows that are `stride` apart.
inline void copy(float* to, Index stride, Matrix from, Index rows, Index columns) {
  const Index step = from.columns.stride;
  for (Index i = 0; i < rows;) {
    if (step == 1) {
      copy_run(to + i * stride, from.row(i), columns), i++;
    } else if (columns >= kLanes && i + kLanes <= rows && from.rows.is_run(i, kLanes)) {
      for (Index next = 0; next < columns; next += kLanes) {
        Index j = std::min(next, columns - kLanes);
        const float* corner = from.row(i) + j * step;
        Vector square[kLanes];
        UNROLL
        for (int k = 0; k < kLanes; k++) square[k] = load(corner + k * step);
        transpose(square);
        UNROLL
        for (int k = 0; k < kLanes; k++) store(to + (i + k) * stride + j, square[k]);
      }
      i += kLanes;
    } else {
      const float* row = from.row(i);
      for (Index j = 0; j < columns; j++) to[i * stride + j] = row[j * step];
      i++;
    }
  }
}

// The offsets of a grid's points, the last axis fastest.
inline const Index* grid_offsets(Scratch& scratch, const Index* sizes, const Index* strides,
                                 Index rank) {
  Index total = 1, count = 1;
  for (Index axis = 0; axis < rank; axis++) total *= sizes[axis];
  Index* offsets = scratch.take<Index>(total);
  offsets[0] = 0;
  for (Index axis = rank - 1; axis >= 0; count *= sizes[axis--]) {
    for (Index i = 1; i < sizes[axis]; i++) {
      const Index shift = i * strides[axis];
      for (Index j = 0; j < count; j++) offsets[i * count + j] = offsets[j] + shift;
    }
  }
  return offsets;
}

// Axes of several arrays that count as one. The call lists their number, their sizes, and then
// their strides in each array.
struct Axes {
  Index rank, size = 1;
  const Index *sizes, *strides;

  Axes(Call& call, Index arrays) : rank(call.next()), sizes(call.sizes), strides(sizes + rank) {
    call.sizes += rank * (1 + arrays);
    for (Index axis = 0; axis < rank; axis++) size *= sizes[axis];
  }

  Index offset(Index array, Index position) const {
    Index offset = 0;
    for (Index axis = rank - 1; axis >= 0; axis--) {
      offset += take_digit(position, sizes[axis]) * strides[array * rank + axis];
    }
    return offset;
  }

  Axis in(Index array, Scratch& scratch) const {
    if (rank <= 1) return rank ? strides[array] : 1;
    return grid_offsets(scratch, sizes, strides + array * rank, rank);
  }
};
