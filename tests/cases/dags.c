// Functions for which instruction selection has something of each kind to do.
typedef int four __attribute__((vector_size(16)));
int g(int);
void fill(char *);

unsigned tenth(unsigned x) { return x / 10; }

__int128 wide(__int128 a, __int128 b) { return a + b; }

four quotients(four a, four b) { return a / b; }

static int square(int x) { return x * x; }

int sum(int *a, int n) {
  int s = 0;
#pragma clang loop vectorize(disable) unroll(disable)
  for (int i = 0; i < n; i++)
    s += square(a[i]);
  return s;
}

int choose(int k, int x) {
  switch (k) {
  case 0: return g(x);
  case 1: return g(x + 3) * 2;
  case 2: return x * 7;
  case 3: return g(x) - 1;
  case 4: return x ^ 5;
  case 900: return g(9) + x;
  default: return 0;
  }
}

int guarded(int x) {
  char buffer[64];
  fill(buffer);
  __asm__ volatile("" : "+r"(x));
  return buffer[x];
}
