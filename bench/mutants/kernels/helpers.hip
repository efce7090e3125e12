// What every kernel here may call. `larger` and `smaller` pass over NaN, as fmaxf and fminf do.
template <class T>
__device__ T larger(T p, T q) {
  return q > p || p != p ? q : p;
}
template <class T>
__device__ T smaller(T p, T q) {
  return q < p || p != p ? q : p;
}
template <class T>
__device__ T magnitude(T p) {
  return p < 0 ? -p : p;
}
template <class T>
__device__ T square(T p) {
  return p * p;
}
template <class Narrow, class T>
__device__ T through(T p) {
  return T(Narrow(p));
}
template <class T>
__device__ T first_of(T p, T) {
  return p;
}
