// Launches in a loop, with no tokens, on memory that the host has registered.
// RIGHT: 1000

func.func @countRight() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %blocks = arith.constant 8 : index
  %threads = arith.constant 125 : index
  %count = arith.constant 1000 : index
  %rounds = arith.constant 50 : index
  %zero = arith.constant 0 : i32

  %data = memref.alloc() : memref<1000xindex>
  scf.for %i = %c0 to %count step %c1 {
    memref.store %c0, %data[%i] : memref<1000xindex>
  }
  %unranked = memref.cast %data : memref<1000xindex> to memref<*xindex>
  gpu.host_register %unranked : memref<*xindex>
  scf.for %round = %c0 to %rounds step %c1 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
      %first = arith.muli %bx, %sx : index
      %i = arith.addi %first, %tx : index
      %old = memref.load %data[%i] : memref<1000xindex>
      %term = arith.muli %i, %round : index
      %new = arith.addi %old, %term : index
      memref.store %new, %data[%i] : memref<1000xindex>
      gpu.terminator
    }
  }
  gpu.host_unregister %unranked : memref<*xindex>

  %sumOfRounds = arith.constant 1225 : index
  %right = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %zero) -> i32 {
    %got = memref.load %data[%i] : memref<1000xindex>
    %wanted = arith.muli %i, %sumOfRounds : index
    %same = arith.cmpi eq, %got, %wanted : index
    %one = arith.extui %same : i1 to i32
    %next = arith.addi %sum, %one : i32
    scf.yield %next : i32
  }
  memref.dealloc %data : memref<1000xindex>
  return %right : i32
}
