# targets: ref
kernel fussy(y: ref Tensor<i32, [4]>) with cores=[4, 1] {
  reader { assert(core.x < 3, "{} is too far", core.x) }  # error: 3 is too far
}
