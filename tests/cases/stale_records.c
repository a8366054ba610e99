int sink(int);
long wide_sink(long);
int combined(int a, int b, int c) {
  int product = a * b;
  sink(c);
  if (c > 3)
    return product;
  int quotient = a / 7;
  int rest = a % 7;
  sink(quotient);
  return rest + (product + 1);
}
int scheduled(int *p, int x, int y) {
  int sum = x + p[1];
  int difference = sum - y;
  if (difference == 0)
    return sink(1);
  sink((char)sum);
  return wide_sink(difference << 2);
}
