// The operators and functions whose names are the same for both 16-bit formats. A type gets them
// by deriving from one of these, and a call finds them by its arguments.
#ifndef PLUGPU_KERNEL_FLOAT16_OPERATIONS_CUH
#define PLUGPU_KERNEL_FLOAT16_OPERATIONS_CUH

#include <plugpu/kernel/atomics.cuh>
#include <plugpu/kernel/float16_formats.cuh>
#include <plugpu/kernel/vectors.cuh>

namespace plugpu {
namespace detail {

template <class T, class Word>
PLUGPU_DEVICE_INLINE T add_atomically(T* address, T value) {
  Word* const word = reinterpret_cast<Word*>(address);
  // A wrong first guess costs one round, where a plain read would race with the other threads.
  for (Word old = 0;;) {
    const Word found = atomicCAS(word, old, bit_cast<Word>(bit_cast<T>(old) + value));
    if (found == old) {
      return bit_cast<T>(old);
    }
    old = found;
  }
}

// clang-format off
#define PLUGPU_COMPARISONS(X) X(eq, ==) X(ne, !=) X(lt, <) X(le, <=) X(gt, >) X(ge, >=)
#define PLUGPU_FUNCTIONS(X) \
  X(ceil, ceilf) X(cos, cosf) X(exp, expf) X(exp10, exp10f) X(exp2, exp2f) X(floor, floorf) \
  X(log, logf) X(log10, log10f) X(log2, log2f) X(rcp, 1 /) X(rint, rintf) X(rsqrt, rsqrtf) \
  X(sin, sinf) X(sqrt, sqrtf) X(tanh, tanhf) X(trunc, truncf)
// clang-format on

#define PLUGPU_FRIEND friend PLUGPU_DEVICE_INLINE

// `operation` is the format's, and `function` CUDA's name for it.
#define PLUGPU_ARITHMETIC(sign, operation, function)                             \
  PLUGPU_FRIEND T function(T a, T b) {                                           \
    return bit_cast<T>(Format::operation(bit_cast<Word>(a), bit_cast<Word>(b))); \
  }                                                                              \
  PLUGPU_FRIEND T operator sign(T a, T b) {                                      \
    return function(a, b);                                                       \
  }                                                                              \
  PLUGPU_FRIEND T& operator sign##=(T& a, T b) {                                 \
    return a = function(a, b);                                                   \
  }

template <class T, class Format>
struct Float16Operations {
  using Word = Bits16;

  PLUGPU_ARITHMETIC(+, add, __hadd)
  PLUGPU_ARITHMETIC(-, sub, __hsub)
  PLUGPU_ARITHMETIC(*, mul, __hmul)
  PLUGPU_ARITHMETIC(/, div, __hdiv)
  PLUGPU_FRIEND T __hfma(T a, T b, T c) {
    return bit_cast<T>(Format::fma(bit_cast<Word>(a), bit_cast<Word>(b), bit_cast<Word>(c)));
  }

  PLUGPU_FRIEND T __hneg(T x) { return bit_cast<T>(Word(bit_cast<Word>(x) ^ 0x8000)); }
  PLUGPU_FRIEND T __habs(T x) { return bit_cast<T>(Word(bit_cast<Word>(x) & 0x7FFF)); }
  PLUGPU_FRIEND T operator+(T x) { return x; }
  PLUGPU_FRIEND T operator-(T x) { return __hneg(x); }
  PLUGPU_FRIEND T& operator++(T& x) { return x += T(1.0F); }
  PLUGPU_FRIEND T& operator--(T& x) { return x -= T(1.0F); }
  PLUGPU_FRIEND T operator++(T& x, int) {
    const T old = x;
    ++x;
    return old;
  }
  PLUGPU_FRIEND T operator--(T& x, int) {
    const T old = x;
    --x;
    return old;
  }

  // Like CUDA's, __hne is false for a NaN, where != is true.
#define PLUGPU_COMPARISON(name, sign)                                           \
  PLUGPU_FRIEND bool operator sign(T a, T b) { return float(a) sign float(b); } \
  PLUGPU_FRIEND bool __h##name(T a, T b) { return a sign b && !__hisnan(a) && !__hisnan(b); }
  PLUGPU_COMPARISONS(PLUGPU_COMPARISON)
#undef PLUGPU_COMPARISON
  PLUGPU_FRIEND bool __hisnan(T x) { return isnan(float(x)); }
  PLUGPU_FRIEND int __hisinf(T x) { return isinf(float(x)) ? (float(x) < 0 ? -1 : 1) : 0; }

