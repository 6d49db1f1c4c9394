fn a(x: f32) { return np.exp(x) }  # error: no methods
fn b(x: f32) { return x > 0 and x < 1 }  # error: write &&
fn c(x: f32) { if x > 0 { } elif x < 0 { } }  # error: else if
fn d(x: f32) { return x > 0 ? x : 0 }  # error: a choice reads
fn e(float x) { }  # error: name: type
fn f(x: f32) {  # error: never closed
fn g(x: f32): f32 { return x }  # error: ->
fn fine(x: f32) { return x }
import numpy  # error: file.tl
