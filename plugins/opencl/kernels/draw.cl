// Follows the text of <plugpu/sdk/random_math.hpp>. KIND is a PLUGPU_DRAW_*, VALUE_SIZE the bytes in
// one of its values, and TURNS the number of blocks of four values that a thread makes.

#if VALUE_SIZE == 8
typedef double Value;
typedef double4 Values;
typedef double Bound;
#define BLOCK draw_block_f64
#elif VALUE_SIZE == 4
typedef uint Value;
typedef uint4 Values;
typedef float Bound;
#define BLOCK draw_block
#else
typedef ushort Value;
typedef ushort4 Values;
typedef float Bound;
#define BLOCK(kind, seed, subsequence, number, a, b) \
  convert_ushort4(draw_block(kind, seed, subsequence, number, a, b))
#endif

// Values `offset` on of the sequence go to `buffer[first]` on.
__kernel void plugpu_draw(__global Value* buffer, ulong first, ulong count, ulong seed,
                          ulong subsequence, ulong offset, Bound a, Bound b) {
  const ulong skipped = offset % 4;
  const ulong group_blocks = (ulong)get_local_size(0) * TURNS;
  const ulong first_block = get_group_id(0) * group_blocks;
  const ulong first_number = offset / 4 + first_block + get_local_id(0);

  const bool is_inside =
      first_block * 4 >= skipped && (first_block + group_blocks) * 4 - skipped <= count;
  if (is_inside && (first - skipped) % 4 == 0) {
    __global Values* out =
        (__global Values*)(buffer + (first + first_block * 4 - skipped)) + get_local_id(0);
    for (uint turn = 0; turn < TURNS; ++turn) {
      const uint step = turn * (uint)get_local_size(0);
      out[step] = BLOCK(KIND, seed, subsequence, first_number + step, a, b);
    }
    return;
  }

  for (uint turn = 0; turn < TURNS; ++turn) {
    const uint step = turn * (uint)get_local_size(0);
    // Wraps for a skipped value.
    const ulong place = (first_block + get_local_id(0) + step) * 4 - skipped;
    if (place + skipped >= count + skipped) {
      return;
    }
    const Values values = BLOCK(KIND, seed, subsequence, first_number + step, a, b);
    if (place < count) {
      buffer[first + place] = values.x;
    }
    if (place + 1 < count) {
      buffer[first + place + 1] = values.y;
    }
    if (place + 2 < count) {
      buffer[first + place + 2] = values.z;
    }
    if (place + 3 < count) {
      buffer[first + place + 3] = values.w;
    }
  }
}
