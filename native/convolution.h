// Convolutions and their gradients as direct sums, with the windows read in place.
#pragma once

#include "product.h"
#include "windows.h"

// The output from the input, or the input's gradient from the output's: the same sums, with the
// weights' inputs and outputs exchanged.
struct Direction {
  Images source, target;
  Index source_stride, target_stride;  // of their channels, in the weights
  std::vector<Pass> passes;

  static Direction forward(const Convolution& conv) {
    return {conv.input, conv.output, conv.taps(), conv.filter(), {forward_pass(conv)}};
  }
  static Direction backward(const Convolution& conv) {
    return {conv.output, conv.input, conv.filter(), conv.taps(), backward_passes(conv)};
  }

  // A row for each channel of the source and tap of the pass, and a column for each of the target.
  Matrix filters(Scratch& scratch, const float* weights, const Pass& pass, Index channels) const {
    return {weights, each_tap(scratch, channels, source_stride, pass.taps.data(), pass.taps.size()),
            target_stride};
  }
};

constexpr Index kDepthwiseBlock = 64;

// Some channels of a box of results. The pointers are to the first channels that take part.
inline void convolve_box(const Convolution& conv, const Direction& way, const Pass& pass,
                         const Box& box, const float* source, const float* weights, float* target,
                         Index channels) {
  Scratch scratch;
  const Point strides = way.target.strides(), steps = times(strides, pass.step);
  const Target results{target + dot(pass.first, strides) + dot(box.start, steps),
                       grid_offsets(scratch, box.size.data(), steps.data(), 4)};
  const Index pixels = volume(box.size), taps = pass.taps.size(), depth = way.source.channels;
  if (!taps) {
    for (Index i = 0; i < pixels; i++) std::fill_n(results.row(i), channels, 0.f);
  } else if (conv.is_depthwise()) {
    const Index width = round_up(channels, kLanes);
    float* filters = scratch.take(taps * width);
    std::fill_n(filters, taps * width, 0.f);
    copy(filters, width, way.filters(scratch, weights, pass, 1), taps, channels);
    Matrix windows = read_windows(scratch, source, way.source, pass, box, channels, kLanes);
    multiply_lanes(windows, {filters, width}, results, pixels, channels, taps);
  } else {
    Matrix windows = read_windows(scratch, source, way.source, pass, box, depth, 1);
    windows.columns = each_tap(scratch, depth, 1, windows.columns.offsets, taps);
    Matrix filters = way.filters(scratch, weights, pass, depth);
    multiply(windows, filters, results, pixels, channels, depth * taps);
  }
}

inline void convolve_directly(Call& call, const Convolution& conv, const Direction& way,
                              const float* source, const float* weights) {
  const bool depthwise = conv.is_depthwise();
  const Index groups = depthwise ? 1 : conv.groups, passes = way.passes.size();
  const Split blocks = depthwise ? Split::of_about(2 * kDepthwiseBlock, conv.groups, 16)
                                 : Split::of_about(kBlockWidth, way.target.channels, kPanel);
  const Index others = conv.stack * groups * blocks.count * passes;
  const Point grid = way.passes[0].count;  // no pass is larger
  const Index pieces = ceil_div(volume(grid), depthwise ? 256 : 512);
  const Index shares = pieces * pieces_for(others * pieces, call.threads_for(conv.work()));
  const Boxes boxes(grid, ceil_div(volume(grid), shares));
  call.parallel(others * boxes.count, conv.work(), [&](Index task) {
    const Pass& pass = way.passes[take_digit(task, passes)];
    const Range block = blocks[take_digit(task, blocks.count)];
    const Index group = take_digit(task, groups);
    Box box = boxes[take_digit(task, boxes.count)];
    for (int axis = 0; axis < 4; axis++) {
      box.size[axis] = std::min(box.size[axis], pass.count[axis] - box.start[axis]);
    }
    if (!volume(box.size)) return;
    const Index read = depthwise ? block.start : group * way.source.channels;
    const Index filter =
        group * conv.output.channels * conv.filter() + block.start * way.target_stride;
    convolve_box(
        conv, way, pass, box, source + way.source.start(task) + read,
        weights + task * conv.weights() + filter,
        call.outputs[0] + way.target.start(task) + group * way.target.channels + block.start,
        block.size);
  });
}

