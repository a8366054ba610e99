#include <math.h>
float sum(const float *a, int n) {
  float s = 0;
  for (int i = 0; i < n; i++)
    s += a[i];
  return s;
}
void roots(float *a, const float *b, int n) {
  for (int i = 0; i < n; i++)
    a[i] = sqrtf(b[i]);
}
void fill(int *a, const int *n, int *b) {
  for (int i = 0; i < *n; i++)
    a[i] = b[i] + 1;
}
__attribute__((noinline)) int one(int x) { return x + 1; }
int two(int x) { return one(x) * 2; }
void gather(double *restrict a, const double *b, const long *k, int n) {
  for (int i = 0; i < n; i++)
    if (k[i] > 0) a[i] = b[k[i]];
}
float lengths(const float *a, int n) {
  float s = 0;
  for (int i = 0; i < n; i++)
    s += sqrtf(a[i]);
  return s;
}
void tell(int);
void hopeless(int n) {
  for (int i = 0; i < n; i++)
    tell(i);
}
#define TEN(x) x x x x x x x x x x
void chatty(int n) { TEN(tell(n); tell(n + 1);) }
void listener(int n) { chatty(n); tell(0); }
