// What a kernel's parameters are, for the check of a manifest's arguments. It follows every back end's prelude.
// Class templates only: NVRTC takes a function without qualifiers for host code.

// A GPU's runtime finds a variable by its own name. A const one may be compiled into the kernels, so it is refused.
#ifndef TUNEFARM_CONSTANT
#define TUNEFARM_CONSTANT(name, symbol) static_assert(sizeof(static_cast<void*>(&::symbol)) > 0, "")
#endif

// 0 for a pointer, the size for an integer, minus the size for a float, and 100 for what no manifest can pass.
template <class tunefarm_type>
struct tunefarm_kind {
  static constexpr int tunefarm_size = sizeof(tunefarm_type);
  // The half types are classes.
  static constexpr int tunefarm_code = __is_enum(tunefarm_type)                          ? tunefarm_size
                                       : __is_class(tunefarm_type) && tunefarm_size != 2 ? 100
                                                                                         : -tunefarm_size;
};
template <class tunefarm_type>
struct tunefarm_kind<tunefarm_type*> {
  static constexpr int tunefarm_code = 0;
};

#define TUNEFARM_INTEGER(type)                         \
  template <>                                          \
  struct tunefarm_kind<type> {                         \
    static constexpr int tunefarm_code = sizeof(type); \
  }
TUNEFARM_INTEGER(bool);
TUNEFARM_INTEGER(char);
TUNEFARM_INTEGER(signed char);
TUNEFARM_INTEGER(unsigned char);
TUNEFARM_INTEGER(short);
TUNEFARM_INTEGER(unsigned short);
TUNEFARM_INTEGER(int);
TUNEFARM_INTEGER(unsigned);
TUNEFARM_INTEGER(long);
TUNEFARM_INTEGER(unsigned long);
TUNEFARM_INTEGER(long long);
TUNEFARM_INTEGER(unsigned long long);
#undef TUNEFARM_INTEGER

// A position past the end matches anything, because the count is checked apart.
template <int tunefarm_position, int tunefarm_code, class... tunefarm_types>
struct tunefarm_match {
  static constexpr bool tunefarm_holds = true;
};
template <int tunefarm_position, int tunefarm_code, class tunefarm_first, class... tunefarm_rest>
struct tunefarm_match<tunefarm_position, tunefarm_code, tunefarm_first, tunefarm_rest...> {
  static constexpr bool tunefarm_holds =
      tunefarm_position == 0 ? tunefarm_kind<tunefarm_first>::tunefarm_code == tunefarm_code
                             : tunefarm_match<tunefarm_position - 1, tunefarm_code, tunefarm_rest...>::tunefarm_holds;
};

template <class tunefarm_kernel>
struct tunefarm_signature;
template <class... tunefarm_types>
struct tunefarm_signature<void (*)(tunefarm_types...)> {
  static constexpr int tunefarm_count = sizeof...(tunefarm_types);
  template <int tunefarm_position, int tunefarm_code>
  using tunefarm_takes = tunefarm_match<tunefarm_position, tunefarm_code, tunefarm_types...>;
};
template <class... tunefarm_types>
struct tunefarm_signature<void (*)(tunefarm_types...) noexcept> : tunefarm_signature<void (*)(tunefarm_types...)> {};
