// The host's types, so that a template has the same name and a struct the same layout on both.
static_assert(std::is_same_v<int8_t, signed char> && std::is_same_v<uint16_t, unsigned short>);
static_assert(std::is_same_v<int64_t, long> && std::is_same_v<std::uint64_t, unsigned long>);
static_assert(std::is_same_v<std::size_t, uintptr_t> && std::is_same_v<ptrdiff_t, long>);
static_assert(INT32_MIN == -2147483647 - 1 && UINT64_MAX == ~uint64_t{0} && UINT8_MAX == 255);
static_assert(std::numeric_limits<int64_t>::max() == INT64_MAX && INT64_C(1) << 40 > INT_MAX);
static_assert(std::numeric_limits<float>::lowest() == -FLT_MAX && FLT_EPSILON == 0x1p-23F);
static_assert(std::numeric_limits<double>::min() == 0x1p-1022 && DBL_EPSILON == 0x1p-52);
static_assert(FLT_MAX == 0x1.fffffep127F && DBL_MAX == 0x1.fffffffffffffp1023);

static_assert(std::is_integral_v<const uint8_t> && !std::is_integral<float>::value);
static_assert(std::is_floating_point_v<double> && !std::is_floating_point_v<half>);
static_assert(std::is_signed_v<float> && std::is_unsigned_v<size_t> && !std::is_unsigned_v<int2>);
static_assert(std::is_same_v<std::conditional_t<false, int, std::enable_if_t<true, half>>, half>);
static_assert(std::is_same_v<std::remove_cv_t<std::remove_reference_t<const int&&>>, int>);
static_assert(std::is_same_v<std::is_unsigned<uint>::type, std::true_type>);

template <class T>
__device__ constexpr bool has_layout(size_t size, size_t alignment) {
  return sizeof(T) == size && alignof(T) == alignment;
}
static_assert(has_layout<char3>(3, 1) && has_layout<uchar4>(4, 4) && has_layout<short4>(8, 8));
static_assert(has_layout<int2>(8, 8) && has_layout<uint3>(12, 4) && has_layout<float3>(12, 4));
static_assert(has_layout<float4>(16, 16) && has_layout<double2>(16, 16));
static_assert(has_layout<half>(2, 2) && has_layout<half2>(4, 4) && has_layout<nv_bfloat162>(4, 4));

__extension__ struct __align__(16) Aligned {
  char first;
  double second;
};
static_assert(has_layout<Aligned>(16, 16) && offsetof(Aligned, second) == 8);

// As in CUDA's samples. It would clash with an operator of the vector's own.
__device__ inline float4 operator+(float4 a, float4 b) {
  return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

extern "C" __global__ void types(int* outcomes) {
  const float4 first_only = {hidden(1.0F)};
  const float4 sum = first_only + make_float4(10, 20, 30, 40);
  EXPECT(sum.x == 11 && sum.y == 20 && sum.z == 30 && sum.w == 40);
  const char4 bytes = make_char4(hidden(-1), 2, 3, 4);
  unsigned word = 0;
  memcpy(&word, &bytes, sizeof word);
  EXPECT(bytes.x < 0 && word == 0x040302FF);

  constexpr float infinity = INFINITY;
  EXPECT(__float_as_uint(hidden(infinity)) == 0x7F800000 && isnan(hidden(NAN)));
  EXPECT(hidden(HUGE_VAL) == std::numeric_limits<double>::infinity() && CUDART_INF_F == infinity);
  EXPECT(hidden(M_PI) == 0x1.921fb54442d18p+1 && hidden(M_SQRT2) == sqrt(hidden(2.0)));

  EXPECT(std::min(hidden(3), 2) == 2 && std::max<long>(hidden(3), 2) == 3);
  EXPECT(std::clamp(hidden(7), 1, 5) == 5 && std::clamp(hidden(-7), 1, 5) == 1);
}
