// Each block of a grid of clusters reduces its threads' numbers into managed memory.
// RIGHT: 12

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @reduce(%sums: memref<12xi32>) kernel {
      %thread = gpu.thread_id x
      %block = gpu.block_id x
      %cluster = gpu.cluster_id x
      %number = arith.addi %thread, %cluster : index
      %term = arith.index_cast %number : index to i32
      %sum = gpu.all_reduce add %term uniform {} : (i32) -> i32
      memref.store %sum, %sums[%block] : memref<12xi32>
      gpu.return
    }
  }

  func.func @countRight() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %perCluster = arith.constant 4 : index
    %blocks = arith.constant 12 : index
    %threads = arith.constant 96 : index
    %zero = arith.constant 0 : i32

    gpu.set_default_device %zero
    %sums = gpu.alloc host_shared () : memref<12xi32>
    gpu.launch_func @kernels::@reduce clusters in (%perCluster, %c1, %c1)
        blocks in (%blocks, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%sums : memref<12xi32>)

    %sumOfThreads = arith.constant 4560 : index
    %right = scf.for %i = %c0 to %blocks step %c1 iter_args(%sum = %zero) -> i32 {
      %cluster = arith.divui %i, %perCluster : index
      %more = arith.muli %cluster, %threads : index
      %wide = arith.addi %sumOfThreads, %more : index
      %wanted = arith.index_cast %wide : index to i32
      %got = memref.load %sums[%i] : memref<12xi32>
      %same = arith.cmpi eq, %got, %wanted : i32
      %one = arith.extui %same : i1 to i32
      %next = arith.addi %sum, %one : i32
      scf.yield %next : i32
    }
    return %right : i32
  }
}
