int omp_get_thread_num(void);

static int twice_me(void) { return omp_get_thread_num() + omp_get_thread_num(); }

double dot(const double *a, const double *b, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i] + twice_me();
#pragma omp parallel
  {}
  return sum;
}
