// Lets Rust make and read any type or attribute that TableGen defines, through
// its list of parameters: see `src/ffi/reflection.rs`.

#pragma once

#include "mlir-c/IR.h"
#include "mlir/IR/Attributes.h"
#include "mlir/IR/Types.h"

namespace mlir::tilec {

/// A number, a handle or an array. An absent optional has size 0.
struct Parameter {
  int64_t value;
  int64_t size;
};

struct Reflection {
  const void *typeId;
  const void *(*make)(MLIRContext *, const Parameter *);
  void (*read)(const void *, Parameter *);
};

template <typename T>
struct Coding {
  static constexpr bool isHandle = std::is_class_v<T>;
  static Parameter encode(T value) {
    if constexpr (isHandle)
      return {reinterpret_cast<int64_t>(value.getAsOpaquePointer()), 1};
    else
      return {static_cast<int64_t>(value), 1};
  }
  static T decode(Parameter parameter) {
    if constexpr (isHandle) {
      using Base =
          std::conditional_t<std::is_base_of_v<Type, T>, Type, Attribute>;
      auto *pointer = reinterpret_cast<const void *>(parameter.value);
      return cast<T>(Base::getFromOpaquePointer(pointer));
    } else {
      return static_cast<T>(parameter.value);
    }
  }
};

template <typename T>
struct Coding<std::optional<T>> {
  static Parameter encode(std::optional<T> value) {
    return value ? Coding<T>::encode(*value) : Parameter{0, 0};
  }
  static std::optional<T> decode(Parameter parameter) {
    return parameter.size ? std::optional(Coding<T>::decode(parameter))
                          : std::nullopt;
  }
};

template <typename T>
struct Coding<ArrayRef<T>> {
  static Parameter encode(ArrayRef<T> values) {
    return {reinterpret_cast<int64_t>(values.data()), int64_t(values.size())};
  }
  static ArrayRef<T> decode(Parameter parameter) {
    return {reinterpret_cast<const T *>(parameter.value),
            size_t(parameter.size)};
  }
};

template <typename Storage, typename = void>
struct KeyOf {
  using Tuple = std::tuple<>;
};

template <typename Storage>
struct KeyOf<Storage, std::void_t<typename Storage::KeyTy>> {
  using Tuple = typename Storage::KeyTy;
};

template <typename T, typename Key, size_t... Index>
const Reflection *reflect(std::index_sequence<Index...>) {
  static const Reflection reflection{
      T::getTypeID().getAsOpaquePointer(),
      [](MLIRContext *context, const Parameter *parameters) {
        return T::get(context, Coding<std::tuple_element_t<Index, Key>>::decode(
                                   parameters[Index])...)
            .getAsOpaquePointer();
      },
      [](const void *handle, Parameter *parameters) {
        if constexpr (sizeof...(Index) > 0) {
          Key key =
              static_cast<const typename T::ImplType *>(handle)->getAsKey();
          ((parameters[Index] =
                Coding<std::tuple_element_t<Index, Key>>::encode(
                    std::get<Index>(key))),
           ...);
        }
      }};
  return &reflection;
}

/// The reflection of the one class among `T, Rest...` with this full name.
template <typename T, typename... Rest>
const Reflection *findReflection(StringRef name) {
  using Key = typename KeyOf<typename T::ImplType>::Tuple;
  if (name == T::name)
    return reflect<T, Key>(std::make_index_sequence<std::tuple_size_v<Key>>());
  if constexpr (sizeof...(Rest) > 0)
    return findReflection<Rest...>(name);
  return nullptr;
}

const Reflection *reflectTileGpu(StringRef name);

} // namespace mlir::tilec
