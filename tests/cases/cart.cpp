#include <vector>
#include <algorithm>
#include "cart.h"
namespace app {
int Cart::total() const {
  int sum = 0;
  std::for_each(items.begin(), items.end(), [&](int p) { sum += taxed(p); });
  return sum;
}
void Cart::add(int price) { items.push_back(price); }
bool operator<(const Cart &a, const Cart &b) { return a.total() < b.total(); }
}
