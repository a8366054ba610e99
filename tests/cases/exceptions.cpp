// No headers, so that it compiles for any target's kind of exceptions.
struct Guard {
  int *count;
  Guard(int *at) : count(at) { ++*count; }
  ~Guard() { --*count; }
};
struct Overflow { int by; };
int risky(int);

static int checked(int x) {
  if (x > 100)
    throw Overflow{x - 100};
  return risky(x);
}

int total(int *depth, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    try {
      Guard guard(depth);
      sum += checked(i);
    } catch (const Overflow &over) {
      sum -= over.by;
    } catch (...) {
      throw;
    }
  return sum;
}
