# Where a line end counts, and where it does not.
# sizes: N=5
# dumps
# expect: result = (x + 1) * 2 - (x * x + 3)
fn twice(v,
) { return v * 2; }
;
fn lines(
  x: Tensor<f32, [N,]>,
)
  -> Tensor<f32, [N]>
  with tile=[32,],
       memory={
         x: shared_mem
       }
{
  const a =
    x +   # a comment does not end the statement

    1
  const b = (x
    * x
    + 3); var c: Tensor<f32, [N]>= twice(
    a,
  )
  if N >= 0 && false { c = 0 }
  else
  {
    c -= b
  }
  return c
}
