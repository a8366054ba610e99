int scale, external(int);
struct pair { int first, second; };
__attribute__((noinline)) static int forward(int x, int unused) { return external(x); }
static int square(int x) { return x * x; }
int total(struct pair *pairs, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += square(pairs[i].first) + scale;
  for (int i = 0; i < n; i++) {
  }
  switch (n) {
  case 1: return forward(sum, n);
  case 7: return 4;
  }
  return sum;
}
