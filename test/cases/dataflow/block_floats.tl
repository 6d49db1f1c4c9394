# A run of 16 shares its largest exponent: ties go to even, and the top magnitude clamps.
# targets: ref tensix
# input: x = np.zeros((32, 32)); x[0, :5] = [8, 3, -5, 0.9, 15.5]; x[0, 16:18] = [0.3, 0.01]
# expect: coarse = np.zeros((32, 32)); coarse[0, :5] = [8, 4, -4, 0, 14]; coarse[0, 16] = 5 / 16
# expect: fine = np.zeros((32, 32)); fine[0, :5] = [8, 3, -5, 0.875, 15.5]; fine[0, 16:18] = [77 / 256, 3 / 256]
kernel pack(x: Tensor<f32, [32, 32]>, coarse: ref Tensor<f32, [32, 32]>,
            fine: ref Tensor<f32, [32, 32]>) with cores=[1, 1] {
  buffer four: Tensor<bfp4, [32, 32]>
  buffer eight: Tensor<bfp8, [32, 32]>
  reader { with p = reserve(four), q = reserve(eight) { p = x; q = x } }
  writer { with p = wait(four), q = wait(eight) { coarse = p; fine = q } }
}
