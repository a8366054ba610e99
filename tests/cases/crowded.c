int report(int);

/* More values are live in the loop than x86-64 has registers, and they outlive a call. */
int crowded(const int *p, int n) {
  int a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7];
  int rare = p[8] * p[9];
  int total = 0;
  for (int i = 0; i < n; i++) {
    total += (p[i] ^ a) * b + (p[i] & c) * d;
    if (total > 1000)
      total = report(total) + e * f + (g ^ h ^ i);
    a += b, c ^= d, e -= h, g += f;
  }
  return total + rare + a + c + e + g;
}

/* By C's rules on types, the store cannot change what the second load reads. */
float apart(float *x, int *flag, float *y) {
  float first = *x / 3;
  *flag = 1;
  return first + *y;
}
