// For a GPU: both functions read the table through the same cast of its address.
__attribute__((address_space(1))) float table[64];

__attribute__((noinline)) float weight(int i) { return ((float *)table)[3] * i; }

void scale(float *out, const float *in, int n) {
  float window[4];
  for (int i = 0; i < n; i++) {
    window[i & 3] = in[i];
    out[i] = window[(i + 1) & 3] * ((float *)table)[3] + (in[i] > 0 ? weight(i) : 0);
  }
}
