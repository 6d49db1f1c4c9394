struct Point {
  x: f32
  x: f32  # error: two fields
}
fn f(x: f32) -> f32 { return x }
