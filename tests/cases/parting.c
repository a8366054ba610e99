// Functions on which releases of LLVM agree, differ for a while, or differ for good.
struct Record { int tag; long value; char name[8]; };
int report(const char *, ...);
int table[4][8];

// The same code in every release, but with typed pointers and other forms of getelementptr in some.
long pick(struct Record *records, int i) {
  char buffer[16] = {0};
  if (i > 3) report("at %d", buffer, table[1][i]);
  switch (i) {
  case 1: return 4;
  case 2: return report("two");
  case 7: return records->name[2];
  }
  return records[i].value + table[2][3];
}

// Newer releases write `or disjoint`.
unsigned pack(unsigned high, unsigned low) { return (high << 4) | (low & 15); }

// Releases 19 and 22 make the same IR of this, and select other instructions for it.
int sum(int *a, int n) {
  int total = 0;
  for (int i = 0; i < n; i++) total += a[i];
  return total;
}

// Adding floats in another order gives another sum, so this is not vectorised.
float sum_floats(float *a, int n) {
  float total = 0;
  for (int i = 0; i < n; i++) total += a[i];
  return total;
}
