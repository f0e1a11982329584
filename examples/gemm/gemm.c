// C += A * B. A plain function becomes a kernel when a job or --top names it.
#define N 32

void gemm(float c[restrict N][N], const float a[restrict N][N], const float b[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++)
        c[i][j] += a[i][k] * b[k][j];
}
