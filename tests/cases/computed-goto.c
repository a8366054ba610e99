void *resume_at;

int interpret(const unsigned char *code) {
  static void *const table[] = {&&stop, &&add, &&twice, &&twice_too};
  int value = 0;
  goto *table[*code++];
add:
  value += *code++;
  goto *table[*code++];
twice:
twice_too:
  value *= 2;
  goto *table[*code++];
stop:
  return value;
}

// Its jump can be worked out, and then a table names blocks that have gone.
int known(void) {
  static void *const volatile kept[] = {&&one, &&other};
  void *to = &&one;
  resume_at = kept[1];
  goto *to;
one:
  return 1;
other:
  return 2;
}

int leaves(int x) {
  asm goto("" : : "r"(x) : : out);
  return 0;
out:
  return 1;
}
