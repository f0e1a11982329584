// Each guard looks like its loop's test one iteration early, but is about a value that only follows the index.
__kernel void guard_of_follower(__global int *restrict out, int start, int first, int n) {
  int last = first, i = start;
  if (last < n) do {
      out[i] = last;
      last = ++i;
    } while (i < n);

  int j = start, limit = first + 20;
  if (j < limit) do {
      out[16 + j] = limit;
      limit = n;
    } while (++j < n);
}
