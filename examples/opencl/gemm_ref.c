/* The right answer: plain loops, summed in double precision. It runs once a problem. */
void gemm_ref(int M, int N, int K, const float *A, const float *B, float *C)
{
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < N; j++) {
            double sum = 0;
            for (int k = 0; k < K; k++)
                sum += (double)A[i * K + k] * B[k * N + j];
            C[i * N + j] = (float)sum;
        }
    }
}
