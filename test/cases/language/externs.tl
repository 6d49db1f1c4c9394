# targets: ref cpu c
# sizes: N=7 | N=0
# dumps
# expect: result0 = np.cbrt(x); m, e = np.frexp(x); result1 = np.sum(e); result2 = len(str(N))
extern fn cube_root(x: f32) -> f32 = cbrtf
extern fn frexp(x: f64, exponent: ref i32) -> f64
extern fn strlen(text: string) -> u64

fn f(x: Tensor<f32, [N]>) -> (Tensor<f32, [N]>, i32, u64) {
  var y: Tensor<f32, [N]>
  y[i] = cube_root(x[i])
  var exponents: Tensor<i32, [N]>
  parallel for i in 0..N { const unused = frexp(x[i], exponents[i]) }
  return (y, sum(exponents), strlen(str(N)))
}
