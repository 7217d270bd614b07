// Fills and copies on two streams, joins them, and carries a token round a loop.
// RIGHT: 256

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @accumulate(%sums: memref<256xi32>, %terms: memref<256xi16>) kernel {
      %i = gpu.thread_id x
      %old = memref.load %sums[%i] : memref<256xi32>
      %short = memref.load %terms[%i] : memref<256xi16>
      %term = arith.extui %short : i16 to i32
      %new = arith.addi %old, %term : i32
      memref.store %new, %sums[%i] : memref<256xi32>
      gpu.return
    }
  }

  func.func @countRight() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %count = arith.constant 256 : index
    %rounds = arith.constant 20 : index
    %zero = arith.constant 0 : i32
    %seven = arith.constant 7 : i16

    %host = memref.alloc() : memref<256xi32>
    scf.for %i = %c0 to %count step %c1 {
      %value = arith.index_cast %i : index to i32
      memref.store %value, %host[%i] : memref<256xi32>
    }

    %left = gpu.wait async
    %sums, %hasSums = gpu.alloc async [%left] () : memref<256xi32>
    %copied = gpu.memcpy async [%hasSums] %sums, %host : memref<256xi32>, memref<256xi32>
    %right = gpu.wait async
    %terms, %hasTerms = gpu.alloc async [%right] () : memref<256xi16>
    %filled = gpu.memset async [%hasTerms] %terms, %seven : memref<256xi16>, i16
    %joined = gpu.wait async [%copied, %filled]

    cf.br ^loop(%c0, %joined : index, !gpu.async.token)
  ^loop(%round: index, %before: !gpu.async.token):
    %after = gpu.launch_func async [%before] @kernels::@accumulate
        blocks in (%c1, %c1, %c1) threads in (%count, %c1, %c1)
        args(%sums : memref<256xi32>, %terms : memref<256xi16>)
    %following = arith.addi %round, %c1 : index
    %goesOn = arith.cmpi ult, %following, %rounds : index
    cf.cond_br %goesOn, ^loop(%following, %after : index, !gpu.async.token), ^done
  ^done:
    %last = gpu.wait async [%after]
    %read = gpu.memcpy async [%last] %host, %sums : memref<256xi32>, memref<256xi32>
    %freedSums = gpu.dealloc async [%read] %sums : memref<256xi32>
    %freedTerms = gpu.dealloc async [%freedSums] %terms : memref<256xi16>
    gpu.wait [%freedTerms]

    %added = arith.constant 140 : i32
    %total = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %zero) -> i32 {
      %got = memref.load %host[%i] : memref<256xi32>
      %first = arith.index_cast %i : index to i32
      %wanted = arith.addi %first, %added : i32
      %same = arith.cmpi eq, %got, %wanted : i32
      %one = arith.extui %same : i1 to i32
      %next = arith.addi %sum, %one : i32
      scf.yield %next : i32
    }
    memref.dealloc %host : memref<256xi32>
    return %total : i32
  }
}
