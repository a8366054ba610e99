// The state of a job as bytes, so that another process can go on with it.
//
// One function both saves and restores an object: it calls transfer() on each
// member, which writes the member or reads it back. Both processes have this
// very library loaded, so numbers and structs are in native form.
#pragma once

#include "record/Invariant.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace px {

class Handover {
public:
  /// Starts to save.
  Handover() = default;
  /// Starts to restore what another Handover saved.
  explicit Handover(llvm::StringRef Saved) : Unread(Saved) {}

  bool isRestoring() const { return Unread.has_value(); }
  std::string takeSaved() { return std::move(Saved); }

  template <typename First, typename Second, typename... Rest>
  void transfer(First &One, Second &Two, Rest &...Others) {
    transfer(One);
    transfer(Two, Others...);
  }
  /// Transfers plain data, or an object that has its own transfer().
  template <typename Type> void transfer(Type &Object) {
    if constexpr (std::is_trivially_copyable_v<Type>)
      transferBytes(&Object, sizeof Object);
    else
      Object.transfer(*this);
  }
  void transfer(std::string &Text) {
    Text.resize(transferSize(Text));
    transferBytes(Text.data(), Text.size());
  }
  template <typename Item> void transfer(std::vector<Item> &Items) {
    Items.resize(transferSize(Items));
    for (Item &Element : Items)
      transfer(Element);
  }
  template <typename Value> void transfer(llvm::StringMap<Value> &Map) {
    transferMap<std::string>(Map);
  }
  template <typename Key, typename Value>
  void transfer(llvm::DenseMap<Key, Value> &Map) {
    transferMap<Key>(Map);
  }

private:
  template <typename Container> size_t transferSize(const Container &Items) {
    size_t Size = Items.size();
    transfer(Size);
    return Size;
  }

  template <typename Key, typename MapType> void transferMap(MapType &Map) {
    size_t Size = transferSize(Map);
    if (!isRestoring()) {
      for (auto &[MapKey, Value] : Map) {
        Key Copy(MapKey);
        transfer(Copy, Value);
      }
      return;
    }
    Map.clear();
    while (Size--) {
      Key MapKey;
      transfer(MapKey);
      transfer(Map[MapKey]);
    }
  }

  void transferBytes(void *Bytes, size_t Size) {
    if (!isRestoring()) {
      Saved.append(static_cast<const char *>(Bytes), Size);
      return;
    }
    PX_ASSERT(Size <= Unread->size(), "the same job saved what is restored");
    std::memcpy(Bytes, Unread->data(), Size);
    Unread = Unread->drop_front(Size);
  }

  std::string Saved;
  std::optional<llvm::StringRef> Unread;
};

} // namespace px
