fn hints(x: Tensor<f32, [8]>) {
  for i in 0..4 with tile=4 { }  # error: list
  for i in 0..4 with tile=[0] { }  # error: at least 1
  for i in 0..4 with stages=1.5 { }  # error: integer
  for i in 0..4 with cores=[8] { }  # error: height
  for i in 0..4 with parallel=[1] { }  # error: index names
  for i in 0..4 with memory=x { }  # error: table
  for i in 0..4 with fidelity=hifi { }  # error: hifi2
  for i in 0..4 with stages=1, stages=2 { }  # error: twice
  for i in 0..4 with unroll=2 { }  # error: the hints are
}
