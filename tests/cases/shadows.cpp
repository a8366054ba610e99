int sink(int);
namespace app {
int shade(const int *a, int n) {
  int x = n + 1;
  sink(x);
  {
    int x = a[0];
    sink(n);
  }
  for (int x = 0; x < n; x++)
    sink(x);
  return sink(x);
}
template <typename... T> int pack(T... parts) { return (sink(parts) + ...); }
template int pack(int, int);
} // namespace app
