// Each cell needs three neighbours, so only a wavefront over the rows is parallel.
__kernel void common_subsequence(__global const uchar *restrict a, __global const uchar *restrict b,
                                 __global int *restrict table, int n, int m) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++)
      table[i * (m + 1) + j] = a[i - 1] == b[j - 1]
                                   ? table[(i - 1) * (m + 1) + j - 1] + 1
                                   : max(table[(i - 1) * (m + 1) + j], table[i * (m + 1) + j - 1]);
}
