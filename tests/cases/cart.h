#pragma once
namespace app {
inline int taxed(int p) {
  return p + p / 5;
}
struct Cart {
  std::vector<int> items;
  int total() const;
  void add(int price);
};
}
