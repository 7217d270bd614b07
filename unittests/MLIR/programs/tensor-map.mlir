// A tensor copy fetches a tile of a matrix, which the block then transposes.
// RIGHT: 128

!Barrier = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!Tile = memref<8x16xi32, 3>
!Map = !nvgpu.tensormap.descriptor<tensor = !Tile, swizzle = none, l2promo = none,
                                   oob = zero, interleave = none>

memref.global "private" @tile : !Tile {alignment = 128}

func.func @countRight() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = arith.constant 8 : index
  %width = arith.constant 16 : index
  %rows = arith.constant 40 : index
  %columns = arith.constant 64 : index
  %top = arith.constant 5 : index
  %left = arith.constant 12 : index
  %zero = arith.constant 0 : i32

  %matrix = gpu.alloc host_shared () : memref<40x64xi32>
  %out = gpu.alloc host_shared () : memref<16x8xi32>
  scf.for %row = %c0 to %rows step %c1 {
    scf.for %column = %c0 to %columns step %c1 {
      %start = arith.muli %row, %columns : index
      %place = arith.addi %start, %column : index
      %value = arith.index_cast %place : index to i32
      memref.store %value, %matrix[%row, %column] : memref<40x64xi32>
    }
  }
  %unranked = memref.cast %matrix : memref<40x64xi32> to memref<*xi32>
  %map = nvgpu.tma.create.descriptor %unranked box[%height, %width] : memref<*xi32> -> !Map

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %width, %sy = %height, %sz = %c1) {
    %tile = memref.get_global @tile : !Tile
    %arrived = nvgpu.mbarrier.create -> !Barrier
    %either = arith.ori %x, %y : index
    %leads = arith.cmpi eq, %either, %c0 : index
    scf.if %leads {
      nvgpu.mbarrier.init %arrived[%c0], %c1 : !Barrier
    }
    gpu.barrier
    scf.if %leads {
      %bytes = arith.constant 512 : index
      nvgpu.mbarrier.arrive.expect_tx %arrived[%c0], %bytes : !Barrier
      nvgpu.tma.async.load %map[%left, %top], %arrived[%c0] to %tile : !Map, !Barrier -> !Tile
    }
    %parity = arith.constant false
    %patience = arith.constant 1000000 : index
    nvgpu.mbarrier.try_wait.parity %arrived[%c0], %parity, %patience : !Barrier
    %value = memref.load %tile[%y, %x] : !Tile
    memref.store %value, %out[%x, %y] : memref<16x8xi32>
    gpu.terminator
  }

  %count = arith.constant 128 : index
  %right = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %zero) -> i32 {
    %x = arith.remui %i, %width : index
    %y = arith.divui %i, %width : index
    %row = arith.addi %top, %y : index
    %column = arith.addi %left, %x : index
    %wanted = memref.load %matrix[%row, %column] : memref<40x64xi32>
    %got = memref.load %out[%x, %y] : memref<16x8xi32>
    %same = arith.cmpi eq, %got, %wanted : i32
    %one = arith.extui %same : i1 to i32
    %next = arith.addi %sum, %one : i32
    scf.yield %next : i32
  }
  return %right : i32
}
