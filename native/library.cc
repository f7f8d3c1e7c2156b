// The kernels as handlers of XLA's foreign function interface. setup.py compiles this file once
// for each instruction set.
#include <sys/mman.h>

#include "attention.h"
#include "winograd.h"
#include "xla/ffi/api/ffi.h"

namespace ffi = xla::ffi;

namespace {

void convolve(Call& call, const Convolution& conv, const Direction& way, int source, int weights) {
  auto* method = winograd::pays(conv, way.target) ? winograd::convolve : convolve_directly;
  method(call, conv, way, call.input(source), call.input(weights));
}

void convolution_output(Call& call) {
  const Convolution conv(call);
  convolve(call, conv, Direction::forward(conv), 0, 1);
}

void convolution_input(Call& call) {
  const Convolution conv(call);
  convolve(call, conv, Direction::backward(conv), 1, 0);
}

void convolution_weight(Call& call) {
  const Convolution conv(call);
  (winograd::pays(conv, conv.output) ? winograd::weight_gradient : weight_gradient_directly)(call,
                                                                                             conv);
}

void attention(Call& call) { Attention(call).forward(); }
void attention_backward(Call& call) { Attention(call).backward(); }

// A large program's buffers are mapped afresh at each call, and their page faults can cost as much
// as the arithmetic. So a large result asks for huge pages, as a large NumPy array does.
void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr Index kPage = 2 << 20;
  const Index start = reinterpret_cast<Index>(data), first = start / kPage * kPage;
  if (bytes >= kPage / 2) {
    madvise(reinterpret_cast<void*>(first), round_up(start + bytes, kPage) - first, MADV_HUGEPAGE);
  }
#endif
}

template <void (*kKernel)(Call&)>
ffi::Error run(ffi::ThreadPool pool, ffi::RemainingArgs inputs, ffi::RemainingRets outputs,
               ffi::Span<const int64_t> sizes, float scale) try {
  auto schedule = [&pool](std::function<void()> task) { pool.Schedule(std::move(task)); };
  Call call{{}, {}, sizes.begin(), scale, std::max<Index>(pool.num_threads(), 1), schedule};
  for (size_t i = 0; i < inputs.size(); i++) {
    call.inputs.push_back(inputs.get<ffi::AnyBuffer>(i)->untyped_data());
  }
  for (size_t i = 0; i < outputs.size(); i++) {
    const ffi::AnyBuffer output = **outputs.get<ffi::AnyBuffer>(i);
    prefer_huge_pages(output.untyped_data(), output.size_bytes());
    call.outputs.push_back(static_cast<float*>(output.untyped_data()));
  }
  kKernel(call);
  return ffi::Error::Success();
} catch (const std::bad_alloc&) {
  return {ffi::ErrorCode::kResourceExhausted,
          "a native kernel could not allocate its working memory"};
}

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))
#define HANDLER(kernel)                                                      \
  EXPORT XLA_FFI_Error* fl_##kernel(XLA_FFI_CallFrame*);                     \
  XLA_FFI_DEFINE_HANDLER_SYMBOL(fl_##kernel, run<kernel>,                    \
                                ffi::Ffi::Bind()                             \
                                    .Ctx<ffi::ThreadPool>()                  \
                                    .RemainingArgs()                         \
                                    .RemainingRets()                         \
                                    .Attr<ffi::Span<const int64_t>>("sizes") \
                                    .Attr<float>("scale"))

HANDLER(product);
HANDLER(convolution_output);
HANDLER(convolution_input);
HANDLER(convolution_weight);
HANDLER(attention);
HANDLER(attention_backward);

// How many of the builds this processor can run: the baseline, AVX2 and AVX-512, in that order.
EXPORT int fl_supported_builds() {
#ifdef __x86_64__
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return 1 + has_avx2 + (has_avx2 && __builtin_cpu_supports("avx512f"));
#else
  return 1;
#endif
}
