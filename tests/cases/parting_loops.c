// Functions that releases of LLVM treat differently in a loop pass.
void next(long);

void bound(long n, long k) {
  for (long i = 0; i < n && i < k; i++) next(i);
}

long length(const char *s) {
  long n = 0;
  while (s[n]) n++;
  return n;
}
