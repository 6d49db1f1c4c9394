# targets: tensix
kernel count(y: ref Tensor<i32, [1]>) with cores=[1, 1] {  # error: semaphores
  semaphore a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q
  reader {
    wait(a, 0); wait(b, 0); wait(c, 0); wait(d, 0); wait(e, 0); wait(f, 0); wait(g, 0); wait(h, 0)
    wait(i, 0); wait(j, 0); wait(k, 0); wait(l, 0); wait(m, 0); wait(n, 0); wait(o, 0); wait(p, 0)
    wait(q, 0)
    y[0] = 1
  }
}
