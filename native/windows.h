// A convolution's geometry, and the boxes of an image that a task works on.
#pragma once

#include "matrix.h"

using Point = std::array<Index, 4>;  // image, depth, height, width

inline Index volume(const Point& p) { return p[0] * p[1] * p[2] * p[3]; }

inline Index dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

inline Point times(const Point& a, const Point& b) {
  return {a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]};
}

inline Point strides_of(const Point& size, Index pixel) {
  return {size[1] * size[2] * size[3] * pixel, size[2] * size[3] * pixel, size[3] * pixel, pixel};
}

// The shape of a stack of batches of images, with the channels last.
struct Images {
  Index stack;
  Point size;
  Index channels;  // of one group
  Index pixel;     // the channels of all groups

  Point strides() const { return strides_of(size, pixel); }
  // An operand that is not stacked serves every member.
  Index start(Index member) const { return member % stack * volume(size) * pixel; }
};

// Tap t of window o reads the input at o * stride + t * dilation - before. The weights are
// [stack, groups, outputs, inputs, taps], as in PyTorch.
struct Convolution {
  Index stack, groups;
  Images input, output;
  Point kernel, stride, dilation, before;

  explicit Convolution(Call& call) : stack(call.next()), groups(call.next()) {
    for (Images* images : {&input, &output}) {
      images->stack = call.next(), images->channels = call.next();
      images->pixel = groups * images->channels;
    }
    for (Point* point : {&input.size, &output.size, &kernel, &stride, &dilation, &before}) {
      for (Index& x : *point) x = call.next();
    }
  }

  Index taps() const { return volume(kernel); }
  Index filter() const { return input.channels * taps(); }
  Index weights() const { return output.pixel * filter(); }
  bool is_depthwise() const { return groups > 1 && input.channels == 1 && output.channels == 1; }

  double work() const {
    double lanes = is_depthwise() ? 4 : 1;
    return lanes * stack * volume(output.size) * (weights() + 8 * output.pixel);
  }
};

// A grid of results, each a sum over the same taps. Result q lies at first + q * step, and a tap
// reads the source at q * pace + its shift.
struct Pass {
  Point count, first{}, step{1, 1, 1, 1}, pace{1, 1, 1, 1};
  std::vector<Index> taps;
  std::vector<Point> shifts;
};

inline Point point_at(Index number, const Point& size) {
  Point point;
  for (int axis = 3; axis >= 0; axis--) point[axis] = take_digit(number, size[axis]);
  return point;
}

inline Pass forward_pass(const Convolution& conv) {
  Pass pass;
  pass.count = conv.output.size, pass.pace = conv.stride;
  for (Index tap = 0; tap < conv.taps(); tap++) {
    Point shift = times(point_at(tap, conv.kernel), conv.dilation);
    for (int axis = 0; axis < 4; axis++) shift[axis] -= conv.before[axis];
    pass.taps.push_back(tap), pass.shifts.push_back(shift);
  }
  return pass;
}

// The input's gradient. Inputs that are a stride apart were read by the same taps, so each such
// phase is a pass over the output, and no zeros are multiplied.
inline std::vector<Pass> backward_passes(const Convolution& conv) {
  const Pass forward = forward_pass(conv);
  Point phases;
  for (int axis = 0; axis < 4; axis++)
    phases[axis] = std::min(conv.stride[axis], conv.input.size[axis]);
  std::vector<Pass> passes(volume(phases));
  for (Index phase = 0; phase < volume(phases); phase++) {
    Pass& pass = passes[phase];
    pass.first = point_at(phase, phases), pass.step = conv.stride;
    for (int axis = 0; axis < 4; axis++) {
      pass.count[axis] = ceil_div(conv.input.size[axis] - pass.first[axis], conv.stride[axis]);
    }
    for (Index tap : forward.taps) {
      Point shift;
      bool reads = true;
      for (int axis = 0; axis < 4; axis++) {
        Index distance = pass.first[axis] - forward.shifts[tap][axis];
        shift[axis] = distance / conv.stride[axis], reads &= distance % conv.stride[axis] == 0;
      }
      if (reads) pass.taps.push_back(tap), pass.shifts.push_back(shift);
    }
  }
  return passes;
}

struct Box {
  Point start, size;
};

// A grid cut into boxes of about `points`. Each is a run of the grid in its own order.
struct Boxes {
  Point grid;
  int axis = 3;  // the one that is cut
  Split cuts;
  Index count;

