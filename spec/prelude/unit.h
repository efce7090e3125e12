// What a kernel's parameters are, for the check of a manifest's arguments. It follows every back end's prelude.

// A GPU's runtime finds a variable by its own name. A const one may be compiled into the kernels, so it is refused.
#ifndef TUNEFARM_CONSTANT
#define TUNEFARM_CONSTANT(name, symbol) static_assert(sizeof(static_cast<void*>(&::symbol)) > 0, "")
#endif

// A code is one of these, or else an integer's size, or minus a float's.
enum { tunefarm_pointer = 0, tunefarm_brain_float = -3, tunefarm_struct = 100, tunefarm_zero = 101 };

template <class A, class B>
constexpr bool tunefarm_same = false;
template <class A>
constexpr bool tunefarm_same<A, A> = true;

template <class T>
struct tunefarm_kind {
  static constexpr int tunefarm_size = sizeof(T);
  static constexpr int tunefarm_code =
#if !defined(__CUDACC__) || defined(TUNEFARM_FP16)
      tunefarm_same<T, __half> ? -2 :
#endif
#if !defined(__CUDACC__) || defined(TUNEFARM_BF16)
      tunefarm_same<T, __nv_bfloat16> || tunefarm_same<T, hip_bfloat16> ? tunefarm_brain_float
      :
#endif
      __is_enum(T)                     ? tunefarm_size
      : __is_class(T) || __is_union(T) ? tunefarm_struct
                                       : -tunefarm_size;
};
template <class T>
struct tunefarm_kind<T*> {
  static constexpr int tunefarm_code = tunefarm_pointer;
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

// One of the manifest's arguments. A list of them ends with one of size 0.
enum tunefarm_place { tunefarm_start, tunefarm_member, tunefarm_padding };
struct tunefarm_given {
  int code, size;
  tunefarm_place place;
};

struct tunefarm_taken {
  int code, size, alignment;
};

enum { tunefarm_fits, tunefarm_too_few, tunefarm_too_many, tunefarm_other_type, tunefarm_other_layout };
struct tunefarm_verdict {
  int tunefarm_fault, tunefarm_at;
};

constexpr int tunefarm_align(int offset, int alignment) { return (offset + alignment - 1) / alignment * alignment; }

// Arguments are packed at multiples of their own sizes. Each parameter must then be exactly one of them or, if it is a
// struct, exactly a run of them. With `needs_lists`, that run must be what the manifest has in one list.
constexpr tunefarm_verdict tunefarm_compare(const tunefarm_taken* taken, const tunefarm_given* given,
                                            bool needs_lists) {
  int at = 0;
  int end = 0;
  for (int offset = 0; taken->size > 0; offset += taken++->size) {
    for (; given[at].place == tunefarm_padding; ++at) ++end;
    const int first = at;
    if (given[at].size == 0) return {tunefarm_too_few, at};
    const bool is_null = given[at].code == tunefarm_zero && (taken->code == tunefarm_pointer || taken->code == 8);
    if (taken->code != tunefarm_struct && taken->code != given[at].code && !is_null) return {tunefarm_other_type, at};
    offset = tunefarm_align(offset, taken->alignment);
    if (tunefarm_align(end, given[at].size) != offset || given[at].place != tunefarm_start)
      return {tunefarm_other_layout, at};
    for (; end < offset + taken->size && given[at].size > 0; ++at) {
      if (at > first && given[at].place == tunefarm_start && (needs_lists || given[at - 1].place != tunefarm_start))
        break;
      end = tunefarm_align(end, given[at].size) + given[at].size;
    }
    if (end != offset + taken->size) return {tunefarm_other_layout, first};
  }
  return {given[at].size > 0 ? tunefarm_too_many : tunefarm_fits, at};
}

template <class tunefarm_kernel>
struct tunefarm_signature;
template <class... T>
struct tunefarm_signature<void (*)(T...)> {
  static constexpr tunefarm_verdict tunefarm_check(const tunefarm_given* given, bool needs_lists) {
    const tunefarm_taken taken[] = {{tunefarm_kind<T>::tunefarm_code, sizeof(T), alignof(T)}..., {}};
    return tunefarm_compare(taken, given, needs_lists);
  }
};
template <class... tunefarm_types>
struct tunefarm_signature<void (*)(tunefarm_types...) noexcept> : tunefarm_signature<void (*)(tunefarm_types...)> {};
