# Shares of a loop whose length is a parameter and of a triangle, and terms used many times over.
# targets: ref tensix
# input: n = 7; owner = np.full((9, 2), -1)
# expect: owner = owner.copy(); owner[:7] = np.repeat(np.arange(4), [4, 4, 3, 3]).reshape(7, 2)
# expect: place = place.copy(); place[np.tril_indices(5, -1)] = [0, 10, 11, 20, 21, 22, 30, 31, 32, 33]
# expect: mixed = np.arange(40, dtype="u4")
# expect: for _ in range(30): mixed = (mixed ^ mixed >> 7) * np.uint32(2654435761) + mixed
fn stir(h: u32) -> u32 { return (h ^ h >> 7) * 2654435761 + h }
fn five(h: u32) -> u32 { return stir(stir(stir(stir(stir(h))))) }

kernel deal(n: i64, owner: ref Tensor<i32, [9, 2]>, mixed: ref Tensor<u32, [40]>,
            place: ref Tensor<i64, [5, 5]>) with cores=[2, 2] {
  reader {
    parallel for i in 0..n, j in 0..2 { owner[i, j] = core.id as i32 }
    var done = 0
    parallel for i in 0..5, j in 0..i {
      place[i, j] = 10 * core.id + done
      done += 1
    }
  }
  writer {
    if core.id == 3 { mixed[j] = five(five(five(five(five(five(j as u32)))))) }
  }
}