// A block of the weights' gradient. The pointers are to its first channels.
struct WeightBlock {
  const float *input, *output;
  float* weights;
  Index inputs, outputs;
};

// Sums that block over the windows of some boxes.
inline void weight_gradient_of(const Convolution& conv, const Pass& pass, const WeightBlock& block,
                               const Boxes& boxes, Range some) {
  Scratch scratch;
  const Index taps = conv.taps(), rows = block.inputs * taps;
  const Index width = round_up(block.outputs, kLanes);
  float* sums = scratch.take(rows * width);
  // A tile takes adjacent channels of one tap, which share a cache line.
  const Index sizes[] = {taps, block.inputs}, strides[] = {width, taps * width};
  const Target target{sums, grid_offsets(scratch, sizes, strides, 2)};
  for (Index i = some.start; i < some.stop(); i++) {
    Scratch inner;
    const Box box = boxes[i];
    const Index pixels = volume(box.size);
    Matrix g{block.output + dot(box.start, conv.output.strides()), conv.output.pixel};
    if (conv.is_depthwise()) {
      if (block.outputs < width) {
        float* padded = inner.take(pixels * width);
        std::fill_n(padded, pixels * width, 0.f);
        copy(padded, width, g, pixels, block.outputs);
        g = {padded, width};
      }
      Matrix windows =
          read_windows(inner, block.input, conv.input, pass, box, block.outputs, kLanes);
      multiply_lanes(windows.transposed(), g, target, taps, width, pixels, i > some.start);
    } else {
      Matrix windows = read_windows(inner, block.input, conv.input, pass, box, block.inputs, 1);
      Index* columns = inner.take<Index>(rows);
      for (Index t = 0; t < taps; t++) {
        for (Index c = 0; c < block.inputs; c++)
          columns[t * block.inputs + c] = windows.columns[t] + c;
      }
      windows.columns = columns;
      multiply(windows.transposed(), g, target, rows, block.outputs, pixels, i > some.start);
    }
  }
  copy(block.weights, conv.filter(), Matrix{sums, width}.transposed(), block.outputs, rows);
}

// Cuts the weights' gradient into blocks, and `units` of windows into parts of at least `least`.
// `sum(block, range of units)` does each.
template <class Sum>
void for_weight_blocks(Call& call, const Convolution& conv, Split inputs, Split outputs,
                       Index units, Index least, Sum sum) {
  const bool depthwise = conv.is_depthwise();
  const Index groups = depthwise ? 1 : conv.groups;
  const Index blocks = conv.stack * groups * inputs.count * outputs.count;
  const Split parts = Split::into(PartialSums::count_for(blocks, units / least), units);
  const PartialSums sums(call.outputs[0], conv.stack * conv.weights(), parts.count);
  call.parallel(blocks * parts.count, conv.work(), [&](Index task) {
    const Range in = inputs[take_digit(task, inputs.count)];
    const Range out = outputs[take_digit(task, outputs.count)];
    const Index group = take_digit(task, groups), part = take_digit(task, parts.count);
    const Index input = depthwise ? out.start : group * conv.input.channels + in.start;
    const Index output = group * conv.output.channels + out.start;
    float* weights = sums[part] + task * conv.weights() + output * conv.filter();
    sum(WeightBlock{call.input(0) + conv.input.start(task) + input,
                    call.input(1) + conv.output.start(task) + output,
                    weights + in.start * conv.taps(), in.size, out.size},
        parts[part]);
  });
  sums.finish(call);
}

inline void weight_gradient_directly(Call& call, const Convolution& conv) {
  const Pass pass = forward_pass(conv);
  const Boxes boxes(conv.output.size, conv.is_depthwise() ? 128 : kBlockDepth);
  const Split inputs = Split::of_about(std::max<Index>(576 / conv.taps(), 1), conv.input.channels);
  const Split outputs = conv.is_depthwise() ? Split::of_about(kDepthwiseBlock, conv.groups, 16)
                                            : Split::of_about(128, conv.output.channels, kPanel);
  for_weight_blocks(call, conv, inputs, outputs, boxes.count, 2,
                    [&](const WeightBlock& block, Range some) {
                      weight_gradient_of(conv, pass, block, boxes, some);
                    });
}
