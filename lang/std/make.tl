# Tensors of one value.

fn zeros(shape) { return full(shape, 0.0) }
fn ones(shape) { return full(shape, 1.0) }
fn zeros_f16(shape) { return full(shape, 0 as f16) }
fn ones_f16(shape) { return full(shape, 1 as f16) }
