// Byte i of the buffer becomes byte i % 16 of the pattern, for each i from `start` up to `end`. A
// thread writes TURNS aligned stretches of 16 bytes.
__kernel void plugpu_fill(__global uchar* buffer, ulong start, ulong end, uint4 pattern) {
  const ulong first = start / 16 + (ulong)get_group_id(0) * get_local_size(0) * TURNS;
  for (uint turn = 0; turn < TURNS; ++turn) {
    const ulong place = (first + turn * get_local_size(0) + get_local_id(0)) * 16;
    if (place >= start && place + 16 <= end) {
      *(__global uint4*)(buffer + place) = pattern;
    } else {
      uchar bytes[16];
      vstore16(as_uchar16(pattern), 0, bytes);
      for (ulong index = max(place, start); index < min(place + 16, end); ++index) {
        buffer[index] = bytes[index % 16];
      }
    }
  }
}
