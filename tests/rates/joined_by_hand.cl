// A nest that was joined into one loop, with the counters and temporaries that this takes.
kernel void joined(global const int *restrict in, global int *restrict out, int n, uint whole, uint rest,
                   uchar groups, int width, long period) {
  int parts[4], picked[1], total[1];
  uint k = 0, limit = 0;
  uchar group = 0, item = 0;
  long due = 0, start = period, stop = period + 5;
  for (long i = 0; i < n; i++) {
    int x = in[i], result = 0;
    if (k == 0)
      limit = group == groups - 1 ? rest : whole;
    if (i == due) {
      due += period;
#pragma unroll
      for (int p = 0; p < 4; p++)
        parts[p] = x >> p;
    }
    if (i > stop) {
      start += period;
      stop = start + 5;
    }
    if (x & 1) {
      if (x > 10 && x < 900 && k != 3)
        picked[0] = x;
      else
        picked[0] = 7;
      total[0] = 0;
#pragma unroll
      for (int p = 0; p < 8; p++)
        total[0] += picked[0] * x >> p;
      result = total[0];
    }
    out[i] = result + parts[x & 3] + item + (int)start;
    item = group * 7 + item == width - 1 || item == 6 ? 0 : item + 1;
    if (k == limit - 1) {
      k = 0;
      group = group == groups - 1 ? 0 : group + 1;
    } else {
      k++;
    }
  }
}
