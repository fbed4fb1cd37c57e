// For one thread.
extern "C" __global__ void intrinsics(int* outcomes) {
  const unsigned zero = hidden(0U);
  const unsigned word = hidden(0x80F00100U);
  const unsigned long long wide = hidden(0x0000800000000300ULL);
  static_assert(std::is_same_v<decltype(__popc(word) + __ffs(word) + __clz(word)), int>);
  EXPECT(__popc(word) == 6 && __popcll(wide) == 3);
  EXPECT(__ffs(word) == 9 && __ffs(zero) == 0 && __ffsll(wide << 32) == 41);
  EXPECT(__clz(word >> 3) == 3 && __clz(zero) == 32 && __clzll(wide) == 16 && __clzll(zero) == 64);
  EXPECT(__brev(word) == 0x00800F01 && __brevll(wide) == 0x00C0000000010000);
  EXPECT(__byte_perm(word, 0x44332211, hidden(0x7142)) == 0x440111F0);
  EXPECT(__funnelshift_l(word, 0x12345678, hidden(36)) == 0x23456788);
  EXPECT(__funnelshift_r(word, 0x12345678, hidden(4)) == 0x880F0010);
  EXPECT(__umulhi(word, 16) == 8 && __mulhi(word, 16) == -8);
  EXPECT(__umul64hi(wide, 1ULL << 60) == 0x080000000030 && __mul64hi(wide, -1) == -1);
  EXPECT(__umul24(word, 2) == 0x1E00200 && __mul24(word, 2) == -0x1FFE00);

  EXPECT(__dp4a(int(word), 0x010203FF, 1000) == 1000 - 128 - 32 + 3);
  EXPECT(__dp4a(word, 0x010203FFU, 1000U) == 1000 + 128 + 480 + 3);
  EXPECT(__vadd4(word, 0x8020FF01) == 0x00100001 && __vsub4(word, 0x01010201) == 0x7FEFFFFF);
  EXPECT(__vaddss4(word, 0xFF017F01) == 0x80F17F01 && __vsubss4(word, 0x01018001) == 0x80EF7FFF);
  EXPECT(__vcmpeq4(word, 0x80000101) == 0xFF00FF00 && __vcmpne4(word, 0x80000101) == 0x00FF00FF);

  const float tie = hidden(-2.5F);
  EXPECT(__float2int_rn(tie) == -2 && __float2int_rn(tie - 1) == -4 && __float2int_rz(tie) == -2);
  EXPECT(__float2int_rd(tie) == -3 && __float2int_ru(tie) == -2 && __float2uint_ru(-tie) == 3);
  EXPECT(__float2int_rz(hidden(3e9F)) == INT_MAX && __float2int_rz(hidden(-3e9F)) == INT_MIN);
  EXPECT(__float2uint_rn(tie) == 0 && __float2uint_rn(hidden(INFINITY)) == UINT_MAX);
  EXPECT(__float2int_rn(hidden(NAN)) == 0 && __float2uint_rn(hidden(NAN)) == 0);
  EXPECT(__float2ll_rn(hidden(NAN)) == LLONG_MIN && __float2ull_rn(hidden(NAN)) == 1ULL << 63);
  EXPECT(__double2int_rn(hidden(NAN)) == INT_MIN && __double2uint_rn(hidden(NAN)) == 1U << 31);
  EXPECT(__double2ll_rn(hidden(NAN)) == LLONG_MIN && __double2ull_rn(hidden(NAN)) == 1ULL << 63);
  EXPECT(__double2ll_rd(hidden(-1e12 - 0.5)) == -1000000000001 && __float2ull_rz(tie) == 0);
  EXPECT(__int2float_rn(hidden(16777219)) == 16777220 && __uint2float_rn(word) == 0x80F001p8F);
  EXPECT(__double2float_rn(hidden(1 + 0x1p-24)) == 1 && __ll2double_rn(wide) == wide);

  EXPECT(__float_as_int(tie) == int(0xC0200000) && __uint_as_float(hidden(0x3F800000U)) == 1);
  EXPECT(__double_as_longlong(-tie) == 0x4004000000000000 && __longlong_as_double(zero) == 0);
  EXPECT(__double2hiint(-tie) == 0x40040000 && __double2loint(hidden(1 + 0x1p-52)) == 1);
  EXPECT(__hiloint2double(hidden(0x3FF00000), -1) == 1 + 0xFFFFFFFFp-52);
  EXPECT(__saturatef(tie) == 0 && __saturatef(-tie) == 1 && __saturatef(hidden(NAN)) == 0);

  // The square is 1 + 2^-11 + 2^-24, of which only a fused operation keeps the last part.
  const float root = hidden(1 + 0x1p-12F);
  EXPECT(__fmul_rn(root, root) - 1 == 0x1p-11F && __fadd_rn(root * root, -1) == 0x1p-11F);
  EXPECT(__fmaf_rn(root, root, -1) == 0x1p-11F + 0x1p-24F);
  EXPECT(__dsub_rn(__dmul_rn(hidden(1 + 0x1p-27), hidden(1 + 0x1p-27)), 1) == 0x1p-26);
  EXPECT(__fdiv_rn(1, hidden(3.0F)) == 0x1.555556p-2F && __frcp_rn(tie) == -0.4F);
  EXPECT(__fsqrt_rn(hidden(2.0F)) == 0x1.6a09e6p+0F && __frsqrt_rn(hidden(4.0F)) == 0.5F);
  EXPECT(fabsf(__fdividef(5, tie) + 2) < 1e-6F);

  // Line 0 has no outcome.
  __stcs(outcomes, 7);
  __threadfence_block();
  EXPECT(__ldcg(outcomes) == 7);
  __stcg(outcomes, 0);
}
