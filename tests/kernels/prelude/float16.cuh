// A thread takes the element of its number from each input. Its results are, in order: a + b,
// a - b, a * b, a / b, a * b + c, the same five as half of a pair, `wide` as a float and a double.
template <class T, class Pair>
__global__ void float16_arithmetic(T* results, const T* as, const T* bs, const T* cs,
                                   const double* wide) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const T a = as[index];
  const T b = bs[index];
  const T c = cs[index];
  const Pair ab = {a, b};
  const Pair ba = {b, a};
  const Pair cc = {c, c};
  const T all[] = {a + b,
                   a - b,
                   a * b,
                   a / b,
                   __hfma(a, b, c),
                   (ab + ba).y,
                   (ba - ab).y,
                   (ab * ba).x,
                   (ab / ba).x,
                   __hfma2(ab, ba, cc).y,
                   T(float(wide[index])),
                   T(wide[index])};
  for (int result = 0; result < 12; ++result) {
    results[12 * index + result] = all[result];
  }
}

template <class T, class Pair>
__device__ void check_float16(int* outcomes) {
  const T zero = hidden(0.0F);
  const T two = hidden(2);
  const T three = hidden(3.0);
  const T nan = hidden(NAN);
  const T infinity = hidden(INFINITY);
  EXPECT(two < three && two <= two && three > two && two != three && zero == -zero);
  EXPECT(!(nan == nan) && nan != nan && !__hne(nan, two) && __hne(two, three) && __hge(two, two));
  EXPECT(__hisnan(nan) && !__hisnan(infinity) && __hisinf(-infinity) == -1 && __hisinf(two) == 0);
  EXPECT(__hmax(two, nan) == two && __hmin(nan, two) == two && __hmin(two, three) == two);
  EXPECT(!signbit(float(__hmax(-zero, zero))) && signbit(float(__hmin(zero, -zero))));
  EXPECT(__habs(-two) == two && __hneg(two) == T(-2) && int(three) == 3 && bool(two));
  EXPECT(__hadd(two, three) == T(5) && __hsub(two, three) == T(-1) && __hmul(two, three) == T(6));
  EXPECT(__hdiv(three, two) == T(1.5F) && __hmul(two, 4.0F) == T(8));
  EXPECT(hsqrt(two + two) == two && hrcp(two) == T(0.5F) && hexp2(three) == T(8));
  EXPECT(hexp(zero) == T(1) && hlog2(two) == T(1) && hfloor(three / two) == T(1));

  T changed = two;
  changed += three;
  changed *= two;
  EXPECT(changed++ == T(10) && --changed == T(10));

  const Pair rising = {two, three};
  const Pair falling = __lowhigh2highlow(rising);
  EXPECT(__low2float(falling) == 3 && __high2float(falling) == 2 && rising.x == two);
  EXPECT(__hadd2(rising, falling) == Pair(T(5), T(5)) && __hmul2(rising, rising).y == T(9));
  EXPECT(__hmax2(rising, falling) == Pair(three, three) && __habs2(-rising) == rising);
  EXPECT(__hlt2(rising, falling) == Pair(T(1), zero) && __hgt2_mask(rising, falling) == 0xFFFF0000);
  EXPECT(!__hblt2(rising, falling) && __hbne2(rising, falling) && !(rising != Pair(two, two)));
  EXPECT(h2exp2(rising) == Pair(T(4), T(8)));
}

// For one thread.
extern "C" __global__ void float16(int* outcomes) {
  check_float16<half, half2>(outcomes);
  check_float16<nv_bfloat16, nv_bfloat162>(outcomes);

  // Halves near 1 are 2^-10 apart, and bfloat16 values 2^-7.
  const float above = hidden(1 + 0x1p-12F);
  const auto bits = [](half x) { return __half_as_ushort(x); };
  EXPECT(bits(__float2half(above)) == 0x3C00 && bits(__float2half_ru(above)) == 0x3C01);
  EXPECT(bits(__float2half_rd(-above)) == 0xBC01 && bits(__float2half_rz(-above)) == 0xBC00);
  EXPECT(bits(__float2half_rz(above * 1e9F)) == 0x7BFF && bits(above * 1e9F) == 0x7C00);
  EXPECT(bits(__float2half_ru(above * 1e-20F)) == 1 && bits(__float2half_rd(above * 1e-20F)) == 0);
  EXPECT(bits(CUDART_INF_FP16) == 0x7C00 && float(CUDART_MAX_NORMAL_FP16) == 65504);
  EXPECT(__bfloat16_as_ushort(__float2bfloat16_ru(above)) == 0x3F81);
  EXPECT(__half2int_rn(half(above * 2.5F)) == 2 && __half2int_rd(half(-above / 2)) == -1);
  EXPECT(__half2int_rz(hidden(INFINITY)) == INT_MAX && __bfloat162uint_rz(-above) == 0);
  EXPECT(__half2short_rz(above * 5e4F) == SHRT_MAX && __half2ushort_rn(above * -3) == 0);
  EXPECT(__bfloat162ll_rd(above * -0x1p40F) == -(1LL << 40) && __ushort2half_rn(7) == half(7));

  // By way of a float, each of these would come to a tie and go down.
  EXPECT(float(__int2bfloat16_rn(hidden(0x40400001))) == 0x40800000);
  EXPECT(float(nv_bfloat16(hidden(0x4040000000000001LL))) == 0x4080000000000000);
  EXPECT(float(__hfma(nv_bfloat16(7), nv_bfloat16(37), nv_bfloat16(hidden(-1e-30F)))) == 258);

  const half2 pair = __floats2half2_rn(above, 2);
  const float2 wide = __half22float2(pair);
  EXPECT(wide.x == 1 && wide.y == 2 && __float22half2_rn(wide) == pair);
  EXPECT(__halves2half2(__high2half(pair), __low2half(pair)) == make_half2(2, 1));
  EXPECT(__lows2half2(pair, -pair) == make_half2(1, -1) && __high2half2(pair) == __half2half2(2));
  EXPECT(__bfloat1622float2(__float2bfloat162_rn(above)).y == 1);

  EXPECT(__half2_raw(pair).y == 0x4000 && half2(__half2_raw(pair)) == pair);
  const __half_raw raw = pair.y;
  EXPECT(raw.x == 0x4000 && half(raw) == pair.y && float(nv_bfloat16(pair.y)) == 2);
}
