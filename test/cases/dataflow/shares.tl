# Of 14 iterations on 6 cores, the first two cores take three. Only the outer loop is shared.
# targets: ref tensix
# expect: owner = np.repeat(np.arange(6), [3, 3, 2, 2, 2, 2]).reshape(2, 7)
# expect: work = np.array([[3, 3, 2], [2, 2, 2]]) * 4; grid = [3, 2, 6]
kernel survey(owner: ref Tensor<i32, [2, 7]>, work: ref Tensor<i32, [2, 3]>,
              grid: ref Tensor<i32, [3]>) with cores=[3, 2] {
  writer {
    var done: i32 = 0
    parallel for i in 0..2, j in 0..7 {
      owner[i, j] = core.id
      parallel for k in 0..4 { done += 1 }
    }
    work[core.y, core.x] = done
    if core.id != cores.count - 1 { return }
    grid[0] = cores.x
    grid[1] = cores.y
    grid[2] = cores.count
  }
}
