int twice(int x) { return x + x; }
int mix(int x) {
  x ^= x >> 7; x *= 29; x ^= x >> 11; x *= 53; x ^= x >> 5; x *= 71;
  return x ^ x >> 13;
}
int digits(int x, int base) {
  if (base == 1) return x;
  int n = 0;
  for (; x > 0; x /= base) n += mix(x % base) & 1;
  return n;
}
int top(int a, int b) {
  return twice(a) + mix(a) + mix(b) + digits(a, 1) + digits(a, b);
}