  // They pass over a NaN, and take -0 as less than +0.
  PLUGPU_FRIEND T __hmax(T a, T b) {
    return a == b ? bit_cast<T>(Word(bit_cast<Word>(a) & bit_cast<Word>(b)))
                  : (a > b || __hisnan(b) ? a : b);
  }
  PLUGPU_FRIEND T __hmin(T a, T b) { return -__hmax(-a, -b); }

#define PLUGPU_FUNCTION(name, of_float) \
  PLUGPU_FRIEND T h##name(T x) { return of_float(float(x)); }
  PLUGPU_FUNCTIONS(PLUGPU_FUNCTION)
#undef PLUGPU_FUNCTION

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
  PLUGPU_FRIEND T atomicAdd(T* address, T value) { return add_atomically<T, Word>(address, value); }
#endif
#ifdef __CUDACC__
  PLUGPU_FRIEND T __ldg(const T* address) {
    return bit_cast<T>(::__ldg(reinterpret_cast<const Word*>(address)));
  }
#endif
};

template <class T, class Format>
struct Float16PairOperations {
  using Word = unsigned;

  PLUGPU_ARITHMETIC(+, add2, __hadd2)
  PLUGPU_ARITHMETIC(-, sub2, __hsub2)
  PLUGPU_ARITHMETIC(*, mul2, __hmul2)
  PLUGPU_ARITHMETIC(/, div2, __h2div)
  PLUGPU_FRIEND T __hfma2(T a, T b, T c) {
    return bit_cast<T>(Format::fma2(bit_cast<Word>(a), bit_cast<Word>(b), bit_cast<Word>(c)));
  }

  PLUGPU_FRIEND T __hneg2(T v) { return {-v.x, -v.y}; }
  PLUGPU_FRIEND T __habs2(T v) { return {__habs(v.x), __habs(v.y)}; }
  PLUGPU_FRIEND T operator+(T v) { return v; }
  PLUGPU_FRIEND T operator-(T v) { return __hneg2(v); }
  PLUGPU_FRIEND T __hmax2(T a, T b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }
  PLUGPU_FRIEND T __hmin2(T a, T b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }

  // An operator is true if it is true of both elements, even !=.
#define PLUGPU_COMPARISON(name, sign)                                                 \
  PLUGPU_FRIEND bool operator sign(T a, T b) { return a.x sign b.x && a.y sign b.y; } \
  PLUGPU_FRIEND bool __hb##name##2(T a, T b) {                                        \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                \
  }                                                                                   \
  PLUGPU_FRIEND T __h##name##2(T a, T b) {                                            \
    return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))};                  \
  }
  PLUGPU_COMPARISONS(PLUGPU_COMPARISON)
#undef PLUGPU_COMPARISON

#define PLUGPU_FUNCTION(name, of_float) \
  PLUGPU_FRIEND T h2##name(T v) { return {h##name(v.x), h##name(v.y)}; }
  PLUGPU_FUNCTIONS(PLUGPU_FUNCTION)
#undef PLUGPU_FUNCTION

  PLUGPU_FRIEND float __low2float(T v) { return v.x; }
  PLUGPU_FRIEND float __high2float(T v) { return v.y; }
  PLUGPU_FRIEND T __lowhigh2highlow(T v) { return {v.y, v.x}; }

  PLUGPU_FRIEND T atomicAdd(T* address, T value) { return add_atomically<T, Word>(address, value); }
#ifdef __CUDACC__
  PLUGPU_FRIEND T __ldg(const T* address) {
    return bit_cast<T>(::__ldg(reinterpret_cast<const Word*>(address)));
  }
#endif
};

#undef PLUGPU_ARITHMETIC
#undef PLUGPU_FRIEND
#undef PLUGPU_FUNCTIONS
#undef PLUGPU_COMPARISONS

}  // namespace detail
}  // namespace plugpu

#endif
