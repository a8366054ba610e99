struct reading { char unit; long low, high; };
int sink(long);
void fill(int *);
static int scaled(int x, int unused) {
  int doubled = x * 2;
  int lost = sink(x) / unused;
  return sink(doubled) + 1;
}
static int never_called(int y) { return y + 1; }
int pieces(const long *a, int flag) {
  struct reading r = {'m', a[0], a[1]};
  sink(r.unit);
  return sink(r.low);
}
int on_stack(int n) {
  int buffer[8];
  fill(buffer);
  return scaled(buffer[n], n) + scaled(n, 3) + (n * 0 ? never_called(n) : 0);
}
int paths(int c) {
  int side;
  if (c) { side = 1; sink(7); }
  else { side = 2; fill(0); }
  return sink(c);
}