  Boxes(const Point& grid, Index points) : grid(grid) {
    for (; axis > 0 && grid[axis] <= points; axis--) points /= grid[axis];
    cuts = Split::of_about(points, grid[axis]), count = cuts.count;
    for (int outer = 0; outer < axis; outer++) count *= grid[outer];
  }

  Box operator[](Index number) const {
    Box box{{}, grid};
    Range cut = cuts[take_digit(number, cuts.count)];
    box.start[axis] = cut.start, box.size[axis] = cut.size;
    for (int outer = axis - 1; outer >= 0; outer--) {
      box.start[outer] = take_digit(number, grid[outer]), box.size[outer] = 1;
    }
    return box;
  }
};

// Copies some channels of a box into pixels that are `pixel` apart, with zeros outside the image.
inline void copy_box(float* to, Index pixel, const float* from, const Images& images,
                     const Box& box, Index channels) {
  const Point strides = images.strides();
  const Index width = box.size[3], left = std::clamp<Index>(-box.start[3], 0, width);
  const Index right = std::clamp<Index>(images.size[3] - box.start[3], left, width);
  Point at{0, 0, 0, box.start[3] + left};
  for (at[0] = box.start[0]; at[0] < box.start[0] + box.size[0]; at[0]++) {
    for (at[1] = box.start[1]; at[1] < box.start[1] + box.size[1]; at[1]++) {
      for (at[2] = box.start[2]; at[2] < box.start[2] + box.size[2]; at[2]++, to += width * pixel) {
        if (at[1] < 0 || at[1] >= images.size[1] || at[2] < 0 || at[2] >= images.size[2]) {
          std::fill_n(to, width * pixel, 0.f);
          continue;
        }
        std::fill_n(to, left * pixel, 0.f);
        std::fill_n(to + right * pixel, (width - right) * pixel, 0.f);
        const float* line = from + dot(at, strides);
        if (pixel == channels && pixel == images.pixel) {
          copy_run(to + left * pixel, line, (right - left) * pixel);
        } else {
          for (Index i = left; i < right; i++, line += images.pixel) {
            copy_run(to + i * pixel, line, channels);
          }
        }
      }
    }
  }
}

// The windows of a box of results, as a matrix with a row for each and a column for each tap.
// Each element is a run of `channels`, which can be read up to a multiple of `unit`.
inline Matrix read_windows(Scratch& scratch, const float* source, const Images& images,
                           const Pass& pass, const Box& box, Index channels, Index unit) {
  Box reach;
  Point lowest;
  bool is_inside = true;
  for (int axis = 0; axis < 4; axis++) {
    Index low = pass.shifts[0][axis], high = low;
    for (const Point& shift : pass.shifts) {
      low = std::min(low, shift[axis]), high = std::max(high, shift[axis]);
    }
    lowest[axis] = low, reach.start[axis] = box.start[axis] * pass.pace[axis] + low;
    reach.size[axis] = (box.size[axis] - 1) * pass.pace[axis] + high - low + 1;
    is_inside &=
        reach.start[axis] >= 0 && reach.start[axis] + reach.size[axis] <= images.size[axis];
  }
  // Pixels that are a large power of two apart would compete for the same sets of the cache.
  Point strides = images.strides();
  if (is_inside && channels % unit == 0 && images.pixel % 128) {
    source += dot(reach.start, strides);
  } else {
    const Index pixel = round_up(channels, unit) + (channels % 64 ? 0 : 16);
    float* padded = scratch.take(volume(reach.size) * pixel);
    if (channels % unit) std::fill_n(padded, volume(reach.size) * pixel, 0.f);
    copy_box(padded, pixel, source, images, reach, channels);
    source = padded, strides = strides_of(reach.size, pixel);
  }
  Index* taps = scratch.take<Index>(pass.taps.size());
  for (size_t i = 0; i < pass.taps.size(); i++) {
    taps[i] = dot(pass.shifts[i], strides) - dot(lowest, strides);
  }
  return {source, grid_offsets(scratch, box.size.data(), times(strides, pass.pace).data(), 4),
          taps};
}

// For each of `channels` that are `stride` apart, all the offsets of `taps`.
inline const Index* each_tap(Scratch& scratch, Index channels, Index stride, const Index* taps,
                             Index count) {
  Index* offsets = scratch.take<Index>(channels * count);
  for (Index c = 0; c < channels; c++) {
    for (Index t = 0; t < count; t++) offsets[c * count + t] = c * stride + taps[t];
  }
  return offsets;
}
